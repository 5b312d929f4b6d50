package plan

import (
	"slices"
)

// prune drops what nothing reads: computed columns, calls of aggregates and windows, columns of unions, and joins
// that only add columns. It counts in o.reads how often each remaining column is read.
func (o *optimizer) prune(root Node, wanted []int) Node {
	o.reads = make([]int, len(o.columns))
	p := pruning{optimizer: o, needed: map[*Shared][]bool{}}
	p.read(wanted)
	root = p.node(root)
	// All of a Shared's readers come before it in this order.
	for _, shared := range slices.Backward(o.shared) {
		if needed, reached := p.needed[shared]; reached {
			p.read(keep(o.results[shared], needed))
			shared.Input = p.node(shared.Input)
		}
	}
	o.shared = slices.DeleteFunc(o.shared, func(shared *Shared) bool { _, reached := p.needed[shared]; return !reached })
	for _, reread := range p.rereads {
		o.defines[reread] = keep(o.defines[reread], p.needed[reread.Of])
	}
	for _, shared := range o.shared {
		o.results[shared] = keep(o.results[shared], p.needed[shared])
	}
	return root
}

type pruning struct {
	*optimizer
	needed  map[*Shared][]bool // the columns that some reader needs
	rereads []*Reread
}

func (p *pruning) read(ids []int) {
	for _, id := range ids {
		p.reads[id]++
	}
}

// node prunes a tree, when the reads of all that is above it have been counted.
func (p *pruning) node(n Node) Node {
	ids := p.defines[n]
	read := make([]bool, len(ids))
	for i, id := range ids {
		read[i] = p.reads[id] > 0
	}
	switch n := n.(type) {
	case *Project:
		if n.Exprs, p.defines[n] = keep(n.Exprs, read), keep(ids, read); len(n.Exprs) == 0 {
			return p.node(n.Input)
		}
	case *Window:
		if n.Calls, p.defines[n] = keep(n.Calls, read), keep(ids, read); len(n.Calls) == 0 {
			return p.node(n.Input)
		}
	case *Aggregate:
		if n.Stage == Partial {
			break // its columns are states, which were made for their readers
		}
		keys := len(n.Keys)
		n.Calls, p.defines[n] = keep(n.Calls, read[keys:]), append(ids[:keys:keys], keep(ids[keys:], read[keys:])...)
		if len(p.defines[n]) == 0 {
			return OneRow()
		}
	case *Union:
		p.defines[n] = keep(ids, read)
		for i, columns := range p.united[n] {
			p.united[n][i] = keep(columns, read)
			p.read(p.united[n][i])
		}
	case *Reread:
		for i, needed := range p.needed[n.Of] {
			read[i] = read[i] || needed
		}
		p.needed[n.Of], p.rereads = read, append(p.rereads, n)
	case *Join:
		if p.onlyAddsUnreadColumns(n) {
			return p.node(n.Left)
		}
	}
	EachRead(n, func(id int) { p.reads[id]++ })
	for _, input := range n.Inputs() {
		*input = p.node(*input)
	}
	return n
}

func (p *pruning) onlyAddsUnreadColumns(n *Join) bool {
	if n.Kind == Mark {
		return p.reads[p.defines[n][0]] == 0
	}
	return n.Kind == Left && !p.stopped() &&
		!slices.ContainsFunc(p.outputs(n.Right).ToArray(), func(id uint32) bool { return p.reads[id] > 0 }) &&
		(n.Nearest != nil || p.matchesOnce(n, n.Right))
}

// keep returns the items that are marked.
func keep[T any](items []T, marks []bool) []T {
	kept := make([]T, 0, len(items))
	for i, item := range items {
		if marks[i] {
			kept = append(kept, item)
		}
	}
	return kept
}
