package web

import (
	"net/http"

	"github.com/gamay-db/gamay/internal/service"
)

func (a *api) listIndexes(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	indexes, err := t.Indexes(r.Context())
	if err != nil {
		return err
	}
	return answer(w, map[string][]service.Index{"indexes": indexes})
}
