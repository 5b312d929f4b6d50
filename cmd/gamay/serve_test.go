package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// asProgram, in the environment, makes the test binary the real program.
const asProgram = "RUN_AS_GAMAY"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func program(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	cmd.Env = append(os.Environ(), asProgram+"=1", "GAMAY_DATA_DIR="+dir, "GAMAY_BROKER_LISTEN=127.0.0.1:0", "GAMAY_LOG_FORMAT=json")
	return cmd
}

type process struct {
	*exec.Cmd
	log                 *bufio.Scanner
	Msg, URL, BrokerURL string
}

// startProgram returns once the server has logged that it is ready.
func startProgram(t *testing.T, dir string, args ...string) *process {
	p := &process{Cmd: program(t, dir, args...)}
	log, err := p.StderrPipe()
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Wait() }) // the test's context has killed it
	p.log = bufio.NewScanner(log)
	p.awaitLog(t, "ready")
	return p
}

func (p *process) awaitLog(t *testing.T, message string) {
	t.Helper()
	for p.Msg = ""; p.Msg != message; {
		if !p.log.Scan() || json.Unmarshal(p.log.Bytes(), p) != nil {
			t.Fatalf("the server did not log %q: %s", message, p.log.Text())
		}
	}
}

func wantAnswer(t *testing.T, method, url, body string, status int, text string) {
	t.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if got, _ := io.ReadAll(reply.Body); reply.StatusCode != status || !strings.Contains(string(got), text) {
		t.Fatalf("%s %s: got %d %s, want %d %s", method, url, reply.StatusCode, got, status, text)
	}
}

func wantFailure(t *testing.T, cmd *exec.Cmd, text string) {
	t.Helper()
	if output, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), text) {
		t.Errorf("got %v and %s, want %q", cmd.ProcessState, output, text)
	}
}

func TestKillAndRecover(t *testing.T) {
	dir := t.TempDir()
	p := startProgram(t, dir)
	wantAnswer(t, "POST", p.URL+"/schemas", `{"schemaName":"t","primaryKeyColumns":["id"],
		"dimensionFieldSpecs":[{"name":"id","dataType":"INT"},{"name":"n","dataType":"INT"}]}`, 200, "")
	wantAnswer(t, "POST", p.BrokerURL+"/tables", `{"tableName":"t","tableType":"REALTIME","upsertConfig":{}}`, 200, "")
	wantAnswer(t, "POST", p.URL+"/ingest/t", `[{"id":1,"n":1},{"id":2,"n":2}]`, 200, "")
	wantAnswer(t, "POST", p.URL+"/tables/t/forceCommit", "", 200, "")

	wantFailure(t, program(t, dir), fmt.Sprintf("the data folder %s is locked by another process", dir))
	taken := strings.TrimPrefix(p.URL, "http://")
	wantFailure(t, program(t, t.TempDir(), "--broker-listen", taken), taken+" is already in use; stop what listens there, or choose another with --broker-listen")

	wantAnswer(t, "POST", p.URL+"/ingest/t", `[{"id":2,"n":20},{"id":3,"n":3}]`, 200, "")
	if err := p.Process.Kill(); err != nil || p.Wait() == nil {
		t.Fatalf("not killed: %v", err)
	}

	p = startProgram(t, dir, "--max-push-size", "1k", "--max-result-rows", "3")
	wantAnswer(t, "POST", p.BrokerURL+"/query/sql", `{"sql":"SELECT id, n FROM t ORDER BY id"}`, 200, `"rows":[[1,1],[2,20],[3,3]]`)
	wantAnswer(t, "POST", p.URL+"/ingest/t", strings.Repeat(" ", 1025), 413, "1KiB")
	wantAnswer(t, "POST", p.URL+"/ingest/t", `{"id":4}`, 200, "")
	wantAnswer(t, "POST", p.URL+"/sql", `{"sql":"SELECT id FROM t"}`, 200, "--max-result-rows")
	if err := p.Process.Signal(syscall.SIGTERM); err != nil || p.Wait() != nil {
		t.Errorf("after SIGTERM: %v, %v", err, p.ProcessState)
	}
}

func TestFrontDoorWaitsForRequests(t *testing.T) {
	var front *frontDoor
	var silent net.Conn
	dialled, cut := make(chan struct{}), make(chan bool)
	addresses, err := (&serveOptions{listen: "127.0.0.1:0", brokerListen: "none"}).addresses()
	if err == nil {
		front, err = listen(addresses, nil, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			<-dialled
			go func() { cut <- front.close(time.Minute) }()
			_, _ = silent.Read(make([]byte, 1)) // returns once the shutdown has begun
			_, _ = io.WriteString(w, "whole")
		}), 0, slog.New(slog.DiscardHandler))
	}
	if err == nil {
		silent, err = net.Dial("tcp", strings.TrimPrefix(front.urls[0], "http://"))
	}
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	close(dialled)
	if wantAnswer(t, "GET", front.urls[0], "", 200, "whole"); <-cut {
		t.Error("a request was cut")
	}
}

