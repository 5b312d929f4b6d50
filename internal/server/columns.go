package server

import (
	"context"
	"errors"

	"github.com/gamay-db/gamay/internal/define"
	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/schema"
)

// addColumns gives a schema a column for each new field that one of its tables has met. That table's pipeline is
// waiting for it, so no feed is closed here.
func (s *Server) addColumns(ctx context.Context, asker *Table, fields []infer.Field) error {
	if err := s.beginChangeWithin(ctx); err != nil {
		return err
	}
	defer s.endChange()
	if err := context.Cause(asker.life); err != nil {
		return err
	}
	d, added, err := define.Widen(ctx, s.catalog.State(), asker.Definition(), fields, s.log)
	if d == nil {
		return err
	}
	if err := s.makeWayForColumns(d.Defs); err != nil {
		return err
	}
	if err := s.catalog.Update(d.Apply); err != nil {
		return err
	}
	s.log.Info("added columns", "schema", d.Name(), "columns", added)
	for _, def := range d.Defs {
		err = errors.Join(err, s.hosted()[def.Name].widen(def))
	}
	return err
}

// makeWayForColumns comes before the catalog gains columns, so that none starts with the values of a dropped one.
func (s *Server) makeWayForColumns(defs []*schema.Definition) (err error) {
	for _, def := range defs {
		if t := s.hosted()[def.Name]; t != nil {
			if store := t.current.Load().store; store != nil {
				err = errors.Join(err, store.MakeWay(def))
			}
		}
	}
	return err
}

// widen gives a table, and the one that is to replace it, more columns while their feeds go on.
func (t *Table) widen(def *schema.Definition) (err error) {
	if store := t.current.Load().store; store != nil {
		err = store.Redefine(def)
	}
	if r := t.runningRebuild(); r != nil {
		err = errors.Join(err, r.next.widen(define.FromBeginning(def)))
	}
	return err
}
