package plan

import (
	"fmt"
	"slices"
)

// Clone returns a copy of n that shares nothing that a rewrite changes, apart from its inputs.
// It is for the nodes that read columns: no leaf, Union, Gather or Broadcast.
func Clone(n Node) Node {
	switch n := n.(type) {
	case *Filter:
		return new(*n)
	case *Limit:
		return new(*n)
	case *Project:
		return &Project{Input: n.Input, Exprs: slices.Clone(n.Exprs)}
	case *Sort:
		c := *n
		c.Keys = slices.Clone(n.Keys)
		return &c
	case *Unnest:
		c := *n
		c.Lists = slices.Clone(n.Lists)
		return &c
	case *Aggregate:
		c := *n
		c.Keys, c.Calls = slices.Clone(n.Keys), slices.Clone(n.Calls)
		for i := range c.Calls {
			c.Calls[i].Args = slices.Clone(c.Calls[i].Args)
		}
		return &c
	case *Window:
		c := *n
		c.PartitionBy, c.OrderBy, c.Calls = slices.Clone(n.PartitionBy), slices.Clone(n.OrderBy), slices.Clone(n.Calls)
		for i := range c.Calls {
			c.Calls[i].Args = slices.Clone(c.Calls[i].Args)
		}
		return &c
	case *Join:
		c := *n
		if c.Keys = slices.Clone(n.Keys); n.Nearest != nil {
			c.Nearest = new(*n.Nearest)
		}
		return &c
	}
	panic(fmt.Sprintf("cannot copy a %T", n))
}
