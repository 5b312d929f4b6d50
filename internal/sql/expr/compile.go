package expr

import (
	"fmt"

	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// A node computes one expression.
//
// skip, unless empty, marks rows that the caller will not read: their results are unspecified, and they never fault.
// Faults come in any order and may repeat a row; their rows are null in the result.
type node interface {
	eval(in *vector.Batch, skip []bool) (*vector.Vector, []Fault)
}

// A register is scratch memory. Nodes whose results are never needed at the same time share one,
// so that 20,000 conditions joined by OR take the memory of two, and stay in the processor's cache.
type register struct {
	out     vector.Vector
	room    function.Room // of out
	flat    decoded       // out, or a column, decoded for the node above
	input   decoded       // a column, decoded for the nodes below
	staging vector.Vector
	marks   [2][]bool
	rows    [2][]uint32
	faults  []Fault
}

// mostMemos bounds how many results on dictionaries one evaluator keeps.
const mostMemos = 64

type compiler struct {
	gauge     *gauge
	registers []*register
	inputs    map[Expr]int // see soleInput
	memos     int
	oneColumn bool // compiling for a batch that holds only the column being read
	filter    Expr // the condition whose caller treats null as false
}

func compile(e Expr, asFilter bool, g *gauge) node {
	c := &compiler{gauge: g, inputs: map[Expr]int{}}
	if asFilter {
		c.filter = e
	}
	return c.node(e, 0)
}

func (c *compiler) register(slot int) *register {
	for len(c.registers) <= slot {
		room := function.Room{Meter: c.gauge}
		c.registers = append(c.registers, &register{room: room, flat: decoded{room: room}, input: decoded{room: room}})
		c.gauge.registers++
	}
	return c.registers[slot]
}

// node compiles e to leave its result in the given register, using only later ones besides.
func (c *compiler) node(e Expr, slot int) node {
	r := c.register(slot)
	switch e := e.(type) {
	case *Ref:
		if c.oneColumn {
			return columnNode(0)
		}
		return columnNode(e.Index)
	case *Const:
		return &constNode{register: r, value: c.constant(e)}
	case *failure:
		return &failureNode{r, e}
	}
	if column := c.soleInput(e); column >= 0 && !c.oneColumn && c.memos < mostMemos {
		c.memos++
		return &dictionaryNode{register: r, column: column, kept: function.Room{Meter: c.gauge}, inner: c.onOneColumn(e, slot)}
	}
	switch e := e.(type) {
	case *Compare:
		return c.call(e, slot, compareKernel(e.Op, e.Left.Type().Class()), false)
	case *In:
		return c.call(e, slot, inKernel(e), false)
	case *IsNull:
		return c.call(e, slot, isNullKernel(e.Not), true)
	case *Not:
		return c.call(e, slot, notKernel, false)
	case *Call:
		return c.function(e, slot)
	case *And:
		return &logicNode{register: r, args: c.inTurn(e.Args, slot), nullDecides: c.filter == Expr(e)}
	case *Or:
		return &logicNode{register: r, args: c.inTurn(e.Args, slot), decisive: 1}
	case *Case:
		return c.caseNode(e, slot)
	case *drawn:
		return c.drawnNode(e, slot)
	case *lenient:
		return &lenientNode{r, c.column(e.test, slot+1)}
	case *anyElement:
		list := c.operand(e.list, slot+1)
		return &elementsNode{register: r, list: list, test: operand{node: c.onOneColumn(e.test, slot+2), flat: &r.flat}}
	}
	panic(fmt.Sprintf("cannot evaluate a %T", e))
}

func (c *compiler) onOneColumn(e Expr, slot int) node {
	outer := c.oneColumn
	c.oneColumn = true
	n := c.node(e, slot)
	c.oneColumn = outer
	return n
}

const (
	noInput    = -1
	manyInputs = -2
)

// soleInput returns the one column on which e depends, or noInput or manyInputs.
func (c *compiler) soleInput(e Expr) int {
	switch e := e.(type) {
	case *Ref:
		return e.Index
	case *Const:
		return noInput
	case *Call:
		if e.form.Volatile {
			return manyInputs
		}
	case *drawn:
		if IsVolatile(e.body) {
			return manyInputs
		}
	}
	sole, known := c.inputs[e]
	if known {
		return sole
	}
	sole = noInput
	for _, operand := range operands(e) {
		if input := c.soleInput(operand); sole == noInput {
			sole = input
		} else if input != noInput && input != sole {
			sole = manyInputs
		}
	}
	c.inputs[e] = sole
	return sole
}

// An operand gives a node's result flat, and a constant as a single value.
type operand struct {
	node     node
	flat     *decoded
	constant *vector.Vector
}

func (c *compiler) operand(e Expr, slot int) operand {
	if constant, ok := e.(*Const); ok {
		return operand{constant: c.constant(constant)}
	}
	return c.column(e, slot)
}

func (c *compiler) constant(e *Const) *vector.Vector {
	c.gauge.constants += valueBytes(e.Value)
	return vector.Of(e.Type(), e.Value)
}

// column is operand for a consumer that wants a value in every row, even of a constant.
func (c *compiler) column(e Expr, slot int) operand {
	return operand{node: c.node(e, slot), flat: &c.register(slot).flat}
}

// inTurn compiles operands of which each is used up before the next is computed.
func (c *compiler) inTurn(list []Expr, slot int) []operand {
	args := make([]operand, len(list))
	for i, e := range list {
		args[i] = c.column(e, slot+1)
	}
	return args
}

func (o operand) eval(in *vector.Batch, skip []bool) (function.Operand, []Fault) {
	if o.constant != nil {
		return function.Operand{Vector: o.constant}, nil
	}
	v, faults := o.node.eval(in, skip)
	return function.Column(o.flat.of(v)), faults
}
