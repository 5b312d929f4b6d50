package web

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/gorilla/mux"
)

// As in Pinot, a database is only a prefix: the header puts it before every name in a request.
const (
	databaseHeader  = "Database"
	defaultDatabase = "default"
)

// databaseOf returns the database of a request, or "" for the default one.
func databaseOf(r *http.Request) string {
	if name := r.Header.Get(databaseHeader); !strings.EqualFold(name, defaultDatabase) {
		return name
	}
	return ""
}

// qualify puts a request's database before a name. A name in another database comes out with two dots, which is
// neither found nor valid.
func qualify(r *http.Request, name string) string {
	if database := databaseOf(r); database != "" && name != "" && !strings.HasPrefix(name, database+".") {
		return database + "." + name
	}
	return name
}

// pathName returns the name of the table or schema in a request's path.
func pathName(r *http.Request, variable string) string { return qualify(r, mux.Vars(r)[variable]) }

// inDatabase keeps the names that a request may see: all of them if it names no database.
func inDatabase(r *http.Request, names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return qualify(r, name) != name })
}

// qualifyConfig qualifies the names in a schema or a table config. What it cannot read it leaves for the parser to explain.
func qualifyConfig(r *http.Request, text json.RawMessage) json.RawMessage {
	var members map[string]json.RawMessage
	if databaseOf(r) == "" || json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &members) != nil {
		return text
	}
	for key, value := range members {
		var name string
		switch {
		case key == "segmentsConfig":
			members[key] = qualifyConfig(r, value)
		case (key == "schemaName" || key == "tableName") && json.Unmarshal(value, &name) == nil:
			members[key], _ = json.Marshal(qualify(r, name)) // a string cannot fail
		}
	}
	if qualified, err := json.Marshal(members); err == nil {
		return qualified
	}
	return text
}

// checkDatabase catches a config whose name qualifyConfig could not reach, as in a text that is not UTF-8.
func checkDatabase(r *http.Request, name string) error {
	if full := qualify(r, name); full != name {
		return refuse(http.StatusBadRequest, "The config is not in the header's database; name it %q", full)
	}
	return nil
}

func (a *api) listDatabases(w http.ResponseWriter, _ *http.Request) error {
	names := []string{defaultDatabase}
	for _, table := range a.service.TableNames() {
		if database, _, qualified := strings.Cut(table, "."); qualified {
			names = append(names, database)
		}
	}
	slices.Sort(names)
	return answer(w, slices.Compact(names))
}
