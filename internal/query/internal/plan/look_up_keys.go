package plan

import (
	"github.com/gamay-db/gamay/internal/vector"
)

// mostKeys bounds the lookups of one query, each of which takes the key index's lock.
const mostKeys = 4096

// lookUpKeys lets a scan of an upsert table ask the key index, when its predicates list the values of every key column.
func (n *Scan) lookUpKeys() {
	if n.Table.Upsert == nil || n.Deletes || n.Replaced {
		return
	}
	allowed := map[string][]vector.Value{}
	for _, p := range n.Predicates {
		if column, values := allowedValues(p.Condition); values != nil {
			allowed[n.Columns[column].Name] = values
		}
	}
	combinations := 1
	for _, place := range n.Table.Key {
		combinations *= len(allowed[n.Table.Columns[place].Name])
		if combinations == 0 || combinations > mostKeys {
			return
		}
	}
	repeats := 1
	for _, place := range n.Table.Key {
		column := &n.Table.Columns[place]
		keys, values := vector.New(column.Type), allowed[column.Name]
		for i := range combinations {
			keys.AppendValue(values[i/repeats%len(values)])
		}
		n.Keys, repeats = append(n.Keys, keys), repeats*len(values)
	}
}
