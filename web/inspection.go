package web

func (a *api) inspectionRoutes() []route { return nil }
