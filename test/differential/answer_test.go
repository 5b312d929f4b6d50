package differential

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// A record is a row of an answer: its floating-point numbers, and all else as text in one spelling.
type record struct {
	exact  string // with ~ for each number
	floats []float64
}

func (r record) String() string {
	text := r.exact
	for _, x := range r.floats {
		text = strings.Replace(text, "~", strconv.FormatFloat(x, 'g', -1, 64)+"f", 1)
	}
	return text
}

func (r *record) addFloat(x float64) {
	r.exact, r.floats = r.exact+"~ ", append(r.floats, x)
}

func (r *record) add(text string) { r.exact += text + " " }

func trimDecimal(text string) string {
	if !strings.Contains(text, ".") {
		return text
	}
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}

func (r *record) addFromGamay(dataType string, raw json.RawMessage) error {
	if string(raw) == "null" {
		r.add("NULL")
		return nil
	}
	if element, isList := strings.CutSuffix(dataType, "_ARRAY"); isList {
		var list []json.RawMessage
		err := json.Unmarshal(raw, &list)
		r.add("[")
		for _, item := range list {
			err = cmp.Or(err, r.addFromGamay(element, item))
		}
		r.add("]")
		return err
	}
	text := string(raw)
	if raw[0] == '"' {
		if err := json.Unmarshal(raw, &text); err != nil {
			return err
		}
	}
	switch dataType {
	case "FLOAT", "DOUBLE":
		x, err := strconv.ParseFloat(text, 64)
		r.addFloat(x)
		return err
	case "BIG_DECIMAL", "TIMESTAMP":
		r.add(trimDecimal(text))
	case "STRING":
		r.add("'" + text + "'")
	case "BYTES", "UUID":
		r.add("x" + strings.ReplaceAll(text, "-", ""))
	default:
		r.add(text)
	}
	return nil
}

func (r *record) addFromDuckDB(value any) {
	switch v := value.(type) {
	case nil:
		r.add("NULL")
	case float32:
		r.addFloat(float64(v))
	case float64:
		r.addFloat(v)
	case duckdb.Decimal:
		scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(v.Scale)), nil)
		r.add(trimDecimal(new(big.Rat).SetFrac(v.Value, scale).FloatString(int(v.Scale))))
	case time.Time:
		r.add(v.UTC().Format(timeLayout))
	case string:
		r.add("'" + v + "'")
	case []byte:
		r.add("x" + hex.EncodeToString(v))
	case []any:
		r.add("[")
		for _, item := range v {
			r.addFromDuckDB(item)
		}
		r.add("]")
	default:
		r.add(fmt.Sprint(v))
	}
}

const tolerance = 1e-9

func near(x, y float64) bool {
	return math.Abs(x-y) <= tolerance*max(1, min(math.Abs(x), math.Abs(y)))
}

func compareRecords(a, b record) int {
	if order := strings.Compare(a.exact, b.exact); order != 0 {
		return order
	}
	return slices.CompareFunc(a.floats, b.floats, func(x, y float64) int {
		if near(x, y) {
			return 0
		}
		return cmp.Compare(x, y)
	})
}

func compareExactly(a, b record) int {
	return cmp.Or(strings.Compare(a.exact, b.exact), slices.Compare(a.floats, b.floats))
}

// difference describes the first place where two answers differ, or is empty. Unless their order counts, it sorts them.
func difference(got, want []record, ordered bool) (found string) {
	if ordered {
		return firstDifference(got, want)
	}
	// Either order may pair the wrong rows: the exact one where rounding differs, the tolerant one where numbers
	// lie closer together than the tolerance. Any pairing that agrees shows that the answers do.
	for _, compare := range []func(a, b record) int{compareExactly, compareRecords} {
		slices.SortFunc(got, compare)
		slices.SortFunc(want, compare)
		if found = firstDifference(got, want); found == "" {
			break
		}
	}
	return found
}

func TestRowsArePairedThoughTheirNumbersLieClose(t *testing.T) {
	answer := func(offsets ...float64) (rows []record) {
		for _, offset := range offsets {
			rows = append(rows, record{exact: "~ ", floats: []float64{2e9 + offset}})
		}
		return rows
	}
	if found := difference(answer(3, 1.5, 0), answer(0, 1.5, 3), false); found != "" {
		t.Errorf("the same rows differ %s", found)
	}
	if difference(answer(0, 1.5, 9), answer(0, 1.5, 3), false) == "" {
		t.Error("different rows agree")
	}
}

func firstDifference(got, want []record) string {
	at := 0
	for at < min(len(got), len(want)) && compareRecords(got[at], want[at]) == 0 {
		at++
	}
	if at == len(got) && at == len(want) {
		return ""
	}
	return fmt.Sprintf("from row %d,\n  Gamay has  %v of %d rows\n  DuckDB has %v of %d rows",
		at+1, got[at:min(at+4, len(got))], len(got), want[at:min(at+4, len(want))], len(want))
}
