//go:build linux

package limits

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

// send returns the status and the body of an answer, as one text.
func (r *rig) send(request string, body []byte, encoding string) string {
	method, path, _ := strings.Cut(request, " ")
	asked, err := http.NewRequestWithContext(r.t.Context(), method, r.URL+path, bytes.NewReader(body))
	must(r.t, err)
	if encoding != "" {
		asked.Header.Set("Content-Encoding", encoding)
	}
	asked.Header.Set("Expect", "100-continue") // or a refusal may be lost with the rest of the body
	response, err := http.DefaultClient.Do(asked)
	must(r.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(r.t, err)
	return fmt.Sprint(response.StatusCode, " ", string(answer))
}

func (r *rig) wantText(what, got string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			r.t.Errorf("%.200s: got %.400s, want %s", what, got, part)
		}
	}
}

// zippedRepeats returns so many mebibytes of a text in gzip, which allows one stream after another.
func zippedRepeats(text string, mebibytes int) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, strings.Repeat(text, 1<<20/len(text))) // a buffer never fails
	_ = w.Close()
	return bytes.Repeat(packed.Bytes(), mebibytes)
}

func TestBodiesOverTheirLimits(t *testing.T) {
	r := start(t, "GAMAY_MAX_PUSH_SIZE=8MiB")
	r.create("t", nil)
	must(t, r.CreateTable(t.Context(), `{"schemaName":"files","dimensionFieldSpecs":[{"name":"id","dataType":"LONG"}]}`, `{"tableName":"files","tableType":"OFFLINE"}`))
	upload := "POST /ingestFromFile?tableNameWithType=files_OFFLINE&batchConfigMapStr="
	plain, packed := bytes.Repeat([]byte(" "), 13<<20), zippedRepeats(" ", 2048)
	for flag, requests := range map[string][]string{
		"--max-push-size": {"POST /ingest/t", upload + url.QueryEscape(`{"inputFormat":"json"}`)},
		"--max-sql-size":  {"POST /query/sql", "POST /query", "POST /sql"},
		"--max-config-size": {
			"POST /schemas", "PUT /schemas/t", "POST /schemas/validate", "POST /tables", "PUT /tables/t", "POST /tables/validate", "POST /tableConfigs",
			"PUT /tableConfigs/t", "POST /tableConfigs/validate",
		},
	} {
		for _, request := range requests {
			r.wantText(request, r.send(request, plain, ""), flag)
			r.wantText(request+" in gzip", r.send(request, packed, "gzip"), flag)
		}
	}
	r.wantText("a JSON file in gzip", r.send(upload+url.QueryEscape(`{"inputFormat":"json"}`), packed, ""), "413", "--max-push-size")
	r.wantText("a CSV file in gzip", r.send(upload+url.QueryEscape(`{"inputFormat":"csv"}`), zippedRepeats("id\n", 2048), ""), "413", "--max-push-size")
	r.wantText("a deep config", r.send("POST /schemas", bytes.Repeat([]byte("["), 4<<20), ""), "400", "depth")
	r.wantText("a long URL", r.send("GET /query/sql?sql="+strings.Repeat("x", 100<<10), nil, ""), "431")
}

func TestMessagesOverTheirLimits(t *testing.T) {
	limit := sized(4, 64) << 20
	r, kafka := start(t, fmt.Sprint("GAMAY_MAX_MESSAGE_SIZE=", limit)), startKafka(t)
	message := func(id, size int) []byte {
		return fmt.Appendf(nil, `{"id":%d,"note":"%s"}`, id, strings.Repeat("x", size-len(`{"id":1,"note":""}`)))
	}
	messages := [][]byte{
		message(1, 99), message(2, sized(24, 800)<<20), message(3, limit),
		fmt.Appendf(nil, `{"id":4,"note":%s%s}`, strings.Repeat("[", 1e6), strings.Repeat("]", 1e6)), message(5, 99),
	}
	check := func(table string) {
		r.want("SELECT count(*), max(length(note)) FROM "+table, 3, limit-18)
		r.wantText(table, r.send("GET /tables/"+table+"/rejected", nil, ""), `"total":2`, "--max-message-size", "--max-json-nesting")
	}
	r.create("pushed", nil, "note:STRING")
	r.wantText("a push", r.send("POST /ingest/pushed", bytes.Join(messages, []byte("\n")), ""), `"accepted":3,"rejected":2`)
	check("pushed")
	r.wantText("an array", r.send("POST /ingest/pushed", append([]byte("["), message(6, limit+4<<20)...), ""), "400", "--max-message-size")

	// One batch, which is small in Kafka.
	kafka.create("streamed", 1)
	producer := kafka.producer(kgo.ProducerBatchMaxBytes(1<<30-1<<20), kgo.BrokerMaxWriteBytes(1<<30), kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerLinger(time.Minute))
	for _, value := range messages {
		producer.Produce(t.Context(), &kgo.Record{Topic: "streamed", Value: value}, nil)
	}
	must(t, producer.Flush(t.Context()))
	r.create("streamed", kafka, "note:STRING")
	check("streamed")
}

