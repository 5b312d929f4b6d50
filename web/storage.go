package web

func (a *api) storageRoutes() []route { return nil }
