package query

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/wire"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
)

var updateWire = flag.Bool("update-wire", false, "rewrite testdata/wire_types.txt, and the fragments of the present format")

// travellers are the structures that a message holds, besides every kind of node and expression.
var travellers = map[string]string{
	".":                  "Fragment lookup Part output",
	"internal/bind":      "Lookup",
	"internal/plan":      "Predicate Range SortKey Call JoinKey Nearest Shared Extraction Wanted Statistics ColumnStatistics",
	"internal/aggregate": "Spec OrderKey",
	"internal/window":    "Call Frame Bound",
	"internal/exec":      "Piece Stats SegmentCounts Work",
	"internal/scan":      "Counts",
	"../sql":             "Error Span",
	"../sql/expr":        "Arm recipe conversion",
	"../sql/function":    "Argument",
	"../vector":          "Value",
	"../schema":          "Column",
}

// A field that the codec does not know would silently be zero on a server.
func TestTheCodecKnowsEveryTypeAndField(t *testing.T) {
	got := fmt.Sprintln("format", wire.Version)
	for _, dir := range slices.Sorted(maps.Keys(travellers)) {
		got += declarations(t, dir)
	}
	const path = "testdata/wire_types.txt"
	if *updateWire {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || got != string(want) {
		changed := slices.DeleteFunc(strings.Split(got, "\n"), func(line string) bool { return strings.Contains(string(want), line+"\n") })
		t.Errorf("what travels between members has changed (%v):\n%s\nTeach the codec, raise wire.Version if a release has gone out with it, and run with -update-wire.",
			err, strings.Join(changed, "\n"))
	}
}

// declarations returns a line for each of a package's travellers, with its fields.
func declarations(t *testing.T, dir string) (text string) {
	wanted, fields, pkg := strings.Fields(travellers[dir]), map[string]string{}, ""
	files, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		pkg = file.Name.Name
		ast.Inspect(file, func(n ast.Node) bool {
			if spec, ok := n.(*ast.TypeSpec); ok {
				fields[spec.Name.Name] = types.ExprString(spec.Type)
			} else if f, ok := n.(*ast.FuncDecl); ok && f.Recv != nil && (pkg == "plan" && f.Name.Name == "Inputs" || pkg == "expr" && f.Name.Name == "Type") {
				wanted = append(wanted, strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*"))
			}
			return true
		})
	}
	for _, name := range slices.Sorted(slices.Values(wanted)) {
		text += fmt.Sprintf("%s.%s %s\n", pkg, name, fields[name])
	}
	return text
}

// sampleQueries together hold every kind of node and expression that runs on one server.
var sampleQueries = []string{
	"SELECT kind, note FROM t WHERE id = 6",
	"SELECT id, exact, wide FROM t WHERE id IN (1, 2, 3, 5, 8) OR NOT flag OR note IS NULL AND price BETWEEN 1 AND 50 ORDER BY wide DESC, id LIMIT 3",
	"SELECT kind, sum(exact), percentile(price, 50), count(DISTINCT small) FILTER (WHERE flag) FROM t GROUP BY ROLLUP (kind) ORDER BY 2",
	"SELECT t.id, CASE WHEN u.id > 99 THEN 1 % 0 ELSE TRY_CAST(u.kind AS INT) END FROM t LEFT JOIN u ON t.small = u.id AND t.id > u.id ORDER BY 1",
	"WITH s AS (SELECT kind, max(id) AS n FROM w GROUP BY 1) SELECT n FROM s UNION ALL SELECT n + x FROM s, (VALUES (1), (2)) v(x) ORDER BY 1",
	"SELECT id, lag(small, 1, 0) OVER (ORDER BY id), sum(price) OVER (ORDER BY id ROWS 2 PRECEDING) FROM u ORDER BY 1",
	"SELECT w, count(*) FROM v, UNNEST(split(note, ' ')) AS x(w) WHERE split(note, ' ') LIKE 'n%' GROUP BY 1 ORDER BY 1",
	`SELECT max(jsonPathString(kind, '$.a', 'none')), count(*) FILTER (WHERE JSON_MATCH(kind, '"$" = 7')) FROM t WHERE kind IN ('7', '12')`,
}

// During an upgrade a server must still run what a broker of an earlier format sends.
func TestFragmentsOfEveryFormatStillRun(t *testing.T) {
	s, engine := newServers(t, fourTablesIn(t, 1)), NewEngine(1<<30, 1<<20)
	if *updateWire {
		var text string
		for _, query := range sampleQueries {
			if _, err := s.answer(engine, query); err != nil {
				t.Fatal(query, err)
			}
			text += query + "\t" + base64.StdEncoding.EncodeToString(s.fragments[0]) + "\n"
		}
		if err := os.WriteFile(fmt.Sprintf("testdata/fragments_%d.txt", wire.Version), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	tables := fourTables(t)
	for version := 1; version <= wire.Version; version++ {
		for query, encoded := range storedFragments(t, version) {
			want, err := cluster{servers: []map[string]*table.Snapshot{tables}}.plainAnswer(t.Context(), engine, parse(t, query))
			f, failed := engine.DecodeFragment(encoded)
			if err := errors.Join(err, failed); err != nil {
				t.Fatal(query, err)
			}
			part, err := f.Run(t.Context(), tables)
			if err != nil {
				t.Fatal(query, err)
			}
			var got []string
			for _, piece := range part.outputs[0].pieces {
				got = append(got, rowsOf(piece.Batch, len(piece.Columns))...)
			}
			if part.Release(); len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("format %d: %s:\ngot  %q\nwant %q", version, query, got, want)
			}
		}
	}
}

func storedFragments(t testing.TB, version int) map[string][]byte {
	text, err := os.ReadFile(fmt.Sprintf("testdata/fragments_%d.txt", version))
	if err != nil {
		t.Fatal(err)
	}
	fragments := map[string][]byte{}
	for line := range strings.Lines(string(text)) {
		query, encoded, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if fragments[query], err = base64.StdEncoding.DecodeString(encoded); err != nil {
			t.Fatal(err)
		}
	}
	return fragments
}

// resealed gives a changed message a valid checksum, so that the decoder itself meets the change.
func resealed(message []byte) []byte {
	body := slices.Clone(message[:len(message)-4])
	return binary.LittleEndian.AppendUint32(body, codec.Checksum(body))
}

func TestBadFragmentsAreRefusedWithoutAPanic(t *testing.T) {
	engine, r := NewEngine(1<<30, 1<<20), rand.New(rand.NewPCG(7, 7))
	refused := func(message []byte, cause string) {
		t.Helper()
		if _, err := engine.DecodeFragment(message); !errors.Is(err, ErrUnfit) || !strings.Contains(err.Error(), cause) {
			t.Fatalf("%x: got %v, want %q", message, err, cause)
		}
	}
	fragments := storedFragments(t, wire.Version)
	for _, query := range slices.Sorted(maps.Keys(fragments)) {
		good := fragments[query]
		refused(resealed(append([]byte{wire.Version + 1}, good[1:]...)), "from a later release")
		refused(resealed(append(slices.Clone(good), 0)), "goes on after its end")
		for at := range good {
			if refused(good[:at], "cut short"); at > 4 {
				refused(resealed(good[:at]), "not valid")
			}
			for _, b := range []byte{0, 1, good[at] + 1, good[at] + 2, byte(r.Uint32())} {
				changed := slices.Clone(good)
				changed[at] = b
				f, err := engine.DecodeFragment(resealed(changed))
				if panicked, ok := errors.AsType[*bug.Error](err); ok {
					t.Fatalf("%s, with %d at byte %d: %v\n%s", query, b, at, err, panicked.Stack)
				} else if err == nil {
					f.Tables()
					f.Keys()
					f.types()
				}
			}
		}
	}
}

func TestAPartArrivesWholeOrNotAtAll(t *testing.T) {
	snapshot := load(t, numbered(3000, strings.Repeat("long ", 250)), 1000)
	s, engine := newServers(t, map[string][]*table.Snapshot{"t": {snapshot}}), NewEngine(1<<30, 1<<20)
	const text = "SELECT id, note, price FROM t"
	want, _ := answer(t.Context(), engine, parse(t, text), snapshot)
	if got, err := s.answer(engine, text); err != nil || len(got) != 3000 || !slices.Equal(got, want) {
		t.Fatalf("got %d rows, %v", len(got), err)
	}
	messages, err := serve(t.Context(), s.engine, s.fragments[0], map[string]*table.Snapshot{"t": snapshot})
	if err != nil || len(messages) < 5 || slices.ContainsFunc(messages, func(m Message) bool { return len(m.Body) > 2*messageBytes }) {
		t.Fatalf("%d messages, %v", len(messages), err)
	}
	damaged := slices.Clone(messages)
	damaged[2].Body = append([]byte{1 + damaged[2].Body[0]}, damaged[2].Body[1:]...)
	isUnfit := func(err error) bool { return errors.Is(err, ErrUnfit) }
	for name, c := range map[string]struct {
		messages []Message
		memory   int64
		expected func(error) bool
	}{
		"cut short":       {messages[:3], 1 << 30, func(err error) bool { return errors.Is(err, io.ErrUnexpectedEOF) }},
		"a batch missing": {slices.Delete(slices.Clone(messages), 2, 3), 1 << 30, isUnfit},
		"no schema":       {messages[1:], 1 << 30, isUnfit},
		"damaged":         {damaged, 1 << 30, isUnfit},
		"too large":       {messages, 2 << 20, func(err error) bool { return hasCode(err, sql.ResourceLimit) && !isUnfit(err) }},
	} {
		broker := NewEngine(c.memory, 1<<20)
		f, _ := broker.DecodeFragment(s.fragments[0])
		if _, err := f.Receive(oneByOne(c.messages)); !c.expected(err) || broker.pool.Used() != 0 {
			t.Errorf("%s: got %v, and %d bytes are still charged", name, err, broker.pool.Used())
		}
	}
}

func TestAPartThatLostARaceCanBeReleasedAfterItsQuery(t *testing.T) {
	s, engine := largeAndSmall(t), NewEngine(1<<30, 1<<20)
	var late []*Part
	twice := func(ctx context.Context, f *Fragment) (parts []*Part, err error) {
		if late, err = s.scatter(ctx, f); err != nil {
			return nil, err
		}
		return s.scatter(ctx, f)
	}
	for _, s.local = range []bool{false, true} {
		rows, err := rowsFrom(engine.Answer(t.Context(), parse(t, "SELECT count(DISTINCT note) FROM t"), s, Options{Layout: s}, twice))
		held := engine.pool.Used()
		for _, part := range late {
			part.Release()
		}
		if fmt.Sprint(rows) != "[900 ]" || held <= 0 || engine.pool.Used() != 0 {
			t.Errorf("got %v, %v; %d bytes were held, and then %d", rows, err, held, engine.pool.Used())
		}
	}
}

func TestErrorsKeepWhatABrokerActsOn(t *testing.T) {
	worded := &sql.Error{Code: sql.ResourceLimit, Span: sql.Span{From: 3, To: 9}, Msg: "too much", Hint: "ask for less"}
	for _, sent := range []error{
		worded, fmt.Errorf("shard 2: %w", worded), redefined("the key"), errors.New("plain"), context.Canceled,
		&bug.Error{Cause: vector.ErrTooLarge, Stack: []byte("where")},
	} {
		describe := func(err error) string {
			text := fmt.Sprint(err, errors.Is(err, ErrUnfit), errors.Is(err, vector.ErrTooLarge), errors.Is(err, context.Canceled))
			if e, ok := errors.AsType[*sql.Error](err); ok {
				text += fmt.Sprintf(" %#v", *e)
			}
			if e, ok := errors.AsType[*bug.Error](err); ok {
				text += " " + string(e.Stack)
			}
			return text
		}
		if got := describe(DecodeError(EncodeError(sent))); got != describe(sent) {
			t.Errorf("got %s, want %s", got, describe(sent))
		}
	}
	if err := DecodeError([]byte("rubbish")); !errors.Is(err, ErrUnfit) {
		t.Errorf("got %v", err)
	}
}
