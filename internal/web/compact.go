package web

import (
	"net/http"
)

func (a *api) compact(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	if err := t.Compact(r.Context()); err != nil {
		return err
	}
	return a.status(w, r)
}
