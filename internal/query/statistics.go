package query

import (
	"math/rand/v2"
	"slices"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

// A sample comes from few blocks, so that taking it reads little of a table that is not in memory.
const (
	sampledBlocks = 8
	sampledRows   = 1024
	// A column has no sample if that would take mostSampleBytes, or decompressing a block of over mostPlainRows texts.
	mostSampleBytes = 256 * sampledRows
	mostPlainRows   = 8 * sampledRows
)

// Statistics describe a table's rows well enough to choose among plans.
type Statistics = plan.Statistics

// Measure describes a snapshot, which it borrows. It reads the bounds of every block, and a small sample of rows.
func Measure(snapshot *table.Snapshot) *Statistics {
	var blocks []*table.BlockView
	for _, segment := range snapshot.Segments {
		for i := range segment.Blocks {
			if segment.Blocks[i].Live > 0 {
				blocks = append(blocks, &segment.Blocks[i])
			}
		}
	}
	s := &Statistics{Rows: snapshot.Rows, Columns: map[string]plan.ColumnStatistics{}}
	picks := pickSample(blocks)
	for i := range snapshot.Definition.Columns {
		if c := &snapshot.Definition.Columns[i]; len(blocks) > 0 && !c.Type.IsList() {
			measured := boundsOf(c, blocks)
			measured.Sample = readSample(c, picks)
			measured.Distinct = distinctOf(measured, float64(snapshot.Rows))
			s.Columns[c.Name] = measured
		}
	}
	return s
}

// A pick is the rows of one block that are in the sample.
type pick struct {
	block *table.BlockView
	rows  []uint32
}

// pickSample takes live rows from evenly spaced blocks, one at random from each equal stretch. The same table always
// gives the same sample, and so the same plans.
func pickSample(blocks []*table.BlockView) []pick {
	picks, live := make([]pick, min(len(blocks), sampledBlocks)), 0
	for i := range picks {
		picks[i].block = blocks[i*(len(blocks)-1)/max(len(picks)-1, 1)]
		live += picks[i].block.Live
	}
	random, stretch := rand.New(rand.NewPCG(1, 1)), (live+sampledRows-1)/sampledRows
	for i := range picks {
		p := &picks[i]
		for first := 0; first < p.block.Rows(); first += stretch {
			if row := first + random.IntN(stretch); row < p.block.Rows() && (p.block.Hidden == nil || !p.block.Hidden.ContainsInt(row)) {
				p.rows = append(p.rows, uint32(row))
			}
		}
	}
	return slices.DeleteFunc(picks, func(p pick) bool { return len(p.rows) == 0 })
}

// readSample returns nil for bulky text, which would have to be decompressed, and for a damaged column, which the
// query that reads it will report.
func readSample(c *schema.Column, picks []pick) *vector.Vector {
	sample := vector.New(c.Type)
	var reader column.Reader
	for _, p := range picks {
		chunk, err := p.block.Column(c)
		if err != nil || c.Type.Class() == vector.TextClass && c.Type != vector.Decimal && chunk.Dictionary() == nil && chunk.Rows() > mostPlainRows {
			return nil
		}
		values, err := reader.Read(chunk, column.Pick(p.rows))
		if err != nil || sample.Size()+values.FlatSize() > mostSampleBytes {
			return nil
		}
		sample.AppendAll(values)
	}
	return sample
}

func boundsOf(c *schema.Column, blocks []*table.BlockView) (s plan.ColumnStatistics) {
	if c.Type.Class() == vector.TextClass {
		return s
	}
	for _, block := range blocks {
		stats := block.Stats(c)
		if stats.Nulls == block.Rows() {
			continue
		}
		if !stats.Bounded { // the block that is still growing keeps no bounds
			stats = measureBlock(c, block)
		}
		switch {
		case !stats.Bounded:
			return plan.ColumnStatistics{}
		case !s.Bounded:
			s.Min, s.Max, s.Bounded = stats.Min, stats.Max, true
		}
		if stats.Min.Compare(s.Min) < 0 {
			s.Min = stats.Min
		}
		if stats.Max.Compare(s.Max) > 0 {
			s.Max = stats.Max
		}
	}
	return s
}

func measureBlock(c *schema.Column, block *table.BlockView) column.Stats {
	chunk, err := block.Column(c)
	if err != nil {
		return column.Stats{}
	}
	var reader column.Reader
	values, err := reader.Read(chunk, column.Run(0, block.Rows()))
	if err != nil {
		return column.Stats{}
	}
	return column.StatsOf(values.Flat(new(vector.Vector)))
}

// distinctOf estimates how many values a column has from how many of its sample's occur once and twice (Chao's
// estimator), and from the room between its bounds.
func distinctOf(s plan.ColumnStatistics, rows float64) float64 {
	most := rows
	if s.Bounded && s.Min.Type.Class() == vector.IntClass {
		most = min(most, float64(s.Max.Int)-float64(s.Min.Int)+1)
	}
	if s.Sample == nil {
		return most
	}
	counts := map[string]int{}
	var text []byte
	for i := range s.Sample.Len() {
		if !s.Sample.IsNull(i) {
			text = s.Sample.Format(text[:0], i)
			counts[string(text)]++
		}
	}
	var once, twice float64
	for _, count := range counts {
		switch count {
		case 1:
			once++
		case 2:
			twice++
		}
	}
	if int(once) == len(counts) {
		return most
	}
	return min(most, float64(len(counts))+once*(once-1)/(2*twice+2))
}
