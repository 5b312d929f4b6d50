package web

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/schema"
)

type configReply struct {
	Realtime json.RawMessage `json:"REALTIME"`
}

// table returns the table in a request's path.
func (a *api) table(r *http.Request) (*server.Table, error) {
	name, err := tableName(r)
	if err != nil {
		return nil, err
	}
	return a.server.Table(name)
}

func (a *api) readTable(r *http.Request) (*schema.Table, error) {
	text, err := readBody(r, a.limits.ConfigBody)
	if err != nil {
		return nil, err
	}
	config, err := schema.ParseTable(text)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "Invalid table config: %v", err)
	}
	return config, nil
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
	names := a.server.TableNames()
	switch kind {
	case "OFFLINE":
		names = names[:0]
	case "REALTIME":
		for i := range names {
			names[i] += realtimeSuffix
		}
	}
	if !ascending {
		slices.Reverse(names)
	}
	return answer(w, map[string][]string{"tables": names})
}

func (a *api) getTable(w http.ResponseWriter, r *http.Request) error {
	name, err := tableName(r)
	if err != nil {
		return err
	}
	text, err := a.server.TableConfig(name)
	if err != nil {
		return err
	}
	return answer(w, configReply{text})
}

func (a *api) addTable(w http.ResponseWriter, r *http.Request) error {
	config, err := a.readTable(r)
	if err != nil {
		return err
	}
	if err := a.server.CreateTable(config); err != nil {
		return err
	}
	return answerStored(w, config.Notes(), "Table "+config.Name()+realtimeSuffix+" successfully added")
}

func (a *api) updateTable(w http.ResponseWriter, r *http.Request) error {
	name, err := tableName(r)
	if err != nil {
		return err
	}
	config, err := a.readTable(r)
	if err != nil {
		return err
	}
	if config.Name() != name {
		return refuse(http.StatusBadRequest, "Table name mismatch: the path says %q and tableName says %q", name, config.Name())
	}
	if err := a.server.UpdateTable(config); err != nil {
		return err
	}
	return answerStored(w, config.Notes(), "Table config updated for "+name)
}

func (a *api) validateTable(w http.ResponseWriter, r *http.Request) error {
	config, err := a.readTable(r)
	if err != nil {
		return err
	}
	if err := a.server.CheckTable(config); err != nil {
		return err
	}
	return answer(w, struct {
		configReply
		notesReply
	}{configReply{config.MaskedJSON()}, notesReply(config.Notes())})
}

func (a *api) deleteTable(w http.ResponseWriter, r *http.Request) error {
	name, err := tableName(r)
	if err != nil {
		return err
	}
	if err := a.server.DeleteTable(name); err != nil {
		return err
	}
	return answer(w, statusReply{"Tables: [" + name + realtimeSuffix + "] deleted"})
}
