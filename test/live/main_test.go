package live

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gamay-db/gamay/test/internal/gamay"
	"github.com/gamay-db/gamay/test/internal/stack"
)

var (
	live *stack.Stack
	// ctx ends at an interrupt, or a minute before go test would panic, so that a stuck test still shows the logs and
	// removes its files.
	ctx context.Context
)

func TestMain(m *testing.M) {
	flag.Parse()
	os.Exit(run(m))
}

func run(m *testing.M) int {
	var stop, cancel context.CancelFunc
	ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if limit, _ := time.ParseDuration(flag.Lookup("test.timeout").Value.String()); limit > 2*time.Minute {
		ctx, cancel = context.WithTimeout(ctx, limit-time.Minute)
		defer cancel()
	}
	var err error
	if live, err = stack.New("../../bin/live"); err != nil {
		fmt.Println(err)
		return 1
	}
	defer live.Close()
	if err := live.Start(ctx); err != nil {
		fmt.Println(err)
	} else if m.Run() == 0 {
		return 0
	}
	fmt.Print(live.Logs())
	return 1
}

type object = map[string]any

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is for errors that only a mistake in the test can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func toJSON(value any) string { return string(must(json.Marshal(value))) }

func execute(t *testing.T, db *stack.Database, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			t.Fatalf("%.300s: %v", statement, err)
		}
	}
}

// A server is a Gamay that can crash and come back on its data.
type server struct {
	*gamay.Server
	dir string
	log strings.Builder
}

func serve(t *testing.T, name string) *server {
	t.Helper()
	s := &server{dir: t.TempDir()}
	s.start(t)
	t.Cleanup(func() {
		if s.kill(); t.Failed() {
			t.Logf("the Gamay of %s printed:\n%s", name, s.log.String())
		}
	})
	return s
}

func (s *server) start(t *testing.T) {
	t.Helper()
	var err error
	s.Server, err = gamay.Start(ctx, gamay.Command{Args: []string{"serve", "--data-dir", s.dir, "--query-timeout", "1m"}})
	check(t, err)
}

func (s *server) kill() {
	if s.Server != nil {
		s.log.WriteString(s.Kill())
		s.Server = nil
	}
}

// query answers once the table holds all that Kafka does. A rejected message is an error that no wait can cure.
func (s *server) query(ctx context.Context, table, sql string) (gamay.Answer, error) {
	answer, err := s.Query(ctx, "SET waitForSource = true; "+sql)
	body, listErr := s.Get(ctx, "/tables/"+table+"/rejected")
	var rejected struct {
		Total    int
		Messages []struct{ Key, Reason string }
	}
	if listErr == nil {
		listErr = json.Unmarshal(body, &rejected)
	}
	if rejected.Total > 0 {
		return answer, stack.Final(fmt.Errorf("table %s rejected messages: %.2000s", table, toJSON(rejected)))
	}
	return answer, errors.Join(err, listErr)
}

// gives returns a condition: that a query gives these rows, as JSON.
func (s *server) gives(table, sql, want string) func(context.Context) error {
	return func(ctx context.Context) error {
		answer, err := s.query(ctx, table, sql)
		if got := toJSON(answer.Rows); err == nil && got != want {
			err = fmt.Errorf("%s gives %.300s; want %s", sql, got, want)
		}
		return err
	}
}

// streamOf is the streamIngestionConfig for a topic, read from its start.
func streamOf(topic string, settings stack.Settings) object {
	stream := stack.Settings{
		"stream.kafka.topic.name": topic, "stream.kafka.broker.list": live.Kafka.Address,
		"stream.kafka.consumer.prop.auto.offset.reset": "smallest",
	}
	maps.Copy(stream, settings)
	return object{"streamConfigMaps": []stack.Settings{stream}}
}
