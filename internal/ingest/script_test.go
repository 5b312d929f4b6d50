package ingest

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
)

var update = flag.Bool("update", false, "rewrite the scripts' expected output")

// TestScripts runs testdata/*.txt. A script is blocks between blank lines: comments, a command, its lines of input,
// "----" and the expected output.
//
//	table COLUMNS   starts a table on a new topic of two partitions; the input is its rules (see define)
//	produce [N]     writes a record a line to partition N: "VALUE", "KEY => VALUE", or "KEY =>" for a tombstone,
//	                after any headers, each as "<NAME VALUE> "
//	ahead [N]       the same, but goes on once the source has had a moment, whether or not it has caught up
//	push [backfill] pushes the input
//	restart         closes the table and opens it again
//	resume          starts a new epoch, as consumeFrom=smallest does
//	reload COLUMNS  gives the table a new definition, and recomputes its rows
//	let NAME        makes @NAME stand for the input. @toast is always the placeholder, and @pg(N) a PostgreSQL source
//	                block at position N, of a change made at the time N, or at T for @pg(N,T)
//
// The output is the table's rows, sorted, and what is new: rejections, unresolved values, and why the source has stopped.
func TestScripts(t *testing.T) {
	for _, file := range must(filepath.Glob("testdata/*.txt")) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			s := &script{t: t, broker: newBroker(t), macros: map[string]string{"toast": `"` + schema.DefaultPlaceholder + `"`}}
			blocks := strings.Split(strings.TrimSpace(string(must(os.ReadFile(file)))), "\n\n")
			for i, block := range blocks {
				input, want, _ := strings.Cut(block, "\n----\n")
				lines := slices.DeleteFunc(strings.Split(s.expand(input), "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
				got := strings.Join(s.run(lines[0], lines[1:]), "\n")
				if blocks[i] = input; got != "" {
					blocks[i] += "\n----\n" + got
				}
				if got != want && !*update {
					t.Errorf("%s\n---- got\n%s\n---- want\n%s", input, got, want)
				}
			}
			if *update {
				if err := os.WriteFile(file, []byte(strings.Join(blocks, "\n\n")+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

type script struct {
	t          *testing.T
	broker     *broker
	rig        *rig
	macros     map[string]string
	rejected   int
	unresolved int64
}

var macro = regexp.MustCompile(`@(\w+)(?:\((\d+)(?:,(\d+))?\))?`)

var header = regexp.MustCompile(`^<(\S+) ([^>]*)> `)

func (s *script) expand(text string) string {
	return macro.ReplaceAllStringFunc(text, func(use string) string {
		m := macro.FindStringSubmatch(use)
		if m[1] == "pg" {
			return fmt.Sprintf(`"source":{"connector":"postgresql","snapshot":"false","sequence":"[\"%s\",\"%[1]s\"]","lsn":%[1]s,"ts_ms":%s}`,
				m[2], cmp.Or(m[3], m[2]))
		}
		return s.macros[m[1]]
	})
}

func (s *script) run(line string, input []string) []string {
	switch command, argument, _ := strings.Cut(line, " "); command {
	case "let":
		s.macros[argument] = strings.Join(input, "")
	case "table":
		return s.table(argument, input)
	case "restart":
		s.rig.close()
		s.rig.open()
	case "resume":
		s.rig.Close()
		if err := s.rig.planMove(Smallest).Make(s.t.Context(), s.rig.table); err != nil {
			s.t.Fatal(err)
		}
		s.rig.Feed = must(Start(s.rig.table, Options{}, quiet))
		return s.state()
	case "reload":
		s.rig.def = must(define(argument, input, s.broker.settings(nil)))
		if err := s.rig.table.Redefine(s.rig.def); err != nil {
			s.t.Fatal(err)
		}
		if change := must(Recompute(s.rig.def)); change != nil {
			must(s.rig.table.Rewrite(s.t.Context(), s.rig.def, change))
		}
		return s.state()
	case "push":
		accepted, rejected, err := s.rig.Push(s.t.Context(), strings.NewReader(strings.Join(input, "\n")), PushOptions{Backfill: argument == "backfill"})
		summary := fmt.Sprintf("accepted %d, rejected %d", accepted, rejected)
		if err != nil {
			summary = err.Error()
		}
		return append(s.state(), summary)
	case "produce":
		s.produce(argument, input)
		return s.state()
	case "ahead":
		s.produce(argument, input)
		_ = s.rig.await(50 * time.Millisecond)
	default:
		s.t.Fatalf("unknown command %q", line)
	}
	return nil
}

func (s *script) produce(partition string, lines []string) {
	id, _ := strconv.Atoi(partition)
	var records []*kgo.Record
	for _, text := range lines {
		r := &kgo.Record{Partition: int32(id), Timestamp: time.UnixMilli(1700000000000)}
		for h := header.FindStringSubmatch(text); h != nil; h = header.FindStringSubmatch(text) {
			r.Headers, text = append(r.Headers, kgo.RecordHeader{Key: h[1], Value: []byte(h[2])}), text[len(h[0]):]
		}
		r.Value = []byte(text)
		if key, value, keyed := strings.Cut(text, " =>"); keyed {
			if r.Key, r.Value = []byte(key), nil; value != "" {
				r.Value = []byte(value[1:])
			}
		}
		records = append(records, r)
	}
	s.broker.produce(records)
}

func (s *script) table(columns string, rules []string) []string {
	s.broker.topic += "x"
	def, err := define(columns, rules, s.broker.create(2).settings(nil))
	if err == nil {
		err = Check(def)
	}
	if err != nil {
		return []string{err.Error()}
	}
	if s.rig != nil {
		s.rig.close()
	}
	s.rig, s.rejected, s.unresolved = newRig(s.t, def, Limits{}), 0, 0
	return nil
}

func (s *script) state() []string {
	stop := s.rig.await(20 * time.Second)
	if stop != nil { // a batch without rows tells when those before the stop are visible
		if err := s.rig.table.AwaitVisible(s.t.Context(), must(s.rig.table.Apply(s.t.Context(), &table.Batch{Definition: s.rig.def}))); err != nil {
			s.t.Fatal(err)
		}
	}
	lines := slices.Sorted(slices.Values(s.rig.visibleRows()))
	if len(lines) == 0 {
		lines = []string{"no rows"}
	}
	for _, r := range s.rig.rejections()[s.rejected:] {
		lines = append(lines, fmt.Sprintf("rejected %d: %s", r.Offset, r.Reason))
		s.rejected++
	}
	snapshot := must(s.rig.table.Pin())
	defer snapshot.Release()
	if more := snapshot.Unresolved - s.unresolved; more > 0 {
		lines, s.unresolved = append(lines, fmt.Sprint("unresolved ", more)), snapshot.Unresolved
	}
	if stop != nil {
		cause, _, _ := strings.Cut(stop.Error(), ". ")
		lines = append(lines, cause)
	}
	return lines
}
