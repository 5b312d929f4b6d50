package window

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// A folder computes an aggregate over frames into its scope's out.
type folder interface {
	// prepare takes the arguments of the counted rows, and reports whether the folder can serve them.
	prepare(ctx context.Context, args []*vector.Vector) (bool, error)
	fold(ctx context.Context, frames []spans) error
}

// An aggregator is the kernel of any aggregate.
type aggregator struct {
	*scope
	frames framer
	// folders has the quickest first. The last serves all arguments.
	folders []folder
	chosen  folder
	// firsts, if set, makes a DISTINCT call a plain one.
	firsts *numbering

	args  []*vector.Vector
	taken []vector.Vector
}

func newAggregator(s *scope) kernel {
	call := *s.call.Aggregate
	a := &aggregator{scope: s, frames: framer{scope: s}, taken: make([]vector.Vector, len(call.ArgTypes))}
	// In a frame that only grows, DISTINCT counts just the first row of the partition that has each value.
	if plain := call.Spec; plain.Distinct && len(plain.Order) == 0 && takesOneScalar(call) && s.call.Frame.onlyGrows() {
		plain.Distinct = false
		if resolved, err := plain.Resolve(); err == nil && resolved.Required == 1 && resolved.ArgTypes[0] == call.ArgTypes[0] {
			call, a.firsts = resolved, &numbering{scope: s}
		}
	}
	if quick := quickFolder(s, call); quick != nil {
		a.folders = append(a.folders, quick)
	}
	a.folders = append(a.folders, newTree(s, call))
	return a
}

func takesOneScalar(call aggregate.Call) bool {
	return len(call.ArgTypes) == 1 && call.Required == 1 && !call.ArgTypes[0].IsList()
}

// quickFolder returns the folder that is made for a call, or nil.
func quickFolder(s *scope, call aggregate.Call) folder {
	name := call.Spec.Name
	if name == "count" && !call.Spec.Distinct {
		return &lengths{s}
	}
	if !takesOneScalar(call) {
		return nil
	}
	switch class := call.ArgTypes[0].Class(); {
	case (name == "count" || name == "distinctCount") && s.call.Frame.Exclude == sql.ExcludeNone:
		return &distinctCounter{numbering: numbering{scope: s}}
	case (name == "min" || name == "max") && class < vector.TextClass:
		return &extremes{scope: s, greatest: name == "max"}
	case call.Spec.Distinct || name != "sum" && name != "avg":
		return nil
	case class == vector.FloatClass:
		return &floatSums{scope: s, average: name == "avg"}
	case class == vector.IntClass || name == "sum":
		return &exactSums{scope: s, average: name == "avg"}
	}
	return nil
}

func (a *aggregator) start(ctx context.Context) error {
	if err := a.count(a.call.Args[:a.call.Aggregate.Required]); err != nil {
		return err
	}
	if a.firsts != nil {
		if err := a.firsts.countOnlyFirsts(ctx); err != nil {
			return err
		}
	}
	if err := a.takeArguments(); err != nil {
		return err
	}
	for _, a.chosen = range a.folders {
		if serves, err := a.chosen.prepare(ctx, a.args); err != nil {
			return err
		} else if serves {
			break
		}
	}
	return a.frames.start()
}

func (a *aggregator) takeArguments() error {
	a.args = a.args[:0]
	if _, needsNone := a.folders[0].(*lengths); needsNone {
		return nil
	}
	size := 0
	for i, column := range a.call.arguments() {
		arg := a.rows.Columns[column]
		if !a.counted.all {
			size += arg.Size()
			if err := a.hold(forArguments, size); err != nil {
				return err
			}
			arg = arg.Take(a.counted.rows, &a.taken[i])
		}
		a.args = append(a.args, arg)
	}
	return nil
}

func (a *aggregator) next(ctx context.Context, s *step) error {
	return a.chosen.fold(ctx, a.frames.next(s))
}

// rowsIn returns the length of frame i.
func rowsIn(frames []spans, i int) (rows uint32) {
	for p := range frames {
		rows += frames[p].to[i] - frames[p].from[i]
	}
	return rows
}

// lengths is count.
type lengths struct{ *scope }

func (*lengths) prepare(context.Context, []*vector.Vector) (bool, error) { return true, nil }

func (l *lengths) fold(_ context.Context, frames []spans) error {
	l.resizeOut(len(frames[0].from))
	for i := range l.out.Ints {
		l.out.Ints[i] = int64(rowsIn(frames, i))
	}
	return nil
}
