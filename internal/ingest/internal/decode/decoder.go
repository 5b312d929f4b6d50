package decode

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// Limits bound what one message may be.
type Limits struct{ MessageBytes, JSONNesting int }

// An Outcome is what became of one message.
type Outcome struct {
	Err       error // why it is rejected
	Position  upsert.Position
	ChangedAt int64  // by the database's clock, in milliseconds; 0 if unknown, and for a Snapshot
	Sender    uint64 // a hash of the connector's name, if Sequenced
	Kind      debezium.Kind
	Skipped   bool // it is not a row, and that is no fault
	Dropped   bool // by the filter

	Undecodable bool // Err is about the message as a whole, and not about what the table makes of it
	Unchanged   bool // it holds a placeholder: only its key and its position count until Restore has decoded it again
	KeyChange   bool // it is one half of one, and OtherKeys can tell the other key
	Snapshot    bool // it was read from the table, and not from the log
	Sequenced   bool // see debezium.Reader.IsSequenced

	deletes    bool // it is a Delete or a Tombstone for an upsert table
	truncates  bool // it is a Truncate for one
	unfiltered bool // the filter cannot be trusted with it, or is not meant for it
	repair     *repair
}

// IsRow reports whether the message's row is to be stored.
func (o *Outcome) IsRow() bool { return o.counts() && !o.truncates }

// Truncates reports whether the message empties the table.
func (o *Outcome) Truncates() bool { return o.truncates && o.counts() }

func (o *Outcome) counts() bool { return o.Err == nil && !o.Skipped && !o.Dropped }

func (o *Outcome) excuses(register int) bool { return o.repair != nil && o.repair.excused[register] }

// Deletes reports whether the message's row stands for the removal of its key.
func (o *Outcome) Deletes() bool { return o.deletes }

// A Decoder decodes batch after batch, reusing its memory. It serves one goroutine.
type Decoder struct {
	// Columns and Outcomes have one row for each message of the last batch, and are lent until the next.
	Columns  []*vector.Vector
	Outcomes []Outcome
	// Eventful is set if a message of the batch truncates, is Unchanged or is a KeyChange.
	Eventful bool
	Unread   []Unread // under autoAddColumns

	plan       *Plan
	limits     Limits
	message    *debezium.Reader
	overlay    *debezium.Reader
	key        *debezium.Key
	likeliest  [debezium.Shapes][]jsonpath.Slot
	translator debezium.Translator

	registers  vector.Batch
	evaluators []*expr.Evaluator // by register
	filter     *expr.Evaluator
	growth     *growth

	overlayText, text   []byte
	mongoText, mongoKey []byte
	readNames           map[string]bool // by raw name
	noticed             map[string]bool // the names in Unread
	placeholder         debezium.Placeholder
	rows                []uint32
	spare               *vector.Vector
}

// NewDecoder returns a decoder of the plan's table.
func (p *Plan) NewDecoder(limits Limits) *Decoder {
	d := &Decoder{
		plan: p, limits: limits, placeholder: p.placeholder, key: debezium.NewKey(limits.JSONNesting), spare: &vector.Vector{}, growth: &growth{},
		message: p.layout.NewReader(limits.JSONNesting), likeliest: likeliestSlots(p.direct),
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
			d.evaluators[i] = expr.NewEvaluator(r.expr).Within(d.growth)
		}
	}
	if p.filter != nil {
		d.filter = expr.NewEvaluator(p.filter).Within(d.growth)
	}
	return d
}

// Decode borrows the messages for the call. One that makes it panic is rejected, with a *bug.Error, and so is one that
// has an error in refused, which may be nil.
func (d *Decoder) Decode(messages []Message, refused []error) {
	err := d.try(messages, refused)
	if err == nil {
		return
	}
	culprits := make([]error, len(messages))
	copy(culprits, refused)
	for i := range messages {
		if culprits[i] == nil {
			culprits[i] = d.try(messages[i:i+1], nil)
		}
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
			o.Undecodable = true
			d.reject(o, refused[i])
		} else if d.read(&messages[i], o); d.plan.census != nil && o.Kind <= debezium.Write && !o.Undecodable && !o.Skipped {
			d.noticeUnread(i)
		}
	}
	d.evaluate()
	for _, c := range d.plan.computed {
		d.coerce(c)
	}
	for i := range d.Columns {
		if len(messages) > 0 && messages[0].repair != nil {
			d.overrule(i)
		}
		d.finish(i)
	}
	d.checkComparison()
	d.applyFilter()
	return nil
}

func (d *Decoder) reset(rows int) {
	d.Outcomes, d.registers.Rows = vector.Resize(d.Outcomes, rows), rows
	clear(d.Outcomes)
	d.Eventful, d.Unread, d.noticed = false, nil, nil
	for i, column := range d.plan.def.Columns {
		d.Columns[i].Reset(column.Type)
	}
	for _, i := range d.plan.inputs {
		d.registers.Columns[i].Reset(d.plan.registers[i].typ)
	}
}

// fail records that a value with the given uses could not be had, and is null. Only its key can fail a delete, or
// any message under continueOnError.
func (d *Decoder) fail(o *Outcome, u use, label string, err error) {
	if u&forFilter != 0 {
		o.unfiltered = true
	}
	if o.Err == nil && !o.Skipped && !o.truncates && (u&forKey != 0 || !o.deletes && !d.plan.def.ContinueOnError) {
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
			if o := &d.Outcomes[fault.Row]; !o.excuses(i) {
				d.fail(o, r.use, r.label, fault.Err)
			}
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
		if o := &d.Outcomes[fault.Row]; !slices.ContainsFunc(expr.Refs(d.plan.filter), o.excuses) {
			d.fail(o, forFilter, "the filter", fault.Err)
		}
	}
	for _, row := range d.rows {
		if o := &d.Outcomes[row]; !o.unfiltered {
			o.Err, o.Dropped = nil, true
		}
	}
}
