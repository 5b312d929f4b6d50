package plan

import "github.com/gamay-db/gamay/internal/vector"

// Statistics describe a table's rows well enough to choose among plans. They never change once made.
type Statistics struct {
	Rows    int64
	Columns map[string]ColumnStatistics // by name; any may be missing
}

// ColumnStatistics describe one column.
type ColumnStatistics struct {
	// Min and Max enclose the values of a column of numbers, if Bounded is true.
	Min, Max vector.Value
	Bounded  bool
	// Distinct is about how many values there are, or 0 if that is unknown.
	Distinct float64
	// Sample, unless nil, has the values of a few rows: the same rows for all of a table's columns.
	Sample *vector.Vector
}

// statisticsOf returns those of a scan's table, or nil.
func (o *optimizer) statisticsOf(n *Scan) *Statistics {
	s, asked := o.tables[n.Table.Name]
	if !asked && o.statistics != nil {
		if o.tables == nil {
			o.tables = map[string]*Statistics{}
		}
		s = o.statistics(n.Table.Name)
		o.tables[n.Table.Name] = s
	}
	return s
}

// columnStatistics returns those of the stored column that a column is like, or none.
func (o *optimizer) columnStatistics(id int) ColumnStatistics {
	if id >= 0 && o.columns[id].like >= 0 {
		c := o.columns[o.columns[id].like]
		if s := o.statisticsOf(c.scan); s != nil {
			return s.Columns[c.stored.Name]
		}
	}
	return ColumnStatistics{}
}
