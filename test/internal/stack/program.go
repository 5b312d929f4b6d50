package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/gamay-db/gamay/test/internal/child"
)

const tailLines = 60

// A program is a server that can be killed and started again, on the same files and ports.
type program struct {
	name    string
	dir     string
	user    *syscall.Credential // nil for this process's
	args    []string
	ready   func(context.Context) error
	endWith syscall.Signal
	litter  []string // files that it leaves outside its folder

	process *os.Process
	exited  chan struct{}
}

// A group is programs that share a temporary folder, and end together.
type group struct {
	dir string

	mu       sync.Mutex
	programs []*program
}

// Logs returns the end of what each program has printed.
func (g *group) Logs() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var text strings.Builder
	for _, p := range g.programs {
		fmt.Fprintf(&text, "==== %s\n%s\n", p.name, p.tail())
	}
	return text.String()
}

func (g *group) close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, p := range g.programs {
		p.Kill()
	}
	return os.RemoveAll(g.dir)
}

// add gives a program its folder. An unprivileged one never runs as root.
func (g *group) add(name string, unprivileged bool) (*program, error) {
	p := &program{name: name, dir: filepath.Join(g.dir, name), endWith: syscall.SIGKILL}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.programs = append(g.programs, p)
	if err := os.Mkdir(p.dir, 0o700); err != nil || !unprivileged || os.Geteuid() != 0 {
		return p, err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	p.user = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return p, os.Chown(p.dir, uid, gid)
}

func (p *program) path(name string) string { return filepath.Join(p.dir, name) }

func (p *program) command(ctx context.Context, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.SysProcAttr = p.dir, child.Tied()
	cmd.SysProcAttr.Credential = p.user
	return cmd
}

// prepare runs a tool to its end, as the program's user.
func (p *program) prepare(ctx context.Context, args ...string) error {
	if output, err := p.command(ctx, args).CombinedOutput(); err != nil {
		return fmt.Errorf("prepare %s: %w\n%s", p.name, err, output)
	}
	return nil
}

// Start returns once the program answers.
func (p *program) Start(ctx context.Context) error {
	log, err := os.OpenFile(p.path("output.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := p.command(context.WithoutCancel(ctx), p.args)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start %s: %w", p.name, err)
	}
	exited := make(chan struct{})
	p.process, p.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // it ends by a signal
		close(exited)
	}()
	if err := p.await(ctx, p.ready); err != nil {
		return fmt.Errorf("start %s: %w", p.name, err)
	}
	return nil
}

// await is Await for a condition that needs the program alive.
func (p *program) await(ctx context.Context, check func(context.Context) error) error {
	return Await(ctx, func(ctx context.Context) error {
		select {
		case <-p.exited:
			return Final(fmt.Errorf("%s has exited", p.name))
		default:
			return check(ctx)
		}
	})
}

// Pid returns the id of the program's latest process.
func (p *program) Pid() int { return p.process.Pid }

// Kill ends the program without letting it save anything.
func (p *program) Kill() {
	if p.process != nil {
		_ = p.process.Signal(p.endWith) // fails only if the process has ended
		<-p.exited
	}
	for _, file := range p.litter {
		_ = os.Remove(file) // it may not have got so far
	}
}

func (p *program) tail() string {
	text, err := os.ReadFile(p.path("output.log"))
	if err != nil {
		return err.Error()
	}
	return tail(string(text))
}

func tail(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "\tat ") { // stack frames would push the causes out
			lines = append(lines, fmt.Sprintf("%.400s", strings.TrimSpace(line)))
		}
	}
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// Settings are the properties of a Java program or a connector.
type Settings map[string]string

// With returns the settings with others laid over them.
func (s Settings) With(others Settings) Settings {
	merged := Settings{}
	maps.Copy(merged, s)
	maps.Copy(merged, others)
	return merged
}

func (s Settings) write(path string) error {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(s)) {
		fmt.Fprintf(&text, "%s=%s\n", key, s[key])
	}
	return os.WriteFile(path, []byte(text.String()), 0o600)
}

// java is the command line of a main class of Kafka's, tuned for a short life on a small machine.
func (s *Stack) java(class string, args ...string) []string {
	return append([]string{
		"java", "-Xms256m", "-Xmx1g", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Duser.timezone=UTC", "-Dfile.encoding=UTF-8", "-Djava.io.tmpdir=.",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true",
		"-Dorg.slf4j.simpleLogger.log.org.apache.kafka.clients=error", // or every new topic is a warning
		"-cp", filepath.Join(s.jars, "kafka", "*"), class,
	}, args...)
}

// Ports come from below the range that the kernel gives to outgoing connections, one of which could otherwise take
// a port while its program is down.
const lowestPort, portCount = 20000, 12000

var (
	portOffset = rand.IntN(portCount)
	portsTried atomic.Int64
)

// freeAddress returns a loopback address that nothing listens on, and never the same one twice.
func freeAddress() string {
	for {
		tried := int(portsTried.Add(1))
		if tried > portCount {
			panic("no loopback port is free")
		}
		address := fmt.Sprintf("127.0.0.1:%d", lowestPort+(portOffset+tried)%portCount)
		if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
			return address
		}
	}
}

// Locate finds a program on the PATH, or else in the folders that match a pattern.
func Locate(name, folders string) (string, error) {
	path, err := exec.LookPath(name)
	if err == nil {
		return filepath.EvalSymlinks(path)
	}
	found, globErr := filepath.Glob(filepath.Join(folders, name))
	if len(found) == 0 {
		return "", errors.Join(err, globErr)
	}
	return found[len(found)-1], nil
}
