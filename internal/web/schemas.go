package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/schema"
)

func (a *api) readSchema(r *http.Request) (*schema.Schema, error) {
	text, err := readBody(r, a.limits.config())
	if err != nil {
		return nil, err
	}
	return parseSchema(r, text)
}

func parseSchema(r *http.Request, text []byte) (*schema.Schema, error) {
	s, err := schema.ParseSchema(qualifyConfig(r, text))
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "Invalid schema: %v", err)
	}
	return s, checkDatabase(r, s.Name())
}

func (a *api) listSchemas(w http.ResponseWriter, r *http.Request) error {
	return answer(w, inDatabase(r, catalog.Names(a.service.Catalog().Schemas)))
}

func (a *api) getSchema(w http.ResponseWriter, r *http.Request) error {
	return a.answerSchema(w, pathName(r, "schema"))
}

func (a *api) getTableSchema(w http.ResponseWriter, r *http.Request) error {
	if name := pathName(r, "table"); a.isView(name) {
		return a.answerViewSchema(w, r, name)
	}
	t, err := a.table(r)
	if err != nil {
		return err
	}
	return a.answerSchema(w, catalog.SchemaName(t.Name()))
}

func (a *api) answerSchema(w http.ResponseWriter, name string) error {
	text, err := define.SchemaText(a.service.Catalog(), name)
	if err != nil {
		return err
	}
	return answer(w, text)
}

func (a *api) addSchema(w http.ResponseWriter, r *http.Request) error {
	override, err := boolParameter(r, "override", true)
	if err != nil {
		return err
	}
	return a.putSchema(w, r, define.PutOptions{Create: true, Replace: override})
}

func (a *api) updateSchema(w http.ResponseWriter, r *http.Request) error {
	return a.putSchema(w, r, define.PutOptions{Replace: true})
}

func (a *api) putSchema(w http.ResponseWriter, r *http.Request, options define.PutOptions) (err error) {
	if options.Force, err = boolParameter(r, "force", false); err != nil {
		return err
	}
	reload, err := boolParameter(r, "reload", false)
	if err != nil {
		return err
	}
	s, err := a.readSchema(r)
	if err != nil {
		return err
	}
	if name := cmp.Or(pathName(r, "schema"), s.Name()); name != s.Name() {
		return refuse(http.StatusBadRequest, "Schema name mismatch: the path says %q and schemaName says %q", name, s.Name())
	}
	if err := a.service.Store(r.Context(), define.PutSchema(s, options)); err != nil {
		return err
	}
	if err := a.reloadIf(r, reload, s.Name()); err != nil {
		return err
	}
	return answerStored(w, s.Notes(), s.Name()+" successfully added")
}

func (a *api) validateSchema(w http.ResponseWriter, r *http.Request) error {
	s, err := a.readSchema(r)
	if err != nil {
		return err
	}
	if err := define.Check(define.Configs{Schema: s}, a.service.Catalog()); err != nil {
		return err
	}
	notes, err := json.Marshal(notesReply(s.Notes()))
	if err != nil {
		return err
	}
	// One object with the members of both.
	text := s.JSON()
	return answer(w, slices.Concat(text[:len(text)-1], json.RawMessage(","), notes[1:]))
}

func (a *api) deleteSchema(w http.ResponseWriter, r *http.Request) error {
	name := pathName(r, "schema")
	if err := a.service.DeleteSchema(r.Context(), name, false); err != nil {
		return err
	}
	return answer(w, statusReply{"Schema " + name + " deleted"})
}
