package plan_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/query/internal/bind"
	"github.com/gamay-db/gamay/internal/query/internal/plan"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

var update = flag.Bool("update", false, "rewrite the expected output of the scripts")

// A column is name:TYPE:distinct. Its integers run from 1 to distinct. A table with an id has it for its primary key.
var shop = map[string]struct {
	rows    int64
	columns string
}{
	"orders":    {10_000_000, "id:LONG:10000000 customer:LONG:1000000 product:INT:1000 qty:INT:10 amount:DOUBLE:5000 status:STRING:4 huge:LONG:4000000000000000000"},
	"customers": {1_000_000, "id:LONG:1000000 name:STRING:1000000 region:INT:50 code:STRING:1000 score:FLOAT:100"},
	"products":  {1000, "id:INT:1000 title:STRING:1000 price:DOUBLE:500"},
	"regions":   {50, "id:INT:50 name:STRING:50"},
	"visits":    {5_000_000, "customer:LONG:1000000 page:STRING:100 at:LONG:5000000"},
}

func find(ref *sql.TableRef) (bind.Relation, error) {
	var fields []string
	for column := range strings.FieldsSeq(shop[ref.Name].columns) {
		parts := strings.Split(column, ":")
		fields = append(fields, fmt.Sprintf(`{"name":%q,"dataType":%q}`, parts[0], parts[1]))
	}
	key, upsert := "", ""
	if strings.HasPrefix(shop[ref.Name].columns, "id:") {
		key, upsert = `"primaryKeyColumns":["id"],`, `,"upsertConfig":{"mode":"FULL"}`
	}
	def, err := schema.Define(
		fmt.Sprintf(`{"schemaName":%q,"enableColumnBasedNullHandling":true,%s"dimensionFieldSpecs":[%s]}`, ref.Name, key, strings.Join(fields, ",")),
		fmt.Sprintf(`{"tableName":%q,"tableType":"REALTIME"%s}`, ref.Name, upsert))
	return bind.Relation{Realtime: def}, err
}

func statistics(table string) *plan.Statistics {
	s := &plan.Statistics{Rows: shop[table].rows, Columns: map[string]plan.ColumnStatistics{}}
	for column := range strings.FieldsSeq(shop[table].columns) {
		parts := strings.Split(column, ":")
		most, _ := vector.Parse(vector.Long, parts[2])
		s.Columns[parts[0]] = plan.ColumnStatistics{
			Distinct: float64(most.Int), Min: vector.Value{Type: vector.Long, Int: 1}, Max: most, Bounded: parts[1] == "INT" || parts[1] == "LONG",
		}
	}
	return s
}

// TestRewrites runs testdata/*.txt, each for the rewrite that its first line names.
// The one named scatter instead has plans for a cluster, in which orders, customers and visits have several shards.
// Blank lines part the cases. A case is a query, then ---- and its plan before the rewrite, then => and the plan after.
func TestRewrites(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no scripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			cases := strings.Split(strings.TrimSpace(string(text)), "\n\n")
			name := strings.TrimPrefix(cases[0], "rewrite ")
			for i := 1; i < len(cases); i++ {
				query, want, _ := strings.Cut(cases[i], "\n----\n")
				if got := around(t, name, query); *update {
					cases[i] = query + "\n----\n" + got
				} else if got != want {
					t.Errorf("%s\ngot:\n%s\nwant:\n%s", query, got, want)
				}
			}
			if *update {
				if err := os.WriteFile(file, []byte(strings.Join(cases, "\n\n")+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func around(t *testing.T, rewrite, query string) string {
	statement, err := sql.Parse(query, sql.Limits{})
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	bound, err := bind.Bind(statement.Command.(*sql.Query), find, bind.Options{Stopped: t.Context().Err})
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	var root plan.Node = bound.Root
	if bound.Root.Count == plan.Unlimited {
		root = bound.Root.Input
	}
	if rewrite == "scatter" {
		return scattered(t, root)
	}
	plain := plan.Explain(root)
	before, after, err := plan.AroundRewrite(rewrite, root, statistics)
	if err != nil || plan.Explain(root) != plain {
		t.Fatalf("%s: the plain plan was changed, or %v", query, err)
	}
	if plan.Explain(before) == plan.Explain(after) {
		return plan.Explain(before) + "=> the same"
	}
	return plan.Explain(before) + "=>\n" + strings.TrimSpace(plan.Explain(after))
}

func scattered(t *testing.T, root plan.Node) string {
	root, err := plan.Optimize(t.Context(), root, statistics)
	if err != nil {
		t.Fatal(err)
	}
	together := func(tables []string) bool {
		return !slices.ContainsFunc(tables, func(name string) bool { return shop[name].rows >= 1_000_000 })
	}
	root, _ = plan.Scatter(root, plan.Layout{Together: together})
	return strings.TrimSpace(plan.Explain(root))
}
