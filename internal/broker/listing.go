package broker

import (
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Column is the name and type of one column of an answer.
type Column struct {
	Name string
	Type vector.Type
}

// A listing is an answer that the broker writes itself.
type listing struct{ *query.Result }

func newListing(columns ...Column) listing {
	result := &query.Result{}
	for _, column := range columns {
		result.Names, result.Types = append(result.Names, column.Name), append(result.Types, column.Type)
	}
	result.Batches = []*vector.Batch{vector.NewBatch(result.Types)}
	return listing{result}
}

func (l listing) add(row ...vector.Value) {
	batch := l.Batches[0]
	for i, value := range row {
		batch.Columns[i].AppendValue(value)
	}
	batch.Rows++
	l.Rows++
}

// first returns the answer up to a LIMIT, which is negative for none.
func (l listing) first(limit int64) *query.Result {
	if limit >= 0 && limit < l.Rows {
		l.Batches[0], l.Rows = l.Batches[0].Slice(0, int(limit)), limit
	}
	return l.Result
}

func textValue(text string) vector.Value { return vector.Value{Type: vector.String, Text: text} }

func intValue(n int) vector.Value { return vector.Value{Type: vector.Int, Int: int64(n)} }
