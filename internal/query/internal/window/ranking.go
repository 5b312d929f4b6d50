package window

import (
	"context"

	"github.com/gamay-db/gamay/internal/query/internal/order"
	"github.com/gamay-db/gamay/internal/vector"
)

var (
	// RowNumber is row_number.
	RowNumber = register(Function{
		Name: "row_number", Result: vector.Long, onlyCounts: true, newKernel: counting(rowNumber),
		Doc:     "The row's number in its partition, from 1.",
		Example: Example{"row_number()", "1, 2, 3, 4, 5"},
	})
	_ = register(Function{
		Name: "rank", Result: vector.Long, onlyCounts: true, readsPeers: true, newKernel: counting(rank),
		Doc:     "The number of the row's first peer, so ties leave gaps.",
		Example: Example{"rank()", "1, 2, 2, 4, 5"},
	})
	_ = register(Function{
		Name: "dense_rank", Result: vector.Long, onlyCounts: true, readsPeers: true, newKernel: counting(denseRank),
		Doc:     "The number of the row's group of peers, without gaps.",
		Example: Example{"dense_rank()", "1, 2, 2, 3, 4"},
	})
	_ = register(Function{
		Name: "percent_rank", Result: vector.Double, onlyCounts: true, readsPeers: true, newKernel: counting(percentRank),
		Doc:     "(rank - 1) / (rows - 1), and 0 for a partition's only row.",
		Example: Example{"percent_rank()", "0.0, 0.25, 0.25, 0.75, 1.0"},
	})
	_ = register(Function{
		Name: "cume_dist", Result: vector.Double, onlyCounts: true, readsPeers: true, newKernel: counting(cumeDist),
		Doc:     "The share of the partition's rows up to the row's last peer.",
		Example: Example{"cume_dist()", "0.2, 0.6, 0.6, 0.8, 1.0"},
	})
	_ = register(Function{
		Name: "ntile", Constant: "n", Result: vector.Long, onlyCounts: true, newKernel: counting(ntile),
		Doc:     "Which of `n` even parts of the partition holds the row. The first parts take the rows that are left over.",
		Example: Example{"ntile(3)", "1, 1, 2, 2, 3"},
	})
)

// A counter is the kernel of a function that only counts rows.
type counter struct {
	*scope
	fill   func(*counter, *step)
	groups int64 // of peers, so far in the partition
}

func counting(fill func(*counter, *step)) func(*scope) kernel {
	return func(s *scope) kernel { return &counter{scope: s, fill: fill} }
}

func (c *counter) start(context.Context) error { return nil }

func (c *counter) next(_ context.Context, s *step) error {
	c.resizeOut(s.len())
	c.fill(c, s)
	return nil
}

// partitionSize counts the rows of other parts too.
func (c *counter) partitionSize(s *step, i int) int64 {
	return int64(s.partition.to[i]-s.partition.from[i]) + int64(c.rows.Before+c.rows.After)
}

func rowNumber(c *counter, s *step) {
	first := int64(c.rows.Before + s.first + 1)
	for i, from := range s.partition.from {
		c.out.Ints[i] = first + int64(i) - int64(from)
	}
}

func rank(c *counter, s *step) {
	peers, first := s.peers().from, int64(c.rows.Before+1)
	for i, from := range s.partition.from {
		c.out.Ints[i] = first + int64(peers[i]-from)
	}
}

func denseRank(c *counter, s *step) {
	groups, before := c.groups, int64(c.rows.GroupsBefore)
	for i, at := range c.rows.Breaks[s.first:][:s.len()] {
		if at == order.NewPartition {
			groups = before
		}
		groups += int64(min(at, order.NewPeers))
		c.out.Ints[i] = groups
	}
	c.groups = groups
}

func percentRank(c *counter, s *step) {
	for i, from := range s.peers().from {
		c.out.Floats[i] = float64(c.rows.Before+int(from-s.partition.from[i])) / float64(max(c.partitionSize(s, i)-1, 1))
	}
}

func cumeDist(c *counter, s *step) {
	for i, to := range s.peers().to {
		c.out.Floats[i] = float64(c.rows.Before+int(to-s.partition.from[i])) / float64(c.partitionSize(s, i))
	}
}

func ntile(c *counter, s *step) {
	rowNumber(c, s)
	for i, number := range c.out.Ints {
		rows := c.partitionSize(s, i)
		small, largeParts := rows/c.call.N, rows%c.call.N
		if inLarge := largeParts * (small + 1); number <= inLarge {
			c.out.Ints[i] = (number-1)/(small+1) + 1
		} else {
			c.out.Ints[i] = largeParts + (number-1-inLarge)/small + 1
		}
	}
}
