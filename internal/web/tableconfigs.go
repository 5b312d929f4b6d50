package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/schema"
)

// A bundle is Pinot's TableConfigs: a schema and the tables of its name.
type bundle struct {
	Name     string          `json:"tableName"`
	Schema   json.RawMessage `json:"schema"`
	Offline  json.RawMessage `json:"offline,omitempty"`
	Realtime json.RawMessage `json:"realtime,omitempty"`
}

// readParts reads a JSON object whose members are configs. It refuses other members, which could only be slips.
func readParts[T any](r *http.Request, limit bodyLimit, shape string) (parts T, err error) {
	text, err := readBody(r, limit)
	if err != nil {
		return parts, err
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&parts); err == nil && decoder.More() {
		err = errors.New("more follows the object")
	}
	if err != nil {
		return parts, refuse(http.StatusBadRequest, "Cannot read the request body: %v; expected %s", err, shape)
	}
	return parts, nil
}

func isGiven(part json.RawMessage) bool { return len(part) > 0 && string(part) != "null" }

// add takes in the notes on one member of a request.
func (n *notesReply) add(member string, notes schema.Notes) {
	if n.Unrecognized == nil {
		n.Unrecognized = map[string]json.RawMessage{}
	}
	for pointer, value := range notes.Unrecognized {
		n.Unrecognized["/"+member+pointer] = value
	}
	for _, warning := range notes.Warnings {
		n.Warnings = append(n.Warnings, member+": "+warning)
	}
}

func (a *api) readConfigs(r *http.Request) (configs define.Configs, notes notesReply, err error) {
	const shape = `{"tableName": "...", "schema": {...}} with "realtime", "offline" or both`
	given, err := readParts[bundle](r, a.limits.config(), shape)
	if err != nil {
		return configs, notes, err
	}
	if given.Name == "" || !isGiven(given.Schema) || !isGiven(given.Realtime) && !isGiven(given.Offline) {
		return configs, notes, refuse(http.StatusBadRequest, "Invalid TableConfigs: expected %s", shape)
	}
	given.Name = qualify(r, given.Name)
	if configs.Schema, err = parseSchema(r, given.Schema); err != nil {
		return configs, notes, err
	}
	if name := cmp.Or(pathName(r, "schema"), given.Name); name != given.Name || name != configs.Schema.Name() {
		return configs, notes, refuse(http.StatusBadRequest, "Invalid TableConfigs %q: tableName says %q and schemaName says %q", name, given.Name, configs.Schema.Name())
	}
	notes.add("schema", configs.Schema.Notes())
	for _, half := range []struct {
		member, name string
		text         json.RawMessage
	}{{"realtime", given.Name, given.Realtime}, {"offline", given.Name + schema.OfflineSuffix, given.Offline}} {
		if !isGiven(half.text) {
			continue
		}
		config, err := parseTable(r, half.text)
		if err != nil {
			return configs, notes, refuse(http.StatusBadRequest, "%s: %v", half.member, err)
		}
		if config.Name() != half.name {
			return configs, notes, refuse(http.StatusBadRequest, "%s: expected the config of %s, found that of %s",
				half.member, catalog.NameWithType(half.name), catalog.NameWithType(config.Name()))
		}
		configs.Tables = append(configs.Tables, config)
		notes.add(half.member, config.Notes())
	}
	return configs, notes, nil
}

func (a *api) listConfigs(w http.ResponseWriter, r *http.Request) error {
	return answer(w, inDatabase(r, a.rawTableNames()))
}

func (a *api) getConfigs(w http.ResponseWriter, r *http.Request) error {
	name := pathName(r, "schema")
	columns, err := define.SchemaText(a.service.Catalog(), name)
	if err != nil {
		return err
	}
	tables, err := a.configsOf(a.service.Catalog().TablesOf(name))
	if err != nil {
		return err
	}
	return answer(w, bundle{name, columns, tables.Offline, tables.Realtime})
}

func (a *api) addConfigs(w http.ResponseWriter, r *http.Request) error {
	configs, notes, err := a.readConfigs(r)
	if err != nil {
		return err
	}
	if err := a.service.Store(r.Context(), define.CreateConfigs(configs)); err != nil {
		return err
	}
	return answerStored(w, schema.Notes(notes), "TableConfigs "+configs.Schema.Name()+" successfully added")
}

func (a *api) updateConfigs(w http.ResponseWriter, r *http.Request) error {
	force, errForce := boolParameter(r, "forceTableSchemaUpdate", false)
	reload, errReload := boolParameter(r, "reload", false)
	configs, notes, err := a.readConfigs(r)
	if err := cmp.Or(errForce, errReload, err); err != nil {
		return err
	}
	if err := a.service.Store(r.Context(), define.UpdateConfigs(configs, force)); err != nil {
		return err
	}
	if err := a.reloadIf(r, reload, configs.Schema.Name()); err != nil {
		return err
	}
	return answerStored(w, schema.Notes(notes), "TableConfigs updated for "+configs.Schema.Name())
}

func (a *api) validateConfigs(w http.ResponseWriter, r *http.Request) error {
	configs, notes, err := a.readConfigs(r)
	if err != nil {
		return err
	}
	if err := define.Check(configs, a.service.Catalog()); err != nil {
		return err
	}
	var tables configReply
	for _, config := range configs.Tables {
		tables.set(config.Name(), config.MaskedJSON())
	}
	return answer(w, struct {
		bundle
		notesReply
	}{bundle{configs.Schema.Name(), configs.Schema.JSON(), tables.Offline, tables.Realtime}, notes})
}

func (a *api) deleteConfigs(w http.ResponseWriter, r *http.Request) error {
	name := pathName(r, "schema")
	if err := a.service.DeleteSchema(r.Context(), name, true); err != nil {
		return err
	}
	return answer(w, statusReply{"Deleted TableConfigs: " + name})
}
