package query

import (
	"slices"

	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/vector"
)

// MergeStatistics describes a table from the statistics of all its shards. It returns nil if one of those is nil.
func MergeStatistics(shards []*Statistics) *Statistics {
	if len(shards) == 0 || slices.Contains(shards, nil) {
		return nil
	}
	filled := slices.DeleteFunc(slices.Clone(shards), func(s *Statistics) bool { return s.Rows == 0 })
	if len(filled) == 0 {
		return shards[0]
	} else if len(filled) == 1 {
		return filled[0]
	}
	all := &Statistics{Columns: map[string]plan.ColumnStatistics{}}
	for _, s := range filled {
		all.Rows += s.Rows
	}
	for name := range filled[0].Columns {
		if !slices.ContainsFunc(filled, func(s *Statistics) bool { _, has := s.Columns[name]; return !has }) {
			merged := mergeBounds(filled, name)
			merged.Sample = mergeSamples(filled, name, all.Rows)
			merged.Distinct = distinctOf(merged, float64(all.Rows))
			all.Columns[name] = merged
		}
	}
	return all
}

func mergeBounds(shards []*Statistics, name string) plan.ColumnStatistics {
	first := shards[0].Columns[name]
	merged := plan.ColumnStatistics{Min: first.Min, Max: first.Max, Bounded: true}
	for _, s := range shards {
		c := s.Columns[name]
		if !c.Bounded || c.Min.Type != merged.Min.Type {
			return plan.ColumnStatistics{}
		}
		if c.Min.Compare(merged.Min) < 0 {
			merged.Min = c.Min
		}
		if c.Max.Compare(merged.Max) > 0 {
			merged.Max = c.Max
		}
	}
	return merged
}

// mergeSamples gives each shard its share of the sample, and picks the same rows for every column.
func mergeSamples(shards []*Statistics, name string, rows int64) (merged *vector.Vector) {
	for _, s := range shards {
		sample := s.Columns[name].Sample
		if sample == nil || merged != nil && sample.Type != merged.Type {
			return nil
		} else if merged == nil {
			merged = vector.New(sample.Type)
		}
		share := min(sample.Len(), int(sampledRows*s.Rows/rows)+1)
		for i := range share {
			merged.AppendRow(sample, i*sample.Len()/share)
		}
	}
	return merged
}
