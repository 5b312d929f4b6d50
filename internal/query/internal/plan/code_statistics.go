package plan

import (
	"maps"
	"slices"

	"github.com/gamay-db/gamay/internal/sql/wire"
)

// MarshalBinary returns the statistics for another process.
func (s *Statistics) MarshalBinary() ([]byte, error) { return wire.Write(s.code) }

// UnmarshalBinary replaces the statistics by what MarshalBinary returned.
func (s *Statistics) UnmarshalBinary(encoded []byte) error {
	*s = Statistics{Columns: map[string]ColumnStatistics{}}
	return wire.Read(encoded, s.code)
}

func (s *Statistics) code(c *wire.Coder) {
	c.Int64(&s.Rows)
	c.Check(s.Rows >= 0, "a table has a negative number of rows")
	names := slices.Sorted(maps.Keys(s.Columns))
	wire.List(c, &names, func(name *string) {
		c.Text(name)
		column := s.Columns[*name]
		c.Value(&column.Min)
		c.Value(&column.Max)
		c.Bool(&column.Bounded)
		c.Float(&column.Distinct)
		if c.Is(column.Sample != nil) {
			c.Vector(&column.Sample)
		}
		if c.Reading() {
			s.Columns[*name] = column
		}
	})
}
