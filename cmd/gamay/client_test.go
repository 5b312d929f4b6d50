package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/client"
)

// A stack is a server and a Kafka broker, both in this process.
type stack struct {
	*testing.T
	url, broker string
	kafka       *kgo.Client
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStack(t *testing.T, cluster []kfake.Opt, login ...kgo.Opt) *stack {
	t.Parallel()
	broker, err := kfake.NewCluster(append(cluster, kfake.NumBrokers(1))...)
	must(t, err)
	t.Cleanup(broker.Close)
	s := &stack{T: t, broker: broker.ListenAddrs()[0]}
	s.kafka, err = kgo.NewClient(append(login, kgo.SeedBrokers(s.broker), kgo.ProducerLinger(0))...)
	must(t, err)
	t.Cleanup(s.kafka.Close)

	if strings.HasPrefix(t.Name(), "TestTheCommandsAgainstACluster/") {
		s.url = startCluster(t)
		return s
	}
	options := addServeFlags(new(cobra.Command))
	options.dataDir, options.listen, options.brokerListen, options.logLevel = t.TempDir(), "127.0.0.1:0", "none", slog.LevelError
	s.url = serveInTest(t, options)
	return s
}

// serveInTest runs a server until the test ends, and returns its URL.
func serveInTest(t *testing.T, options *serveOptions) (url string) {
	ready, stopped := make(chan string), make(chan error, 1)
	go func() {
		stopped <- serve(t.Context(), options, func(_ context.Context, url string) error {
			ready <- url
			return nil
		})
	}()
	select {
	case url = <-ready:
	case err := <-stopped:
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, <-stopped) })
	return url
}

// produce writes keys and values in turn, to a topic that it creates if need be. An empty text is a Kafka null.
func (s *stack) produce(topic string, keysAndValues ...string) {
	s.Helper()
	_, _ = kadm.NewClient(s.kafka).CreateTopic(s.Context(), 1, 1, nil, topic) // it may exist
	var records []*kgo.Record
	for i := 0; i < len(keysAndValues); i += 2 {
		records = append(records, &kgo.Record{Topic: topic, Key: append([]byte(nil), keysAndValues[i]...), Value: append([]byte(nil), keysAndValues[i+1]...)})
	}
	must(s.T, s.kafka.ProduceSync(s.Context(), records...).FirstErr())
}

// A result is what a command printed. Its error ends all, as main writes it.
type result struct {
	*testing.T
	stdout, all string
	failed      bool
	status      int
}

func runCommand(ctx context.Context, t *testing.T, stdin string, args ...string) result {
	var stdout, stderr strings.Builder
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	err := root.ExecuteContext(ctx)
	status := 0
	if err != nil {
		status = report(&stderr, err)
		if strings.Contains(err.Error(), "\n") {
			t.Errorf("the error is not one line: %s", err)
		}
	}
	return result{t, stdout.String(), stdout.String() + stderr.String(), err != nil, status}
}

func (s *stack) gamay(args ...string) result {
	return runCommand(s.Context(), s.T, "", append(args, "--server", s.url)...)
}

func (r result) check(failed bool, texts []string) result {
	r.Helper()
	if r.failed != failed {
		r.Fatalf("failed is %t, want %t:\n%s", r.failed, failed, r.all)
	}
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(r.all), " "), text) {
			r.Errorf("%q is not in:\n%s", text, r.all)
		}
	}
	return r
}

// succeeds and fails also want each text in the output, in which any run of space counts as one.
func (r result) succeeds(texts ...string) result { r.Helper(); return r.check(false, texts) }
func (r result) fails(texts ...string) result    { r.Helper(); return r.check(true, texts) }

func (r result) exits(status int) {
	r.Helper()
	if r.status != status {
		r.Errorf("the exit status is %d, want %d:\n%s", r.status, status, r.all)
	}
}

func (r result) without(texts ...string) {
	r.Helper()
	for _, text := range texts {
		if strings.Contains(r.all, text) {
			r.Errorf("%q is in:\n%s", text, r.all)
		}
	}
}