func TestAStoppingServerIsNotReadyButServes(t *testing.T) {
	p := startProgram(t, t.TempDir(), "--shutdown-delay", "1m")
	wantAnswer(t, "GET", p.URL+"/health/readiness", "", 200, "OK")
	if err := p.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	p.awaitLog(t, "stopping")
	wantAnswer(t, "GET", p.BrokerURL+"/health/readiness", "", 503, "stopping")
	wantAnswer(t, "GET", p.URL+"/health/liveness", "", 200, "OK")
	wantAnswer(t, "GET", p.URL+"/sql?sql=SELECT+42", "", 200, "[[42]]")
}

func TestAShutdownCutsWhatOutlastsItsTimeout(t *testing.T) {
	p := startProgram(t, t.TempDir(), "--shutdown-timeout", "50ms")
	conn, err := net.Dial("tcp", strings.TrimPrefix(p.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "POST /schemas HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n")
	if _, err = conn.Read(make([]byte, 1)); err == nil { // the handler now waits for the body
		err = p.Process.Signal(syscall.SIGTERM)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, message := range []string{"stopping", "cut the requests that outlasted --shutdown-timeout", "closing the tables", "stopped"} {
		p.awaitLog(t, message)
	}
	if err := p.Wait(); err != nil {
		t.Error(err)
	}
}

func TestFlagsAndVariables(t *testing.T) {
	t.Setenv("GAMAY_QUERY_MEMORY", "1.5GiB")
	t.Setenv("GAMAY_QUERY_TIMEOUT", "1m")
	t.Setenv("GAMAY_DATA_DIR", "")
	cmd := new(cobra.Command)
	o := addServeFlags(cmd)
	if err := cmd.ParseFlags([]string{"--query-timeout=2s", "--max-sql-size", "64 KB", "--max-result-rows=5_000"}); err != nil {
		t.Fatal(err)
	}
	if err := readEnvironment(cmd.Flags()); err != nil || o.queryMemory != 3<<29 || o.queryTimeout != period(2*time.Second) ||
		o.sqlSize != 64<<10 || o.resultRows.value != 5000 || o.dataDir == "" {
		t.Errorf("got %+v, %v", o, err)
	}

	manual, err := os.ReadFile("../../docs/configuration.md")
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !strings.Contains(string(manual), "`--"+flag.Name+"`") {
			t.Errorf("docs/configuration.md lacks --%s (%v)", flag.Name, err)
		}
	})
}

func TestKafkaRewriteFlag(t *testing.T) {
	var pairs addressMap
	if pairs.Set("a:1=localhost:2, b:1=[::1]:3") != nil || pairs.Set("c:1=d:4") != nil || pairs.String() != "a:1=localhost:2,b:1=[::1]:3,c:1=d:4" {
		t.Errorf("got %v", pairs)
	}
	for _, bad := range []string{"a:1", "a=b", "e:1=f:0", "a:1=other:2"} {
		if pairs.Set(bad) == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestCommandLine(t *testing.T) {
	t.Setenv("GAMAY_VERSION", "1.2.3")
	t.Setenv("GAMAY_MAX_PUSH_SIZE", "plenty") // so that no case gets as far as serving
	for line, want := range map[string]string{
		"version":                     "gamay " + version(),
		"--version":                   "gamay " + version(),
		"serve":                       `invalid value "plenty" in GAMAY_MAX_PUSH_SIZE: expected a positive size`,
		"serve --datadir x":           `did you mean "--data-dir"?`,
		"serve --query-timeout 10":    "expected a positive duration",
		"serve --max-sql-nesting 1e9": "from 1 to 10000",
		"serve --max-config-size 0":   "expected a positive size",
		"serv":                        "Did you mean this?",

		"serve --max-push-size 1M --listen 9000":    "--listen: expected host:port",
		"serve --max-push-size 1M --log-format xml": "expected text or json",
	} {
		var output strings.Builder
		root := newRootCommand()
		root.SetArgs(strings.Fields(line))
		root.SetOut(&output)
		err := root.Execute()
		if got := fmt.Sprint(output.String(), err); !strings.Contains(got, want) {
			t.Errorf("gamay %s: got %q, want %q", line, got, want)
		}
	}
}
