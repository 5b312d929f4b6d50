package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/infer"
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
			for _, f := range fields {
				s.offered.Store(f.Name, s.table.Definition())
			}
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
		if under, offered := s.offered.Load(u.Name); offered && under == j.def {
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
