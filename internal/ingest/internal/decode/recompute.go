package decode

import (
	"math"
	"slices"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A rerun computes one column from stored ones. It writes them as a message, so that the result is ingest's own.
type rerun struct {
	column  int
	reads   []int // columns
	decoder *Decoder
	// fillOnly is set when a stored input may differ from the field that it came from, and so must not overrule a
	// value that was computed from that field.
	fillOnly bool
}

// Recompute returns a function that reruns, over stored rows, the transforms that read only columns; nil if there are
// none. A row for which a transform fails keeps its value. The function serves one goroutine.
func Recompute(def *schema.Definition) (func(*vector.Batch) (*vector.Batch, error), error) {
	if _, err := Compile(def); err != nil {
		return nil, err
	}
	var reruns []*rerun
	for i := range def.Columns {
		if r := newRerun(def, i); r != nil {
			reruns = append(reruns, r)
		}
	}
	if reruns == nil {
		return nil, nil
	}
	return func(rows *vector.Batch) (*vector.Batch, error) {
		changed := &vector.Batch{Rows: rows.Rows, Columns: slices.Clone(rows.Columns)}
		for _, r := range reruns {
			changed.Columns[r.column] = r.run(def, rows)
		}
		return changed, nil
	}, nil
}

// newRerun returns nil unless the column's transform can be rerun.
func newRerun(def *schema.Definition, column int) *rerun {
	r := &rerun{column: column}
	alone := &schema.Definition{Columns: def.Columns[column : column+1], Debezium: schema.Debezium{Disabled: true}}
	if !gather(def, def.Columns[column].Name, &alone.Transforms, &r.reads) {
		return nil
	}
	plan, err := Compile(alone)
	if err != nil || slices.ContainsFunc(plan.inputs, func(i int) bool { return plan.registers[i].field == nil }) {
		return nil // it reads the record: its key, or its time
	}
	r.decoder = plan.NewDecoder(Limits{MessageBytes: math.MaxInt, JSONNesting: 2 * jsonpath.DefaultNesting})
	r.fillOnly = slices.ContainsFunc(r.reads, func(i int) bool {
		c := &def.Columns[i]
		return c.Type.Elem() == vector.Timestamp || c.Type.Elem() == vector.Bytes || c.MaxLength > 0
	})
	return r
}

// gather lists the transforms and the stored columns that it takes to compute a name, and reports whether they suffice.
func gather(def *schema.Definition, name string, transforms *[]schema.Transform, reads *[]int) bool {
	isIt := func(t schema.Transform) bool { return t.Column == name }
	at := slices.IndexFunc(def.Transforms, isIt)
	if at < 0 || isFixed(def, columnIndex(def, name)) {
		return false
	} else if slices.ContainsFunc(*transforms, isIt) {
		return true
	}
	parsed, err := parse(def.Transforms[at].Expression)
	ok, hadTransforms, hadReads := err == nil, len(*transforms), len(*reads)
	sql.Walk(parsed, func(e sql.Expr) bool {
		if c, isName := e.(*sql.Column); isName && ok && !gather(def, c.Name, transforms, reads) {
			i := columnIndex(def, c.Name)
			if ok = i >= 0; !slices.Contains(*reads, i) {
				*reads = append(*reads, i)
			}
		}
		return ok
	})
	if ok {
		*transforms = append(*transforms, def.Transforms[at])
	} else {
		*transforms, *reads = (*transforms)[:hadTransforms], (*reads)[:hadReads]
	}
	return ok
}

func columnIndex(def *schema.Definition, name string) int {
	return slices.IndexFunc(def.Columns, func(c schema.Column) bool { return c.Name == name })
}

// isFixed reports whether a column has decided which row is stored, or is the sum of several rows.
func isFixed(def *schema.Definition, column int) bool {
	u := def.Upsert
	return column >= 0 && (slices.Contains(def.Key, column) || u != nil && (slices.Contains(u.ComparisonColumns, column) ||
		column == def.TimeColumn || column == u.DeleteColumn || column == u.OutOfOrderColumn ||
		u.Strategies != nil && u.Strategies[column] > schema.ForceOverwrite))
}

var zeros = []string{"0", "0.0", "false"}

func (r *rerun) run(def *schema.Definition, rows *vector.Batch) *vector.Vector {
	messages := make([]Message, rows.Rows)
	fillOnly := slices.Repeat([]bool{r.fillOnly}, rows.Rows)
	var text []byte
	for row := range messages {
		start := len(text)
		text = append(text, '{')
		for _, i := range r.reads {
			v, c := rows.Columns[i], &def.Columns[i]
			if !hasValue(v, row, c) {
				// A stored default may have been the message's own value. Zero and false often were.
				if fillOnly[row] = fillOnly[row] || !c.Nullable; c.Nullable || !slices.Contains(zeros, c.Default.String()) {
					continue
				}
			}
			if len(text) > start+1 {
				text = append(text, ',')
			}
			text = appendJSON(append(vector.AppendJSONString(text, c.Name), ':'), v, row, vector.Long)
		}
		text = append(text, '}')
		messages[row].Value = text[start:]
	}
	r.decoder.Decode(messages, nil)
	stored, column := rows.Columns[r.column], &def.Columns[r.column]
	out := vector.New(column.Type)
	for row := range messages {
		if r.decoder.Outcomes[row].IsRow() && (!fillOnly[row] || !hasValue(stored, row, column)) {
			out.AppendRow(r.decoder.Columns[0], row)
		} else {
			out.AppendRow(stored, row)
		}
	}
	return out
}
