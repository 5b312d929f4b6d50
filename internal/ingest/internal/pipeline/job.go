package pipeline

import (
	"context"
	"errors"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/ingest/internal/convert"
	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A program is a definition, compiled.
type program struct {
	def   *schema.Definition
	plan  *decode.Plan
	stage *convert.Stage // nil when records are messages as they are
}

func compile(def *schema.Definition) (p *program, err error) {
	p = &program{def: def}
	if p.plan, err = decode.Compile(def); err == nil {
		p.stage, err = convert.New(def)
	}
	return p, err
}

// A job is a batch of records with all the memory that decoding it takes.
type job struct {
	records []decode.Message
	later   []decode.Message // those that follow, if they grew too much to be decoded together
	wasCut  bool
	lease   *machine.Lease
	bytes   int
	marks   []mark
	resumed []int32 // partitions that are read again from here on, after a hold
	buffer  *[]byte // that records of this job, and of earlier ones, point into
	push    Push    // that all the records belong to, if they come from a push topic

	*program
	converter *convert.Converter
	decoder   *decode.Decoder
	helper    *decode.Decoder // the applier's, for messages that it decodes again; nil until then

	messages  []decode.Message // records or converted
	converted []decode.Message
	recordOf  []int            // by converted message
	refused   []error          // likewise
	picked    []*vector.Vector // the rows that are kept, if not all are

	decoded chan error
	drained chan struct{} // closed once it has been applied or dropped; nil if nobody waits
}

// A mark says that a partition has been read up to an offset, or that it had no more to read at some time.
type mark struct {
	partition int32
	next      int64
	atEnd     int64 // in Unix nanoseconds
}

// decode works under the table's definition of the moment.
func (j *job) decode(ctx context.Context, p *Pipeline) (err error) {
	defer bug.Contain(&err)
	current, err := p.program()
	if err != nil {
		return err
	}
	if j.program != current {
		j.program, j.decoder, j.helper, j.converter = current, current.plan.NewDecoder(p.options.Limits), nil, nil
		if j.stage != nil {
			j.converter = j.stage.NewConverter()
		}
	}
	for {
		var refused []error
		if j.messages, j.refused = j.records, j.refused[:0]; j.converter != nil {
			if err := j.convert(ctx, p.options.Limits); err != nil {
				return err
			}
			j.messages, refused = j.converted, j.refused
		}
		if len(j.records) <= 1 {
			j.decoder.Decode(j.messages, refused)
			return nil
		} else if j.decoder.DecodeWithin(j.messages, refused, 2*(j.bytes+jobGrowth)) {
			return nil
		}
		j.cut(max(1, len(j.records)/4))
	}
}

// convert gives every record at least one message, to carry its offset and its error.
func (j *job) convert(ctx context.Context, limits decode.Limits) error {
	j.converter.Reset()
	j.converted, j.recordOf = j.converted[:0], j.recordOf[:0]
	made := 0 // bytes
	for i, m := range j.records {
		if made > jobGrowth || len(j.converted) > 8*jobRows {
			j.cut(i)
			break
		}
		var values [][]byte
		var err error
		if m.Size = max(m.Size, len(m.Value)); m.Size <= limits.MessageBytes {
			m.Key, values, err = j.convertRecord(ctx, &m)
		}
		if _, stalled := errors.AsType[*convert.Unavailable](err); stalled {
			return err
		} else if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil || len(values) == 0 {
			m.Key, values = j.records[i].Key, [][]byte{m.Value}
		}
		for _, m.Value = range values {
			j.converted, j.recordOf, j.refused = append(j.converted, m), append(j.recordOf, i), append(j.refused, err)
			made += len(m.Value)
		}
	}
	return nil
}

func (j *job) convertRecord(ctx context.Context, m *decode.Message) (key []byte, values [][]byte, err error) {
	defer bug.Contain(&err)
	return j.converter.Convert(ctx, m.Key, m.Value, m.Partition >= 0)
}

// record returns what a message was made from.
func (j *job) record(message int) *decode.Message {
	if j.converter == nil {
		return &j.records[message]
	}
	return &j.records[j.recordOf[message]]
}

// endsRecord reports whether a message is the last that its record gave.
func (j *job) endsRecord(message int) bool {
	return j.converter == nil || message+1 == len(j.messages) || j.recordOf[message+1] != j.recordOf[message]
}

func (j *job) secondDecoder(limits decode.Limits) *decode.Decoder {
	if j.helper == nil {
		j.helper = j.plan.NewDecoder(limits)
	}
	return j.helper
}
