package aggregate

import (
	"bytes"
	"context"
	"errors"

	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

var _ = register(Function{
	Name: "arrayAgg", Family: Collections, Params: []Param{single}, Ordered: true, Elements: true,
	Constants: []Constant{{"type", vector.String, true}, {"distinct", vector.Bool, true}},
	Doc:       "The values as an array, which holds no nulls. Pinot's form names their type, and may ask for each value once.",
	Example:   Example{"array_agg(qty ORDER BY id DESC)", "[7,2,2,1]"},
	refine: func(s *Spec) error {
		if len(s.Constants) > 1 && s.Constants[1].Int != 0 && !s.Distinct {
			if s.Distinct = true; len(s.Order) > 0 {
				return errors.New("to order distinct values, write arrayAgg(DISTINCT x ORDER BY x)")
			}
		}
		return castToNamed(s)
	},
	resolve: func(s Spec) (Call, error) { return shape{result: vector.ListOf(s.Args[0])}.resolve(s) },
})

// longestSeparator bounds how much larger than its state a result can be.
const longestSeparator = 1024

var _ = register(Function{
	Name: "listAgg", Aliases: []string{"stringAgg", "groupConcat"}, Family: Collections, Params: []Param{text}, Ordered: true, Elements: true,
	Constants: []Constant{{"separator", vector.String, true}},
	Doc:       "The values as text, joined by the separator or by commas.",
	Example:   Example{"listagg(DISTINCT customer, ' & ') WITHIN GROUP (ORDER BY customer)", `"Ann & Bob"`},
	resolve: func(s Spec) (Call, error) {
		separator := ","
		if len(s.Constants) > 0 {
			separator = s.Constants[0].Text
		}
		if len(separator) > longestSeparator {
			return Call{}, blame(1, "a separator has at most %d bytes", longestSeparator)
		}
		return shape{result: vector.String, separator: separator}.resolve(s)
	},
})

var (
	jsonArray  = shape{result: vector.JSON, opening: "[", separator: ",", closing: "]", write: writeElement}
	jsonObject = shape{result: vector.JSON, opening: "{", separator: ",", closing: "}", write: writeMember, sorted: true}
)

var _ = register(Function{
	Name: "jsonAgg", Aliases: []string{"jsonbAgg", "jsonGroupArray"}, Family: Collections, Params: []Param{jsonValue.orNull()}, Ordered: true,
	resolve: jsonArray.resolve,
	Doc:     "The values as a JSON array, nulls too unless it is DISTINCT. Values of the type JSON nest.",
	Example: Example{"json_agg(coupon ORDER BY id)", `["X",null,null,"Y"]`},
})

var _ = register(Function{
	Name: "jsonArrayAgg", Family: Collections, Params: []Param{jsonValue}, Ordered: true, resolve: jsonArray.resolve,
	Doc:     "The same without nulls.",
	Example: Example{"json_arrayagg(tags ORDER BY id)", `[["new","gift"],["gift"]]`},
})

var _ = register(Function{
	Name: "jsonObjectAgg", Aliases: []string{"jsonbObjectAgg", "jsonGroupObject"}, Family: Collections, Ordered: true,
	Params: []Param{text.named("key"), jsonValue.named("value").orNull()}, resolve: jsonObject.resolve,
	Doc:     "A JSON object with a member for each row that has a key, sorted unless an order is given. A key that repeats is written each time.",
	Example: Example{"json_objectagg(coupon, qty)", `{"X":1,"Y":7}`},
})

var _ = register(Function{
	Name: "jsonObjectAggAbsentOnNull", Family: Collections, Ordered: true,
	Params: []Param{text.named("key"), jsonValue.named("value")}, resolve: jsonObject.resolve,
	Doc:     "The same without null values, as `JSON_OBJECTAGG(key VALUE value ABSENT ON NULL)`.",
	Example: Example{"jsonObjectAggAbsentOnNull(id, coupon)", `{"1":"X","4":"Y"}`},
})

func writeElement(dst []byte, args []*vector.Vector, i int) []byte {
	return function.AppendJSON(dst, args[0], i)
}

func writeMember(dst []byte, args []*vector.Vector, i int) []byte {
	return writeElement(append(vector.AppendJSONString(dst, args[0].Text(i)), ':'), args[1:], i)
}

// A shape says what becomes of a group's items: a list, or else one text.
type shape struct {
	result                      vector.Type
	opening, separator, closing string
	// write, if set, makes the text of a row's item. Otherwise the item is the argument.
	write func(dst []byte, args []*vector.Vector, row int) []byte
	// sorted orders by the items where there is no ORDER BY. They always settle its ties.
	sorted bool
}

func (sh shape) resolve(s Spec) (Call, error) {
	sh.sorted = sh.sorted || s.Distinct || len(s.Order) > 0
	columns, call := []vector.Type{vector.String}, Call{Result: sh.result, Copies: true}
	if sh.write == nil {
		columns[0] = s.Args[0]
	}
	if len(s.Order) > 0 {
		columns = append(columns, vector.Bytes)
	}
	for _, t := range columns {
		call.StateTypes = append(call.StateTypes, vector.ListOf(t))
	}
	call.New = func() Accumulator {
		return &collection{bag: newBag(columns...), shape: sh, keys: keyWriter{order: s.Order}}
	}
	return call, nil
}

// A collection keeps each row's item and, if there is an order, its sort key.
type collection struct {
	bag
	shape
	keys    keyWriter
	written vector.Vector
}

func (c *collection) Update(rows Rows, args []*vector.Vector) {
	columns := [2]*vector.Vector{args[0]}
	if c.write != nil {
		c.written.Reset(vector.String)
		for i := range rows.Count {
			c.written.Data = c.write(c.written.Data, args, i)
			c.written.EndText()
		}
		columns[0] = &c.written
	}
	if keys := len(c.keys.order); keys > 0 {
		columns[1] = c.keys.write(rows.Count, args[len(args)-keys:])
	}
	c.add(rows, columns[:])
}

func (c *collection) Finish(ctx context.Context) (*vector.Vector, error) {
	lists, pace, out := c.lists(), pacer{ctx: ctx}, vector.New(c.result)
	items, offsets, places := lists[0].Elems, lists[0].Offsets, sequence(c.len())
	compare := func(a, b int) int {
		if len(lists) > 1 {
			if order := bytes.Compare(lists[1].Elems.Bytes(a), lists[1].Elems.Bytes(b)); order != 0 {
				return order
			}
		}
		return vector.Compare(items, a, items, b)
	}
	for g := range c.groups {
		members := places[offsets[g]:offsets[g+1]]
		if c.sorted {
			pace.sort(members, compare)
		}
		if !pace.spend(len(members)) {
			return nil, pace.stopped
		}
		c.appendResult(out, items, members)
	}
	return out, nil
}

func (sh *shape) appendResult(out, items *vector.Vector, members []uint32) {
	switch {
	case len(members) == 0:
		out.AppendNull()
	case sh.result.IsList():
		out.Elems.AppendRows(items, members)
		out.EndList()
	default:
		before := sh.opening
		for _, member := range members {
			out.Data, before = append(append(out.Data, before...), items.Bytes(int(member))...), sh.separator
		}
		out.AppendText(sh.closing)
	}
}

// Size counts the separators too, so that they are paid for before Finish writes them.
func (c *collection) Size() int {
	return c.bag.Size() + c.len()*len(c.separator) + held(&c.written) + held(&c.keys.keys)
}
