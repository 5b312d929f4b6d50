package web

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/schema"
)

// A modelRow has values that are nil, bool, int64, float64, string, lists of those, or a JSON document as a map.
type modelRow map[string]any

// A modelColumn makes values for the nth change. Few are common and many are rare, so that indexes pay.
type modelColumn struct {
	name, dataType string
	value          func(r *rand.Rand, n int) any
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func skewed(r *rand.Rand) int64 { return r.Int64N(1 + r.Int64N(1<<r.IntN(14))) }

func listOf(element func(*rand.Rand) any) func(*rand.Rand, int) any {
	return func(r *rand.Rand, _ int) any {
		list := make([]any, r.IntN(4))
		for i := range list {
			list[i] = element(r)
		}
		return list
	}
}

var oddStrings = []string{"", " ", "null", "it's", `"\"`, "naïve", "日本語", "🙂", "a\x00b", "%_", "two\nlines", "K1", strings.Repeat("long ", 200)}

// Fractions are quarters, so that sums do not depend on their order.
var wideColumns = []modelColumn{
	{"rising", "LONG", func(_ *rand.Rand, n int) any { return int64(n / 3 * 5) }},
	{"customer", "INT", func(r *rand.Rand, _ int) any { return skewed(r)*7 - 20 }},
	{"huge", "LONG", func(r *rand.Rand, _ int) any {
		return oneOf(r, r.Int64(), -r.Int64(), skewed(r), math.MinInt64, math.MaxInt64)
	}},
	{"price", "DOUBLE", func(r *rand.Rand, _ int) any {
		if r.IntN(400) == 0 {
			return oneOf(r, math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1))
		}
		return float64(skewed(r)-4) / 4
	}},
	{"ratio", "FLOAT", func(r *rand.Rand, _ int) any { return float64(r.IntN(40)) / 4 }},
	{"exact", "BIG_DECIMAL", func(r *rand.Rand, _ int) any { return float64(skewed(r)-40) / 4 }},
	{"paid", "BOOLEAN", func(r *rand.Rand, _ int) any { return r.IntN(4) > 0 }},
	{"placed", "TIMESTAMP", func(r *rand.Rand, n int) any { return 1_700_000_000_000 + int64(n)*60_000 + r.Int64N(3_600_000) }},
	{"kind", "STRING", func(r *rand.Rand, _ int) any {
		if r.IntN(20) == 0 {
			return oneOf(r, oddStrings...)
		}
		return fmt.Sprint("k", skewed(r)%300)
	}},
	{"note", "STRING", func(r *rand.Rand, _ int) any {
		return fmt.Sprint("note ", r.IntN(3), " of the long kind ", r.IntN(50_000))
	}},
	{"digest", "BYTES", func(r *rand.Rand, _ int) any { return fmt.Sprintf("%x", fmt.Sprint(skewed(r))[1:]) }},
	{"token", "UUID", func(r *rand.Rand, _ int) any {
		return fmt.Sprintf("%08x-0000-4000-8000-%012x", r.IntN(3000)*1_000_003, r.IntN(2))
	}},
	{"tags", "STRING[]", listOf(func(r *rand.Rand) any { return fmt.Sprint("t", skewed(r)%200) })},
	{"sizes", "INT[]", listOf(func(r *rand.Rand) any { return skewed(r) - 2 })},
	{"doc", "JSON", func(r *rand.Rand, _ int) any {
		doc := map[string]any{"n": skewed(r), "mixed": oneOf[any](r, "1", 1, 1.5, nil, true), "items": listOf(func(r *rand.Rand) any {
			return map[string]any{"sku": fmt.Sprint("s", skewed(r)%50), "qty": r.IntN(5)}
		})(r, 0)}
		doc[oneOf(r, "city", "city", "town", fmt.Sprint("rare", r.IntN(30)))] = fmt.Sprint("c", skewed(r)%40)
		return doc
	}},
}

