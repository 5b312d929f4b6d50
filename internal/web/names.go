package web

import (
	"net/http"
	"strings"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/vector"
)

// tableType returns the type parameter in upper case, or "".
func tableType(r *http.Request) (string, error) {
	value := r.URL.Query().Get("type")
	if kind := strings.ToUpper(value); kind == "" || kind == "REALTIME" || kind == "OFFLINE" {
		return kind, nil
	}
	return "", refuse(http.StatusBadRequest, "type: expected realtime or offline, found %s", vector.Excerpt(value))
}

// tableNames returns the tables that a request's path and type parameter could mean, the realtime one first.
func tableNames(r *http.Request) ([]string, error) {
	kind, err := tableType(r)
	if err != nil {
		return nil, err
	}
	name := pathName(r, "table")
	for _, suffixed := range []string{"REALTIME", "OFFLINE"} {
		if raw, found := strings.CutSuffix(name, "_"+suffixed); found {
			if kind != "" && kind != suffixed {
				return nil, refuse(http.StatusBadRequest, "type: %s contradicts the name %s", strings.ToLower(kind), vector.Excerpt(name))
			}
			name, kind = raw, suffixed
			break
		}
	}
	switch kind {
	case "REALTIME":
		return []string{name}, nil
	case "OFFLINE":
		return []string{name + schema.OfflineSuffix}, nil
	}
	return []string{name, name + schema.OfflineSuffix}, nil
}

// tables returns those of a request's tableNames that exist: at least one.
func (a *api) tables(r *http.Request) (tables []service.Table, err error) {
	names, err := tableNames(r)
	for _, name := range names {
		if t, missing := a.service.Table(name); missing == nil {
			tables = append(tables, t)
		} else if err == nil {
			err = missing
		}
	}
	if len(tables) > 0 {
		return tables, nil
	}
	if name := pathName(r, "table"); a.isView(name) {
		err = refuse(http.StatusNotFound, "%s is a view, which has only a schema; CREATE VIEW and DROP VIEW change it", name)
	}
	return nil, err
}

// table returns the table in a request's path. The raw name of a hybrid table means its realtime half.
func (a *api) table(r *http.Request) (service.Table, error) {
	tables, err := a.tables(r)
	if err != nil {
		return nil, err
	}
	return tables[0], nil
}
