package debezium

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/infer"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

// telling has, for each member that says what a message is, values that do and values that do not.
var telling = map[string][]string{
	"op":               {`"r"`, `"c"`, `"u"`, `"d"`, `"t"`, `"m"`, `"x"`, `"\u0063"`, `1`},
	"before":           {`{"id":1}`, `null`, `1`},
	"after":            {`{"id":2}`, `null`, `1`},
	"source":           {`{"connector":"postgresql"}`, `{"connector":1}`, `{}`, `"web"`},
	"ts_ms":            {`1`},
	"ts_ns":            {`1`},
	"transaction":      {`null`},
	"__op":             {`"c"`, `"d"`},
	"__deleted":        {`"true"`, `false`},
	"status":           {`"BEGIN"`, `"END"`, `"\u0045ND"`, `"PAID"`},
	"event_count":      {`null`},
	"data_collections": {`[]`},
	"databaseName":     {`"shop"`},
	"ddl":              {`"DROP TABLE t"`},
	"tableChanges":     {`[]`},
	"other":            {`1`},
}

func randomMessage(r *rand.Rand) []byte {
	families := []string{
		"op before after source", "op before after source ts_ms ts_ns transaction other", "ts_ms __op __deleted",
		"status event_count data_collections __op", "databaseName ddl tableChanges source op",
	}
	var members []string
	for name := range strings.FieldsSeq(families[r.IntN(len(families))]) {
		if values := telling[name]; r.IntN(3) > 0 {
			members = append(members, fmt.Sprintf("%q:%s", name, values[r.IntN(len(values))]))
		}
	}
	wrappers := []string{`%s`, `%s`, `{"payload":%s}`, `{"schema":null,"payload":%s}`, `{"schema":1,"payload":%s}`, `{"schema":{},"payload":%s,"other":1}`}
	return fmt.Appendf(nil, wrappers[r.IntN(len(wrappers))], "{"+strings.Join(members, ",")+"}")
}

// Package infer is the reader's plain twin. Where they disagreed, a table would get columns that its rows never fill.
func TestInferFindsTheRowWhereTheReaderDoes(t *testing.T) {
	r, reader := rand.New(rand.NewPCG(1, 2)), NewLayout(jsonpath.NewTrie()).NewReader(8)
	for range 10_000 {
		message := randomMessage(r)
		described, err := infer.Describe(message)
		if err != nil {
			t.Fatalf("%s: %v", message, err)
		}
		refused := reader.Read(message) // only an envelope can be
		isEnvelope, hasRow := reader.Shape&Envelope != 0, reader.Kind != Heartbeat && reader.Kind != Notice
		switch row := reader.Value(reader.Row()); {
		case isEnvelope != (described.Nested || described.Kind == infer.Logical):
			t.Fatalf("%s: the reader gives the shape %d, and infer %+v", message, reader.Shape, described)
		case refused != nil:
		case hasRow != (described.Kind == infer.Row):
			t.Fatalf("%s: the reader gives the kind %d, and infer %d", message, reader.Kind, described.Kind)
		case hasRow && !jsonpath.IsNull(row) && string(row) != string(described.Row):
			t.Fatalf("%s: the reader finds the row %s, and infer %s", message, row, described.Row)
		}
	}
}