// A modelTable is how a table is defined, apart from its arrangement.
type modelTable struct {
	name, config string
	key          []string
	columns      []modelColumn
	change       func(*modelHistory) []*kgo.Record
}

var (
	idColumn   = modelColumn{"id", "LONG", func(r *rand.Rand, n int) any { return r.Int64N(int64(n) + 1) }}
	nameColumn = modelColumn{"name", "STRING", func(r *rand.Rand, n int) any {
		return oneOf(r, oddStrings[n%len(oddStrings)], fmt.Sprint("n", skewed(r)))
	}}
	smallNumber = func(r *rand.Rand, _ int) any { return skewed(r) }

	// The first three have the column twice, which an arrangement may add late and fill by a reload.
	modelTables = []modelTable{
		{"orders", `"upsertConfig":{"mode":"FULL"}`, []string{"id"}, append([]modelColumn{idColumn}, wideColumns...), (*modelHistory).changeOrder},
		{"events", `"metadata":{}`, nil, append([]modelColumn{idColumn}, wideColumns...), (*modelHistory).appendEvent},
		{"firsts", `"dedupConfig":{}`, []string{"name"}, append([]modelColumn{idColumn, nameColumn}, wideColumns[:9]...), (*modelHistory).offerFirst},
		{"counters", `"upsertConfig":{"mode":"PARTIAL","comparisonColumns":["version"],"deleteRecordColumn":"gone",
			"partialUpsertStrategies":{"hits":"INCREMENT","peak":"MAX","id":"IGNORE","sizes":"APPEND"}}`, []string{"name", "part"}, []modelColumn{
			idColumn, nameColumn, {"part", "INT", func(r *rand.Rand, _ int) any { return r.Int64N(3) }},
			{"version", "LONG", func(r *rand.Rand, n int) any { return int64(n + r.IntN(300)) }},
			{"gone", "BOOLEAN", func(r *rand.Rand, _ int) any { return r.IntN(12) == 0 }},
			{"hits", "LONG", smallNumber}, {"peak", "INT", smallNumber}, wideColumns[8], wideColumns[13],
		}, (*modelHistory).count},
	}
)

// A modelHistory makes one table's messages, and keeps the rows that they lead to.
type modelHistory struct {
	*rand.Rand
	*modelTable
	n, length int
	rows      map[string]modelRow // by key, with the deleted ones of counters
}

// draw returns the JSON of a row as a source has it, and the row as it is stored.
func (h *modelHistory) draw() (sent, stored modelRow) {
	sent, stored = modelRow{}, modelRow{}
	for _, c := range h.columns {
		v := c.value(h.Rand, h.n)
		if !slices.Contains([]string{"id", "name", "part", "version", "gone", "rising"}, c.name) && h.IntN(12) == 0 {
			continue
		}
		sent[c.name], stored[c.name] = v, v
		if x, ok := v.(float64); ok && (math.IsNaN(x) || math.IsInf(x, 0)) {
			sent[c.name] = cellText(x)
			if math.IsNaN(x) {
				delete(stored, c.name)
			}
		}
	}
	return sent, stored
}

func (h *modelHistory) keyOf(row modelRow) string {
	key := modelRow{}
	for _, name := range h.key {
		key[name] = row[name]
	}
	return string(must(json.Marshal(key)))
}

func (h *modelHistory) plain(sent modelRow) []*kgo.Record {
	return []*kgo.Record{{Key: []byte(h.keyOf(sent)), Value: must(json.Marshal(sent))}}
}

func (h *modelHistory) appendEvent() []*kgo.Record {
	sent, stored := h.draw()
	if h.IntN(100) == 0 {
		sent["customer"] = "nobody" // rejected
	} else {
		h.rows[fmt.Sprint(h.n)] = stored
	}
	return []*kgo.Record{{Key: fmt.Append(nil, h.n), Value: must(json.Marshal(sent))}}
}

func (h *modelHistory) offerFirst() []*kgo.Record {
	sent, stored := h.draw()
	if key := h.keyOf(sent); h.rows[key] == nil {
		h.rows[key] = stored
	}
	return h.plain(sent)
}

