package exec

import (
	"context"
	"math/big"
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/query/internal/window"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A plainWindow computes a Window as the standard defines it, one row and one comparison at a time.
type plainWindow struct {
	in   *vector.Batch
	keys []order.Key
	// The partition in hand, and for each of its rows the number of its group of peers.
	rows, groups []int
}

func sortedPlainly(in *vector.Batch, keys []order.Key) []int {
	rows := make([]int, in.Rows)
	for i := range rows {
		rows[i] = i
	}
	slices.SortStableFunc(rows, func(a, b int) int { return order.Compare(keys, in, a, in, b) })
	return rows
}

// eachPlainly visits the rows of a window's input, partition by partition.
func eachPlainly(n *plan.Window, in *vector.Batch, visit func(w *plainWindow, i int)) {
	var partitionBy []order.Key
	for _, column := range n.PartitionBy {
		partitionBy = append(partitionBy, order.Key{Column: column})
	}
	w := &plainWindow{in: in, keys: sortKeys(n.OrderBy)}
	for rest := sortedPlainly(in, slices.Concat(partitionBy, w.keys)); len(rest) > 0; rest = rest[len(w.rows):] {
		w.groups = []int{0}
		for i := 1; i < len(rest) && order.Compare(partitionBy, in, rest[0], in, rest[i]) == 0; i++ {
			w.groups = append(w.groups, w.groups[i-1]+order.Compare(w.keys, in, rest[i], in, rest[i-1]))
		}
		w.rows = rest[:len(w.groups)]
		for i := range w.rows {
			visit(w, i)
		}
	}
}

// value returns a call's result for row i of the partition.
func (w *plainWindow) value(call window.Call, i int) (vector.Value, error) {
	long := func(x int) (vector.Value, error) { return vector.Value{Type: vector.Long, Int: int64(x)}, nil }
	share := func(x, of int) (vector.Value, error) {
		return vector.Value{Type: vector.Double, Float: float64(x) / float64(max(of, 1))}, nil
	}
	before, _ := slices.BinarySearch(w.groups, w.groups[i])
	through, _ := slices.BinarySearch(w.groups, w.groups[i]+1)
	switch call.Name {
	case "row_number":
		return long(i + 1)
	case "rank":
		return long(before + 1)
	case "dense_rank":
		return long(w.groups[i] + 1)
	case "percent_rank":
		return share(before, len(w.rows)-1)
	case "cume_dist":
		return share(through, len(w.rows))
	case "ntile":
		tile := 0
		for dealt := 0; dealt <= i; tile++ {
			dealt += (len(w.rows) - tile + int(call.N) - 1) / int(call.N)
		}
		return long(tile)
	case "lag":
		return w.shifted(call, i, -call.N), nil
	case "lead":
		return w.shifted(call, i, call.N), nil
	}
	frame := w.frame(call.Frame, i)
	if call.Aggregate != nil {
		return w.aggregate(call, frame)
	}
	values := w.in.Columns[call.Args[0]]
	frame = slices.DeleteFunc(frame, func(row int) bool { return call.IgnoreNulls && values.IsNull(row) })
	n := map[string]int{"first_value": 1, "last_value": len(frame), "nth_value": int(call.N)}[call.Name]
	if n < 1 || n > len(frame) {
		return vector.NullValue(call.Result), nil
	}
	return values.Value(frame[n-1]), nil
}

func (w *plainWindow) shifted(call window.Call, i int, by int64) vector.Value {
	values, step := w.in.Columns[call.Args[0]], min(max(by, -1), 1)
	for j := i; j >= 0 && j < len(w.rows); j += int(step) {
		if j != i && (!call.IgnoreNulls || !values.IsNull(w.rows[j])) {
			by -= step
		}
		if by == 0 {
			return values.Value(w.rows[j])
		}
	}
	switch {
	case len(call.Args) > 1:
		return w.in.Columns[call.Args[1]].Value(w.rows[i])
	case call.Default != nil:
		return *call.Default
	}
	return vector.NullValue(call.Result)
}

func (w *plainWindow) frame(f window.Frame, i int) (rows []int) {
	for j, row := range w.rows {
		peer := w.groups[j] == w.groups[i]
		excluded := f.Exclude == sql.ExcludeCurrentRow && j == i || f.Exclude == sql.ExcludeGroup && peer ||
			f.Exclude == sql.ExcludeTies && peer && j != i
		if !excluded && w.side(f.Unit, f.From, i, j) >= 0 && w.side(f.Unit, f.To, i, j) <= 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// side has the sign of how far row j lies past a bound of row i's frame.
func (w *plainWindow) side(unit sql.FrameUnit, bound window.Bound, i, j int) int {
	sign := int64(1)
	if bound.Kind == sql.Preceding {
		sign = -1
	}
	switch {
	case bound.Kind == sql.UnboundedPreceding:
		return 1
	case bound.Kind == sql.UnboundedFollowing:
		return -1
	case unit == sql.Rows:
		return big.NewInt(int64(j - i)).Cmp(big.NewInt(sign * bound.Offset.Int))
	case unit == sql.Groups || bound.Kind == sql.CurrentRow:
		return big.NewInt(int64(w.groups[j] - w.groups[i])).Cmp(big.NewInt(sign * bound.Offset.Int))
	}
	key, direction := w.keys[0], int64(1)
	own, other := w.in.Columns[key.Column].Value(w.rows[i]), w.in.Columns[key.Column].Value(w.rows[j])
	if key.Desc {
		direction = -1
	}
	var side int
	switch {
	case own.Null || other.Null:
		return w.groups[j] - w.groups[i]
	case own.Type.Class() == vector.IntClass:
		side = new(big.Int).Sub(big.NewInt(other.Int), big.NewInt(own.Int)).Cmp(big.NewInt(direction * sign * bound.Offset.Int))
	case own.Type.Class() == vector.FloatClass:
		side = vector.CompareFloats(other.Float, own.Float+float64(direction*sign)*bound.Offset.Float)
	default:
		offset := vector.DecodeDecimal([]byte(bound.Offset.Text))
		if direction != sign {
			offset = offset.Neg()
		}
		side = vector.DecodeDecimal([]byte(other.Text)).Sub(vector.DecodeDecimal([]byte(own.Text))).Cmp(offset)
	}
	return side * int(direction)
}

func (w *plainWindow) aggregate(call window.Call, frame []int) (vector.Value, error) {
	args, count := vector.NewBatch(call.Aggregate.ArgTypes).Columns, 0
	for _, row := range frame {
		skipped := slices.ContainsFunc(call.Args[:call.Aggregate.Required], func(arg int) bool { return w.in.Columns[arg].IsNull(row) })
		if skipped || call.Filtered && w.in.Columns[call.Args[len(args)]].Value(row).Int == 0 {
			continue
		}
		for i, arg := range args {
			arg.AppendRow(w.in.Columns[call.Args[i]], row)
		}
		count++
	}
	accumulator := call.Aggregate.New()
	if accumulator.Grow(1); count > 0 {
		accumulator.Update(aggregate.Rows{Count: count}, args)
	}
	result, err := accumulator.Finish(context.Background())
	if err != nil {
		return vector.Value{}, err
	}
	return result.Value(0), nil
}