// insist sends a query again for as long as the server is too busy for it.
func (r *rig) insist(sql string) error {
	for {
		if _, err := r.Query(r.t.Context(), sql); err == nil || !strings.Contains(err.Error(), "send it again") {
			return err
		}
	}
}

func TestQueriesOverTheirLimits(t *testing.T) {
	r := start(t)
	r.create("t", nil, "s:STRING", "few:STRING")
	var rows []byte
	for id := range 5000 {
		rows = fmt.Appendf(rows, `{"id":%d,"s":"%s","few":"%s"}`+"\n", id, noise(id, 100), noise(id%3, 100))
	}
	must(t, r.push(t.Context(), "t", rows))
	_, err := r.Post(t.Context(), "/tables/t/forceCommit", nil)
	must(t, err)
	many := func(n int, text string) string { return strings.Repeat(text, n) }
	deep := sized(10_000, 1_000_000)
	const memory, nesting = "--query-memory", "--max-sql-nesting"
	cases := map[string]string{
		"SELECT '" + many(5<<20, "x") + "'":                                   "--max-sql-size",
		"SELECT " + many(deep, "(") + "1" + many(deep, ")"):                   nesting,
		"SELECT id" + many(deep, "+id") + " FROM t":                           nesting,
		"SELECT " + many(deep, "NOT ") + "true":                               nesting,
		"SELECT 1 FROM " + many(deep/10, "(SELECT 1 FROM ") + "t":             nesting,
		"SELECT 1 FROM t" + many(deep/10, " CROSS JOIN t"):                    nesting,
		"SELECT a.id FROM t a, t b":                                           "--max-result-rows",
		"SET timeoutMs=50; SELECT max(a.id + b.id + c.id) FROM t a, t b, t c": "--query-timeout",

		"SELECT max(n) FROM (SELECT count(*) AS n FROM t a, t b GROUP BY a.s || b.s, repeat(a.s, 10))":     memory,
		"SELECT length(repeat('x', 100000000))":                                                            "64 MiB",
		"SELECT max(length(repeat(s, 5000))) FROM t":                                                       memory,
		"SELECT count(*) FROM t WHERE length(lpad(s, 500000, 'x')) = id":                                   memory,
		"SELECT count(*) FROM t WHERE strpos(repeat(few, 2000), s) = id":                                   memory,
		"SELECT count(*) FROM t a JOIN t b ON length(rpad(a.s, 500000)) = b.id":                            memory,
		"SELECT max(length(replace(s, substr(s, 0, 1), repeat('x', 100000)))) FROM t":                      memory,
		"SELECT max(arrayLength(generateLongArray(0, 100000 + id, 1))) FROM t":                             memory,
		"SELECT max(CASE WHEN id > 0 THEN repeat('x', 200000) ELSE s END) FROM t":                          memory,
		"SELECT id" + many(4, ", length(concat(repeat('x', 60000000), s))") + " FROM t":                    memory,
		"SELECT max(length(repeat(c, 600000) || s)) FROM (SELECT s, '" + many(100, "x") + "' AS c FROM t)": "limit",
		"SELECT max(greatest(id" + many(sized(5000, 20_000), ", id + 1") + ")) FROM t":                     memory,
	}
	var asking errgroup.Group
	for sql, want := range cases {
		for range sized(1, 4) {
			asking.Go(func() error {
				r.wantText(sql, fmt.Sprint(r.insist(sql)), want)
				return nil
			})
		}
	}
	must(t, asking.Wait())
	_, err = r.Query(t.Context(), "CREATE MATERIALIZED VIEW v AS SELECT max(length(repeat(s, 2500))) AS n FROM t")
	if err == nil {
		_, err = r.Query(t.Context(), "SELECT n FROM v")
	}
	r.wantText("a view", fmt.Sprint(err), "a tenth of the memory")
}

// These are within the limits, but make a tree or a stack of many times their text.
func TestTheLargestStatements(t *testing.T) {
	r := start(t)
	r.create("t", nil)
	must(t, r.push(t.Context(), "t", []byte(`{"id":1}`)))
	source := "t"
	for level := range 32 {
		_, err := r.Query(t.Context(), fmt.Sprintf("CREATE VIEW v%d AS SELECT id%s AS id FROM %s", level, strings.Repeat(" + 1", sized(50, 500)), source))
		must(t, err)
		source = fmt.Sprint("v", level)
	}
	r.want("SELECT id FROM v31", 1+32*sized(50, 500))
	var asking errgroup.Group
	for _, form := range []struct{ head, item, tail string }{
		{"SELECT id FROM t WHERE id IN (1", ",%d", ")"}, {"SELECT id FROM t WHERE id = 1", " OR id=%d", ""}, {"SELECT min(n) FROM (VALUES (1)", ",(%d)", ") v(n)"},
	} {
		text := []byte(form.head)
		for n := 2; len(text) < sized(64<<10, 4<<20-100); n++ {
			text = fmt.Appendf(text, form.item, n)
		}
		for range sized(2, 3) {
			asking.Go(func() error { return r.insist(string(text) + form.tail) })
		}
	}
	must(t, asking.Wait())
}
