package plan

import (
	"github.com/gamay-db/gamay/internal/vector"
)

// mostKeys bounds the lookups of one query, each of which takes the key index's lock.
const mostKeys = 4096

// lookUpKeys lets a scan of an upsert table ask the key index, when its predicates list the values of every key column.
func lookUpKeys(n Node) Node {
	scan, ok := n.(*Scan)
	if !ok || scan.Table.Upsert == nil || scan.Deletes || scan.Replaced {
		return n
	}
	allowed := map[string][]vector.Value{}
	for _, p := range scan.Predicates {
		if column, values := allowedValues(p.Condition); values != nil {
			allowed[scan.Columns[column].Name] = values
		}
	}
	combinations := 1
	for _, place := range scan.Table.Key {
		combinations *= len(allowed[scan.Table.Columns[place].Name])
		if combinations == 0 || combinations > mostKeys {
			return n
		}
	}
	repeats := 1
	for _, place := range scan.Table.Key {
		column := &scan.Table.Columns[place]
		keys, values := vector.New(column.Type), allowed[column.Name]
		for i := range combinations {
			keys.AppendValue(values[i/repeats%len(values)])
		}
		scan.Keys, repeats = append(scan.Keys, keys), repeats*len(values)
	}
	return n
}
