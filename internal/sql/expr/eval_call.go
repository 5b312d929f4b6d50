package expr

import (
	"errors"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// A callNode computes all its operands and hands them to a kernel.
type callNode struct {
	*register
	args      []operand
	kernel    function.Kernel
	result    vector.Type
	seesNulls bool
	frame     function.Frame

	source *Call // nil for an operator that cannot fail
	// The last cause and its explanation: one cause, such as division by zero, often hits many rows.
	cause, explained error
}

func (c *compiler) call(e Expr, slot int, kernel function.Kernel, seesNulls bool) *callNode {
	n := &callNode{register: c.register(slot), kernel: kernel, result: e.Type(), seesNulls: seesNulls}
	_, isFunction := e.(*Call)
	for i, arg := range operands(e) {
		// The planner builds operators without folding them, and their kernels take no constant but a second
		// operand that is not null.
		if isConst(arg) && (isFunction || i > 0 && !anyIsNull(arg)) {
			n.args = append(n.args, c.operand(arg, slot))
		} else {
			slot++
			n.args = append(n.args, c.column(arg, slot))
		}
	}
	n.frame = function.Frame{Args: make([]function.Operand, len(n.args)), Out: &n.out, Room: &n.room}
	return n
}

func (c *compiler) function(e *Call, slot int) node {
	kernel, err := e.form.NewKernel(arguments(e.Args))
	if err != nil {
		panic("settings that the binder accepted are refused: " + err.Error())
	}
	n := c.call(e, slot, kernel, e.form.SeesNulls)
	n.source = e
	return n
}

func (n *callNode) eval(in *vector.Batch, skip []bool) (*vector.Vector, []Fault) {
	f := &n.frame
	f.Rows, f.Skip, f.Nulls, f.Faults = in.Rows, skip, nil, n.faults[:0]
	for i, arg := range n.args {
		var faults []Fault
		f.Args[i], faults = arg.eval(in, skip)
		f.Faults = append(f.Faults, faults...)
		switch nulls := f.Args[i].Nulls; {
		case n.seesNulls || len(nulls) == 0:
		case f.Nulls == nil:
			f.Nulls = nulls
		default:
			n.marks[0] = startMask(n.marks[0], in.Rows, f.Nulls)
			function.AddMarks(n.marks[0], nulls)
			f.Nulls = n.marks[0]
		}
	}
	inherited := len(f.Faults)
	n.out.Reset(n.result)
	n.kernel(f)
	for i, fault := range f.Faults {
		if i < inherited {
			n.out.SetNull(fault.Row)
		} else {
			f.Faults[i].Err = n.explain(fault.Err)
		}
	}
	n.faults = f.Faults
	return &n.out, n.faults
}

// explain gives a kernel's error the name and place of its call.
func (n *callNode) explain(cause error) error {
	if errors.Is(cause, n.cause) {
		return n.explained
	}
	err := &sql.Error{Code: sql.Runtime, Span: n.source.span, Msg: cause.Error()}
	if !n.source.isCast() {
		err.Msg = n.source.Name + ": " + err.Msg
	}
	if errors.Is(cause, function.ErrTooLarge) {
		err.Code = sql.ResourceLimit
	}
	n.cause, n.explained = cause, err
	return err
}