// wantQuery compares the names, types and rows of an answer, once the table has caught up.
func (s *stack) wantQuery(sql, columns, rows string) {
	s.Helper()
	request, err := json.Marshal(map[string]string{"sql": sql, "queryOptions": "waitForSource=true"})
	must(s.T, err)
	reply, err := http.Post(s.url+"/query/sql", "application/json", strings.NewReader(string(request)))
	must(s.T, err)
	defer reply.Body.Close()
	var answer struct {
		Exceptions  json.RawMessage
		ResultTable struct {
			DataSchema struct{ ColumnNames, ColumnDataTypes []string }
			Rows       json.RawMessage
		}
	}
	must(s.T, json.NewDecoder(reply.Body).Decode(&answer))
	var got []string
	for i, name := range answer.ResultTable.DataSchema.ColumnNames {
		got = append(got, name+" "+answer.ResultTable.DataSchema.ColumnDataTypes[i])
	}
	if strings.Join(got, ", ") != columns || string(answer.ResultTable.Rows) != rows {
		s.Errorf("%s: %s\ngot  %s: %s\nwant %s: %s", sql, answer.Exceptions, strings.Join(got, ", "), answer.ResultTable.Rows, columns, rows)
	}
}

func (s *stack) wantGet(path, text string) {
	s.Helper()
	wantAnswer(s.T, "GET", s.url+path, "", 200, text)
}

// writeFiles makes a folder of names and texts in turn.
func writeFiles(t *testing.T, namesAndTexts ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(namesAndTexts); i += 2 {
		must(t, os.WriteFile(filepath.Join(dir, namesAndTexts[i]), []byte(namesAndTexts[i+1]), 0o600))
	}
	return dir
}

func TestServerFlag(t *testing.T) {
	stranger := httptest.NewServer(http.RedirectHandler("/login", http.StatusFound))
	address := strings.TrimPrefix(stranger.URL, "http://")
	t.Setenv("GAMAY_SERVER", "me:hunter2@"+address)
	runCommand(t.Context(), t, "", "rebuild", "t").fails(stranger.URL + " does not answer as Gamay does (302 Found").without("hunter2")
	stranger.Close()
	runCommand(t.Context(), t, "", "rebuild", "t").fails("no answer from "+stranger.URL, "--server").without("hunter2")
	runCommand(t.Context(), t, "", "rebuild", "t", "--server", "ftp://me:hunter2@"+address).fails("--server: expected a URL").without("hunter2")
}

// answering stands for a server.
type answering func(*http.Request) string

func (a answering) RoundTrip(r *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(a(r)))}, nil
}

func sessionWith(t *testing.T, output io.Writer, answer answering) *session {
	server, err := client.New("127.0.0.1:1", client.WithTransport(answer))
	must(t, err)
	return &session{server: server, out: &printer{to: output}, log: &printer{to: output}}
}

func TestAnInterruptedMirrorSaysThatTheSnapshotGoesOn(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	s := sessionWith(t, io.Discard, func(*http.Request) string {
		interrupt()
		return `{"postgres": {"snapshot": {}}}`
	})
	// asClient would replace the text of a context.Canceled.
	if err := awaitSnapshot(ctx, s, "orders"); !errors.Is(err, errInterrupted) || errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "goes on") {
		t.Errorf("the error is %v", err)
	}
}

func TestFlagsThatWouldBeIgnoredAreRefused(t *testing.T) {
	s := newStack(t, nil)
	s.produce("t", idKey(1), event("t", idKey(1)))
	dir := writeFiles(t, "schema.json", ordersSchema)
	s.gamay("apply", "--messages", "5", dir).fails("--messages goes with --dry-run")
	s.gamay("apply", "--rows", "5", dir).fails("--rows goes with --dry-run")
	s.gamay("load", "t", "-", "--replace-header").fails("--replace-header goes with --header")
	s.mirror("t", "--tables", "public.t").fails("--tables is for a postgres:// address")
	s.mirror("t", "--no-wait").fails("--no-wait is for a postgres:// address")
	s.gamay("mirror", "postgres://app@"+s.broker+"/shop", "--tables", "t", "--kafka-tls").fails("--kafka-tls is for a kafka:// address")
	s.wantGet("/schemas", "[]")

	flags := newMirrorCommand().Flags()
	for _, name := range slices.Concat(kafkaFlags, postgresFlags) {
		if flags.Lookup(name) == nil {
			t.Errorf("mirror has no --%s", name)
		}
	}
}
