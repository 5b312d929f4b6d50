package format

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// brokerName is what the fixtures' configs call Kafka. Their tables are paused, and only ask it for their lag.
const brokerName = "kafka:9092"

func startKafka(t *testing.T, options ...kfake.Opt) (address string) {
	cluster := must(kfake.NewCluster(append(options, kfake.NumBrokers(1))...))
	t.Cleanup(cluster.Close)
	return cluster.ListenAddrs()[0]
}

// A site is a server with its broker.
type site struct {
	*server.Server
	broker *broker.Broker
	ctx    context.Context
}

func open(t *testing.T, disk vfs.FS, dir, kafka string) (*site, error) {
	log := slog.New(slog.DiscardHandler)
	s, err := server.Open(disk, dir, ingest.Options{Rewrite: map[string]string{brokerName: kafka}}, log)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = s.Close() })
	return &site{Server: s, broker: broker.New(s, s, broker.Settings{Timeout: 1 << 40}, log), ctx: t.Context()}, nil
}

// filesOf returns the files of a format version's data folder, by their paths in it.
func filesOf(version int) map[string][]byte { return filesIn(fmt.Sprint("testdata/v", version)) }

func filesIn(dir string) map[string][]byte {
	folder, files := os.DirFS(dir), map[string][]byte{}
	check(fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(folder, name)
		}
		return err
	}))
	return files
}

func place(disk vfs.FS, dir string, files map[string][]byte) {
	for name, data := range files {
		check(disk.MkdirAll(path.Join(dir, path.Dir(name))))
		file := must(disk.Create(path.Join(dir, name)))
		must(file.Write(data))
		check(file.Close())
	}
}

// A step is a command, its text, and after a line of dashes the answer.
type step struct{ input, want string }

func stepsOf(version int) (steps []step) {
	for text := range strings.SplitSeq(strings.TrimSpace(string(must(os.ReadFile(fmt.Sprintf("testdata/v%d.txt", version))))), "\n\n") {
		input, want, _ := strings.Cut(text, "\n----\n")
		for strings.HasPrefix(input, "#") {
			_, input, _ = strings.Cut(input, "\n")
		}
		steps = append(steps, step{input, want})
	}
	return steps
}

func (s *site) run(input string) (answer string, err error) {
	head, text, _ := strings.Cut(input, "\n")
	command, name, _ := strings.Cut(head, " ")
	if command == "query" {
		return s.query(text)
	}
	t, err := s.Table(name)
	if err != nil {
		return "", err
	}
	switch command {
	case "push":
		accepted, rejected, err := t.Push(s.ctx, strings.NewReader(text), ingest.PushOptions{})
		return fmt.Sprintf("%d accepted, %d rejected", accepted, rejected), err
	case "latest":
		history, err := t.History(s.ctx, strings.Fields(text), 1)
		for _, v := range history.Versions {
			answer += fmt.Sprintf("%s partition %d offset %d at %d %s", v.Standing, int(v.Origin)-1, v.Offset, v.Position.High, v.Row)
		}
		return answer, err
	}
	err = t.(*server.Table).Read(s.ctx, func(_ context.Context, snapshot *table.Snapshot) error {
		answer = describe(snapshot)
		return nil
	})
	return answer, err
}

func (s *site) query(text string) (string, error) {
	response := s.broker.Query(s.ctx, broker.Request{SQL: text})
	defer response.Release()
	var body bytes.Buffer
	must(response.WriteTo(&body))
	var answer struct {
		ResultTable struct{ Rows []json.RawMessage }
		Exceptions  []struct{ Message string }
	}
	if check(json.Unmarshal(body.Bytes(), &answer)); len(answer.Exceptions) > 0 {
		return "", errors.New(answer.Exceptions[0].Message)
	}
	var rows []string
	for _, row := range answer.ResultTable.Rows {
		rows = append(rows, string(row))
	}
	return strings.Join(rows, "\n"), nil
}

// describe returns what a table keeps beside its rows.
func describe(s *table.Snapshot) string {
	text := fmt.Sprintf("floor %d, %d unresolved, %d rejected", s.Floor.High, s.Unresolved, s.Rejected)
	for _, r := range s.Rejections {
		text += fmt.Sprintf("\nrejected %q partition %d offset %d: %s", r.Topic, r.Partition, r.Offset, r.Value)
	}
	for _, c := range s.Cursors {
		if c.Partition >= 0 {
			text += fmt.Sprintf("\n%s partition %d resumes at %d, after position %d", c.Topic, c.Partition, c.Next, c.Last.High)
		}
	}
	return text
}
