package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/schema"
)

// widen gives the table a column for each field of the job that it has no use for, and decodes the job again.
func (s *sequencer) widen(ctx context.Context, j *job) error {
	for len(j.decoder.Unread) > 0 && s.options.AddColumns != nil {
		if j.def == s.table.Definition() {
			fields := s.newFields(j)
			if fields == nil {
				return nil
			}
			if err := s.options.AddColumns(ctx, fields); err != nil {
				return fmt.Errorf("%w for the new field %q: %w", ErrNoColumn, fields[0].Name, err)
			}
			s.offered.add(s.table.Definition(), fields)
		}
		if err := j.decode(ctx, s.Pipeline); err != nil {
			return err
		}
	}
	return nil
}

// newFields leaves out those that the table has declined, and those whose type no message has told yet.
func (s *sequencer) newFields(j *job) (fields []infer.Field) {
	var described []infer.Field
	row := -1
	for _, u := range j.decoder.Unread {
		if s.offered.has(j.def, u.Name) {
			continue
		}
		if u.Row != row {
			row = u.Row
			described, _ = infer.Fields(u.Message) // a message that it cannot describe has nothing to offer
		}
		if at := slices.IndexFunc(described, func(f infer.Field) bool { return f.Name == u.Name }); at >= 0 {
			fields = append(fields, described[at])
		}
	}
	return fields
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
