package web

func (a *api) functionRoutes() []route { return nil }
