package web

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/schema"
)

type configReply struct {
	Offline  json.RawMessage `json:"OFFLINE,omitempty"`
	Realtime json.RawMessage `json:"REALTIME,omitempty"`
}

func (c *configReply) set(table string, text json.RawMessage) {
	if catalog.IsOffline(table) {
		c.Offline = text
	} else {
		c.Realtime = text
	}
}

func (a *api) configsOf(tables []string) (reply configReply, err error) {
	for _, name := range tables {
		text, err := define.MaskedConfig(a.service.Catalog(), name)
		if err != nil {
			return reply, err
		}
		reply.set(name, text)
	}
	return reply, nil
}

func (a *api) readTable(r *http.Request) (*schema.Table, error) {
	text, err := readBody(r, a.limits.config())
	if err != nil {
		return nil, err
	}
	return parseTable(r, text)
}

func parseTable(r *http.Request, text []byte) (*schema.Table, error) {
	config, err := schema.ParseTable(qualifyConfig(r, text))
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "Invalid table config: %v", err)
	}
	return config, checkDatabase(r, config.SchemaName())
}

// rawTableNames returns the names of the tables without their suffixes, sorted and each once.
func (a *api) rawTableNames() []string {
	names := a.service.TableNames()
	for i, name := range names {
		names[i] = catalog.SchemaName(name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (a *api) listTables(w http.ResponseWriter, r *http.Request) error {
	kind, err := tableType(r)
	if err != nil {
		return err
	}
	ascending, err := boolParameter(r, "sortAsc", true)
	if err != nil {
		return err
	}
	withViews, err := boolParameter(r, "views", true)
	if err != nil {
		return err
	}
	names := a.rawTableNames()
	if withViews {
		names = a.queryableNames()
	}
	if kind != "" {
		names = slices.DeleteFunc(a.service.TableNames(), func(name string) bool { return catalog.TypeOf(name) != kind })
		for i, name := range names {
			names[i] = catalog.NameWithType(name)
		}
	}
	if !ascending {
		slices.Reverse(names)
	}
	return answer(w, map[string][]string{"tables": inDatabase(r, names)})
}

func (a *api) getTable(w http.ResponseWriter, r *http.Request) error {
	tables, err := a.tables(r)
	if err != nil {
		return err
	}
	var names []string
	for _, t := range tables {
		names = append(names, t.Name())
	}
	reply, err := a.configsOf(names)
	if err != nil {
		return err
	}
	return answer(w, reply)
}

func (a *api) addTable(w http.ResponseWriter, r *http.Request) error {
	config, err := a.readTable(r)
	if err != nil {
		return err
	}
	if err := a.service.Store(r.Context(), define.CreateTable(config)); err != nil {
		return err
	}
	return answerStored(w, config.Notes(), "Table "+catalog.NameWithType(config.Name())+" successfully added")
}

func (a *api) updateTable(w http.ResponseWriter, r *http.Request) error {
	names, err := tableNames(r)
	if err != nil {
		return err
	}
	reload, err := boolParameter(r, "reload", false)
	if err != nil {
		return err
	}
	config, err := a.readTable(r)
	if err != nil {
		return err
	}
	if !slices.Contains(names, config.Name()) {
		return refuse(http.StatusBadRequest, "Table name mismatch: the path says %q and tableName says %q", pathName(r, "table"), catalog.NameWithType(config.Name()))
	}
	if err := a.service.Store(r.Context(), define.UpdateTable(config)); err != nil {
		return err
	}
	if err := a.reloadIf(r, reload, config.SchemaName()); err != nil {
		return err
	}
	return answerStored(w, config.Notes(), "Table config updated for "+config.SchemaName())
}

func (a *api) validateTable(w http.ResponseWriter, r *http.Request) error {
	config, err := a.readTable(r)
	if err != nil {
		return err
	}
	if err := define.Check(define.Configs{Tables: []*schema.Table{config}}, a.service.Catalog()); err != nil {
		return err
	}
	var shown configReply
	shown.set(config.Name(), config.MaskedJSON())
	return answer(w, struct {
		configReply
		notesReply
	}{shown, notesReply(config.Notes())})
}

func (a *api) deleteTable(w http.ResponseWriter, r *http.Request) error {
	tables, err := a.tables(r)
	if err != nil {
		return err
	}
	var deleted []string
	for _, t := range slices.Backward(tables) {
		if err := a.service.DeleteTable(r.Context(), t.Name()); err != nil {
			return err
		}
		deleted = append(deleted, catalog.NameWithType(t.Name()))
	}
	return answer(w, statusReply{"Tables: [" + strings.Join(deleted, ", ") + "] deleted"})
}