func (h *modelHistory) count() []*kgo.Record {
	sent, row := h.draw()
	old := h.rows[h.keyOf(sent)]
	if old != nil && row["version"].(int64) < old["version"].(int64) {
		return h.plain(sent)
	}
	if row["gone"] == false && old["gone"] == false {
		for name, was := range old {
			switch is := row[name]; {
			case is == nil || name == "id":
				row[name] = was
			case name == "hits":
				row[name] = was.(int64) + is.(int64)
			case name == "peak":
				row[name] = max(was.(int64), is.(int64))
			case name == "sizes":
				row[name] = slices.Concat(was.([]any), is.([]any))
			}
		}
	}
	h.rows[h.keyOf(sent)] = row
	return h.plain(sent)
}

func (h *modelHistory) event(key, op string, after modelRow, headers ...kgo.RecordHeader) *kgo.Record {
	position := 100 + h.n
	return &kgo.Record{Key: []byte(key), Headers: headers, Value: fmt.Appendf(nil,
		`{"op":%q,"after":%s,"source":{"connector":"postgresql","sequence":"[\"%d\",\"%d\"]","ts_ms":%[3]d}}`, op, must(json.Marshal(after)), position-position%3, position)}
}

// changeOrder sends what Debezium would for a table whose columns note and doc are stored out of line.
func (h *modelHistory) changeOrder() []*kgo.Record {
	sent, row := h.draw()
	row["id"] = h.Int64N(int64(h.length / 2))
	sent["id"] = row["id"]
	key, otherKey := h.keyOf(row), h.keyOf(modelRow{"id": h.Int64N(int64(h.length / 2))})
	remove := func(key string, headers ...kgo.RecordHeader) []*kgo.Record {
		delete(h.rows, key)
		return []*kgo.Record{h.event(key, "d", nil, headers...), {Key: []byte(key), Headers: headers}}
	}
	keepLargeValues := func(of modelRow) {
		for _, name := range []string{"note", "doc"} {
			if sent[name], row[name] = of[name], of[name]; of[name] != nil {
				sent[name] = schema.DefaultPlaceholder
			}
		}
	}
	old, other, dice := h.rows[key], h.rows[otherKey], h.IntN(10)
	switch {
	case h.n == h.length/10 || h.n == h.length/5:
		clear(h.rows)
		return []*kgo.Record{h.event(key, "t", nil)}
	case old == nil && other != nil && dice == 0:
		keepLargeValues(other)
		h.rows[key] = row
		return append(remove(otherKey, kgo.RecordHeader{Key: "__debezium.newkey", Value: []byte(key)}),
			h.event(key, "c", sent, kgo.RecordHeader{Key: "__debezium.oldkey", Value: []byte(otherKey)}))
	case old == nil:
		h.rows[key] = row
		return []*kgo.Record{h.event(key, "c", sent)}
	case dice < 2:
		return remove(key)
	case dice < 6:
		keepLargeValues(old)
	}
	h.rows[key] = row
	return []*kgo.Record{h.event(key, "u", sent)}
}

// A modelStage is some changes of one table, and its rows after them.
type modelStage struct {
	changes [][]*kgo.Record
	rows    []modelRow
}

// stagesOf returns so many changes of a table, in two stages.
func stagesOf(table *modelTable, r *rand.Rand, changes int) (stages [2]modelStage) {
	h := &modelHistory{Rand: r, modelTable: table, length: changes, rows: map[string]modelRow{}}
	for i := range stages {
		for ; h.n < (i+1)*changes/len(stages); h.n++ {
			stages[i].changes = append(stages[i].changes, table.change(h))
		}
		for _, key := range slices.Sorted(maps.Keys(h.rows)) {
			row := maps.Clone(h.rows[key])
			if customer, ok := row["customer"].(int64); ok {
				row["twice"] = 2 * customer
			}
			if row["gone"] != true {
				stages[i].rows = append(stages[i].rows, row)
			}
		}
	}
	return stages
}
