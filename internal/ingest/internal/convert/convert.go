package convert

import (
	"context"

	"github.com/gamay-db/gamay/internal/ingest/internal/avro"
	"github.com/gamay-db/gamay/internal/ingest/internal/flatten"
	"github.com/gamay-db/gamay/internal/schema"
)

// Unavailable is a failure that says nothing about the record, which must be tried again and not rejected.
type Unavailable struct{ Cause error }

func (e *Unavailable) Error() string { return e.Cause.Error() }
func (e *Unavailable) Unwrap() error { return e.Cause }

// A Stage is how the records of one definition are converted. It is safe for concurrent use.
type Stage struct {
	format format        // nil for JSON
	plan   *flatten.Plan // nil when no name needs flattening
}

// New returns nil for a table that needs no conversion. Its error names the config key.
func New(def *schema.Definition) (*Stage, error) {
	format, err := formatOf(def.Stream, avro.Form(def.Debezium.Disabled)) // then nothing would take a wrapper off
	s := &Stage{format, flatten.Compile(def)}
	if err != nil || s.format == nil && s.plan == nil {
		return nil, err
	}
	return s, nil
}

// A Converter serves one goroutine.
type Converter struct {
	format    format
	flattener *flatten.Flattener

	// What has been lent stays valid when these grow, because the old arrays are not written again.
	text   []byte
	values [][]byte
}

// NewConverter returns a converter that has lent nothing.
func (s *Stage) NewConverter() *Converter {
	c := &Converter{format: s.format}
	if s.plan != nil {
		c.flattener = s.plan.NewFlattener()
	}
	return c
}

// Convert gives the key and the messages, at least one, that stand for a record. They may be the arguments, and are
// lent until Reset. A nil value stays nil. fromStream is false for a push, which is JSON whatever the stream is.
func (c *Converter) Convert(ctx context.Context, key, value []byte, fromStream bool) (newKey []byte, values [][]byte, err error) {
	if fromStream && c.format != nil {
		if value != nil {
			if value, err = c.lend(c.format.appendValue(ctx, c.text, value)); err != nil {
				return key, nil, err
			}
		}
		converted, err := c.lend(c.format.appendKey(ctx, c.text, key))
		if err != nil {
			return key, nil, err
		} else if len(converted) > 0 {
			key = converted
		}
	}
	first := len(c.values)
	if c.flattener == nil {
		c.values = append(c.values, value)
	} else {
		key, err = c.flattener.Flatten(key, value, func(message []byte) { c.values = append(c.values, message) })
	}
	return key, c.values[first:len(c.values):len(c.values)], err
}

// lend takes c.text with something appended, and returns that.
func (c *Converter) lend(extended []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	start := len(c.text)
	c.text = extended
	return extended[start:len(extended):len(extended)], nil
}

// maxKeptBytes stops one huge record from holding memory for good.
const maxKeptBytes = 32 << 20

// Reset takes back all that Convert has lent.
func (c *Converter) Reset() {
	clear(c.values)
	if c.text, c.values = c.text[:0], c.values[:0]; cap(c.text) > maxKeptBytes {
		c.text = nil
	}
}
