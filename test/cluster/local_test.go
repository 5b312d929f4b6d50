package cluster

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gamay-db/gamay/test/internal/gamay"
)

func localCluster(temp string, env ...string) *exec.Cmd {
	cmd := exec.Command("bin/local-cluster", "-listen=127.0.0.1:0")
	cmd.Dir, cmd.Env = "../..", append(append(os.Environ(), "TMPDIR="+temp), env...)
	return cmd
}

func TestMakeClusterSaysWhatToInstall(t *testing.T) {
	output, err := localCluster(t.TempDir(), "PATH=").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "apt-get install etcd-server") {
		t.Errorf("%v: %s", err, output)
	}
}

func TestMakeClusterDoesWhatItSaysAndCleansUp(t *testing.T) {
	temp := t.TempDir()
	cmd := localCluster(temp)
	output, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	stop := func() error {
		_ = cmd.Process.Signal(os.Interrupt)
		return cmd.Wait()
	}
	defer func() { _ = stop() }()
	welcome := ""
	for lines := bufio.NewScanner(output); !strings.Contains(welcome, "Ctrl-C"); welcome += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("it ended after:\n%s", welcome)
		}
	}
	layout, err := (&gamay.Server{URL: regexp.MustCompile(`Console +(\S+)`).FindStringSubmatch(welcome)[1]}).Layout(t.Context())
	must(t, err)
	for table, want := range map[string]int{"orders": 3, "customers": 1, "products": 1} {
		if got := layout.Shards(table); len(got) != want || len(got[0].Replicas) != 2 {
			t.Errorf("%s has the shards %+v", table, got)
		}
	}
	commands := regexp.MustCompile(`(?m)^  (bin/gamay|kill -9) (\S+).*`).FindAllStringSubmatch(welcome, -1)
	if len(commands) != 5 {
		t.Fatalf("it printed:\n%s", welcome)
	}
	for _, command := range [][]string{commands[0], commands[1], commands[2], commands[1]} {
		shell := exec.CommandContext(t.Context(), "sh", "-c", command[0])
		shell.Dir = cmd.Dir
		if said, err := shell.CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %s", command[0], err, said)
		}
	}
	must(t, stop())
	for _, kill := range commands[2:] {
		if pid, _ := strconv.Atoi(kill[2]); syscall.Kill(pid, 0) == nil {
			t.Errorf("process %d is left", pid)
		}
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
