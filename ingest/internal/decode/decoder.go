package decode

import (
	"cmp"
	"fmt"

	"github.com/gamay-db/gamay/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/upsert"
)

// Limits bound what one message may be.
type Limits struct{ MessageBytes, JSONNesting int }

// A Message is a Kafka record, or one value of a push.
type Message struct {
	Key, Value []byte // a nil Value is a tombstone
	Size       int    // of the whole value, if Value is only its start
	Offset     int64
	Millis     int64 // what now() gives
	Partition  int32 // -1 for a push
}

// An Outcome is what became of one message.
type Outcome struct {
	Err      error // why it is rejected
	Position upsert.Position
	Kind     debezium.Kind
	Skipped  bool // it is not a row, and that is no fault
	Dropped  bool // by the filter

	deletes    bool // it is a Delete or a Tombstone for an upsert table
	unfiltered bool // the filter cannot be trusted with it, or is not meant for it
}

// IsRow reports whether the message's row is to be stored.
func (o *Outcome) IsRow() bool { return o.Err == nil && !o.Skipped && !o.Dropped }

// Deletes reports whether the message's row stands for the removal of its key.
func (o *Outcome) Deletes() bool { return o.deletes }

// A Decoder decodes batch after batch, reusing its memory. It serves one goroutine.
type Decoder struct {
	// Columns and Outcomes have one row for each message of the last batch, and are lent until the next.
	Columns  []*vector.Vector
	Outcomes []Outcome

	plan       *Plan
	limits     Limits
	message    *debezium.Reader
	overlay    *debezium.Reader
	key        *debezium.Key
	translator debezium.Translator

	registers  vector.Batch
	evaluators []*expr.Evaluator // by register
	filter     *expr.Evaluator

	overlayText, text []byte
	rows              []uint32
	spare             *vector.Vector
}

// NewDecoder returns a decoder of the plan's table.
func (p *Plan) NewDecoder(limits Limits) *Decoder {
	d := &Decoder{
		plan: p, limits: limits, key: debezium.NewKey(limits.JSONNesting), spare: &vector.Vector{},
		message: p.layout.NewReader(limits.JSONNesting),
		overlay: p.layout.NewReader(limits.JSONNesting + 2), // a key moves down, into payload and after
	}
	for _, column := range p.def.Columns {
		d.Columns = append(d.Columns, vector.New(column.Type))
	}
	d.registers.Columns, d.evaluators = make([]*vector.Vector, len(p.registers)), make([]*expr.Evaluator, len(p.registers))
	for i, r := range p.registers {
		if r.kind != computed {
			d.registers.Columns[i] = vector.New(r.typ)
		} else if r.use != 0 {
			d.evaluators[i] = expr.NewEvaluator(r.expr)
		}
	}
	if p.filter != nil {
		d.filter = expr.NewEvaluator(p.filter)
	}
	return d
}

// Decode borrows the messages for the call. One that makes it panic is rejected, with a *bug.Error.
func (d *Decoder) Decode(messages []Message) {
	err := d.try(messages, nil)
	if err == nil {
		return
	}
	culprits := make([]error, len(messages))
	for i := range messages {
		culprits[i] = d.try(messages[i:i+1], nil)
	}
	if d.try(messages, culprits) == nil {
		return
	}
	d.Outcomes = vector.Resize(d.Outcomes, len(messages))
	for i := range messages {
		d.Outcomes[i] = Outcome{Err: cmp.Or(culprits[i], err)}
	}
}

// try starts afresh after a panic, which may have left any scratch space half written.
func (d *Decoder) try(messages []Message, refused []error) (err error) {
	defer func() {
		if err != nil {
			*d = *d.plan.NewDecoder(d.limits)
		}
	}()
	defer bug.Contain(&err)
	d.reset(len(messages))
	for i := range messages {
		if o := &d.Outcomes[i]; refused != nil && refused[i] != nil {
			d.reject(o, refused[i])
		} else {
			d.read(&messages[i], o)
		}
	}
	d.evaluate()
	for _, c := range d.plan.computed {
		d.coerce(c)
	}
	for i := range d.Columns {
		d.finish(i)
	}
	d.applyFilter()
	return nil
}

func (d *Decoder) reset(rows int) {
	d.Outcomes, d.registers.Rows = vector.Resize(d.Outcomes, rows), rows
	clear(d.Outcomes)
	for i, column := range d.plan.def.Columns {
		d.Columns[i].Reset(column.Type)
	}
	for _, i := range d.plan.inputs {
		d.registers.Columns[i].Reset(d.plan.registers[i].typ)
	}
}

// fail records that a value with the given uses could not be had. Only its key can fail a delete.
func (o *Outcome) fail(u use, label string, err error) {
	if u&forFilter != 0 {
		o.unfiltered = true
	}
	if o.Err == nil && !o.Skipped && (!o.deletes || u&forKey != 0) {
		o.Err = fmt.Errorf("%s: %w", label, err)
	}
}

func (d *Decoder) evaluate() {
	for i, evaluator := range d.evaluators {
		if evaluator == nil {
			continue
		}
		r := &d.plan.registers[i]
		var faults []expr.Fault
		d.registers.Columns[i], faults = evaluator.Eval(&d.registers)
		for _, fault := range faults {
			d.Outcomes[fault.Row].fail(r.use, r.label, fault.Err)
		}
	}
}

// applyFilter comes last, because a dropped message is forgiven every fault that the filter did not depend on.
func (d *Decoder) applyFilter() {
	if d.filter == nil {
		return
	}
	var faults []expr.Fault
	d.rows, faults = d.filter.Select(&d.registers, d.rows[:0])
	for _, fault := range faults {
		d.Outcomes[fault.Row].fail(forFilter, "the filter", fault.Err)
	}
	for _, row := range d.rows {
		if o := &d.Outcomes[row]; !o.unfiltered {
			o.Err, o.Dropped = nil, true
		}
	}
}
