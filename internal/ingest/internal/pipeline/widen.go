package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/schema"
)

// offeredAtOnce bounds one call of AddColumns, which other changes to the catalog wait for.
const offeredAtOnce = 256

// widen gives the table a column for each field of the job that it has no use for, and decodes the job again.
func (s *sequencer) widen(ctx context.Context, j *job) error {
	for len(j.decoder.Unread) > 0 && s.options.AddColumns != nil {
		if j.def == s.table.Definition() {
			if err := s.offer(ctx, s.newFields(j)); err != nil || j.def == s.table.Definition() {
				return err
			}
		}
		if err := j.decode(ctx, s.Pipeline); err != nil {
			return err
		}
	}
	return nil
}

func (s *sequencer) offer(ctx context.Context, fields []infer.Field) error {
	if len(fields) == 0 {
		return nil
	}
	for some := range slices.Chunk(fields, offeredAtOnce) {
		if err := s.options.AddColumns(ctx, some); err != nil {
			return fmt.Errorf("%w for the new field %q: %w", ErrNoColumn, some[0].Name, err)
		}
	}
	s.offered.add(s.table.Definition(), fields)
	return nil
}

// newFields leaves out those that the table has declined, and those whose type no message has told yet.
func (s *sequencer) newFields(j *job) (fields []infer.Field) {
	var described map[string]infer.Field
	row := -1
	for _, u := range j.decoder.Unread {
		if s.offered.has(j.def, u.Name) {
			continue
		}
		if u.Row != row {
			row, described = u.Row, fieldsByName(u.Message)
		}
		if f, found := described[u.Name]; found {
			fields = append(fields, f)
		}
	}
	return fields
}

func fieldsByName(message []byte) map[string]infer.Field {
	fields, _ := infer.Fields(message) // a message that it cannot describe has nothing to offer
	byName := make(map[string]infer.Field, len(fields))
	for _, f := range fields {
		byName[f.Name] = f
	}
	return byName
}

// mostOffers bounds what is remembered of messages whose names are data, and so never stop being new.
const mostOffers = 10_000

// offers are the names that AddColumns has been given, which it need not see again while the definition stands.
type offers struct {
	mu    sync.Mutex
	def   *schema.Definition // that stood once they had been offered
	names map[string]bool
}

func (o *offers) add(def *schema.Definition, fields []infer.Field) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.def != def || len(o.names) >= mostOffers {
		o.def, o.names = def, map[string]bool{}
	}
	for _, f := range fields {
		o.names[f.Name] = true
	}
}

func (o *offers) has(def *schema.Definition, name string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.def == def && o.names[name]
}
