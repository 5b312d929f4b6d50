package decode

import (
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/ingest/internal/debezium"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

const filterKey = "ingestionConfig.filterConfig.filterFunction"

// A Plan says how to decode a table's messages. It never changes, and any number of Decoders can share it.
type Plan struct {
	def    *schema.Definition
	layout *debezium.Layout

	registers []register // each reads only those before it
	inputs    []int      // the registers that are filled from the message
	direct    []directColumn
	computed  []computedColumn
	filter    expr.Expr // nil for none
	holders   []holder
	census    *census // nil without autoAddColumns

	placeholder debezium.Placeholder
	// What columnTypes declares, for messages without a schema and with one.
	declared, declaredBeside *debezium.Type
	// mongoKey is set when the key reads _id, so that a tombstone's key is taken for MongoDB's.
	mongoKey bool
	// timeOnly is set when an event with nothing but ts_ms would be a valid row, and so need not be a heartbeat.
	timeOnly bool
}

// A use is the set of things that depend on a value. It decides what the value's failure means.
type use uint8

const (
	forKey use = 1 << iota
	forValue
	forFilter
)

// A register is a vector that expressions read.
type register struct {
	origin
	typ    vector.Type
	expr   expr.Expr // of a computed register
	use    use
	label  string // what to blame: the transform or filter that first needed it
	forKey bool   // it reads a delete's overlay
}

// An origin is where a register's values come from.
type origin struct {
	kind   originKind
	field  *field
	header string
}

type originKind uint8

const (
	computed   originKind = iota
	fieldValue            // the field's value
	boxedValue            // a document in which the path boxedPath finds the field's value
	recordKey
	recordTime // for now()
	recordHeader
	recordOffset
	recordPartition
	recordStamp
	recordSize
)

// A directColumn is converted from a field without a register between.
type directColumn struct {
	column  int
	field   *field
	use     use
	decodes bool // it wants logical types decoded
}

type computedColumn struct {
	column, register int
	use              use
}

// Compile checks a definition's transforms and filter. Its error names the config key at fault.
func Compile(def *schema.Definition) (*Plan, error) { return compile(def, true) }

// compile without fold is the plain twin: every jsonPath call is evaluated as it would be in a query.
func compile(def *schema.Definition, fold bool) (*Plan, error) {
	trie := jsonpath.NewTrie()
	p := &Plan{def: def, layout: debezium.NewLayout(trie)}
	if p.layout.Disabled = def.Debezium.Disabled; !p.layout.Disabled {
		p.placeholder = debezium.NewPlaceholder(def.Debezium.Placeholder)
		p.declared, p.declaredBeside = debezium.Declare(def.Debezium.ColumnTypes)
	}
	c, err := newCompiler(p, trie, fold)
	if err != nil {
		return nil, err
	}
	for i := range def.Columns {
		if err := c.addColumn(i); err != nil {
			return nil, err
		}
	}
	if err := c.addFilter(); err != nil {
		return nil, err
	}
	if err := c.checkUnread(); err != nil {
		return nil, err
	}
	p.spreadUses()
	if p.mongoKey = p.keyReads("_id"); def.Debezium.AutoAddColumns {
		p.census = newCensus(p, c.fields)
	}
	return p, nil
}

// keyReads reports whether a key column is computed from the row's member of this name.
func (p *Plan) keyReads(name string) bool {
	reads := func(f *field, u use) bool {
		return f != nil && u&forKey != 0 && slices.ContainsFunc(f.places[:], func(places []place) bool {
			return slices.ContainsFunc(places, func(at place) bool { return at.isOf(name) })
		})
	}
	return slices.ContainsFunc(p.direct, func(c directColumn) bool { return reads(c.field, c.use) }) ||
		slices.ContainsFunc(p.registers, func(r register) bool { return reads(r.field, r.use) })
}

func (c *compiler) addColumn(i int) error {
	p, column := c.plan, &c.plan.def.Columns[i]
	s, u := scope{label: columnLabel(column.Name)}, forValue
	if slices.Contains(p.def.Key, i) {
		s.forKey, u = true, forKey
	}
	if column.Name == "ts_ms" {
		p.timeOnly = len(p.def.Key) == 0 || s.forKey
	}
	var v value
	var err error
	t := c.transforms[column.Name]
	if _, _, ofRecord := p.recordField(column.Name); t != nil || ofRecord {
		v, err = c.name(column.Name, s)
	} else {
		v.field = c.fields.column(column.Name)
	}
	switch {
	case err != nil:
		return err
	case v.field != nil:
		p.direct = append(p.direct, directColumn{i, v.field, u, debezium.Decodes(column.Type)})
		p.holders = append(p.holders, holder{column: i, field: v.field})
		return nil
	case t != nil:
		if h := c.holder(i, t.parsed, s); h.field != nil {
			p.holders = append(p.holders, h)
		}
	}
	at := v.ref.Index
	if from := p.registers[at].origin; (from.kind == recordKey || from.kind == recordHeader) && column.Type == vector.Bytes {
		at = c.input(from, vector.Bytes, s).Index
	}
	p.registers[at].use |= u
	p.computed = append(p.computed, computedColumn{i, at, u})
	return nil
}

func columnLabel(name string) string { return fmt.Sprintf("column %q", name) }

func (c *compiler) addFilter() error {
	p, text := c.plan, c.plan.def.Filter
	if text == "" {
		return nil
	}
	parsed, err := parse(text)
	if err == nil {
		p.filter, err = c.binder(scope{label: "the filter"}).BindCondition(parsed)
	}
	if err != nil {
		return blame(filterKey, text, err)
	}
	for _, ref := range expr.Refs(p.filter) {
		p.registers[ref].use |= forFilter
	}
	return nil
}

// checkUnread refuses a transform that has no effect.
func (c *compiler) checkUnread() error {
	for _, t := range c.plan.def.Transforms {
		if !c.transforms[t.Column].read {
			if _, err := c.name(t.Column, scope{}); err != nil {
				return err
			}
			return &configError{t.ConfigKey, fmt.Errorf("%q is not a column of the schema, and no column or filter reads it", t.Column)}
		}
	}
	return nil
}

// spreadUses passes each register's uses on to those that it reads, and lists the inputs that have any.
func (p *Plan) spreadUses() {
	for i, r := range slices.Backward(p.registers) {
		switch {
		case r.use == 0:
		case r.kind != computed:
			p.inputs = append(p.inputs, i)
		default:
			for _, ref := range expr.Refs(r.expr) {
				p.registers[ref].use |= r.use
			}
		}
	}
	slices.Reverse(p.inputs)
}

// A configError is a fault in the expression at one key of the config.
type configError struct {
	key   string
	cause error
}

func (e *configError) Error() string { return e.key + ": " + e.cause.Error() }

// blame leaves alone an error that has come up from a transform that this one reads.
func blame(key, text string, err error) error {
	if _, blamed := err.(*configError); blamed { //nolint:errorlint // the binder passes our errors on as they are
		return err
	}
	return &configError{key, sql.Locate(err, text)}
}
