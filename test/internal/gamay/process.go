package gamay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gamay-db/gamay/test/internal/child"
)

const (
	startTimeout = 5 * time.Minute // recovering a large table takes a while
	stopTimeout  = time.Minute
	pollInterval = 20 * time.Millisecond
)

// A Command says how to run the binary. The addresses to listen on are added to Args.
type Command struct {
	Binary string // empty for bin/gamay, in the working folder or above it
	Args   []string
	Env    []string // added to this process's
	Dir    string
	Listen string // the only address to listen on; empty for two free ones
}

// A Server is a running gamay process. Stop it when done.
type Server struct {
	URL string

	cmd     *exec.Cmd
	output  lockedText
	exited  chan struct{}
	exitErr error // set before exited is closed
}

// Start runs the command and returns once the server answers.
func Start(ctx context.Context, c Command) (*Server, error) {
	s, err := Launch(c)
	if err != nil {
		return nil, err
	}
	if err := s.AwaitReady(ctx); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// Launch runs the command and returns at once.
func Launch(c Command) (*Server, error) {
	binary, err := findBinary(c.Binary)
	if err != nil {
		return nil, err
	}
	addresses := []string{c.Listen, "none"}
	if c.Listen == "" {
		if addresses, err = freeAddresses(2); err != nil {
			return nil, err
		}
	}
	s := &Server{URL: "http://" + addresses[0], cmd: exec.Command(binary, c.Args...), exited: make(chan struct{})}
	s.cmd.Args = append(s.cmd.Args, "--listen", addresses[0], "--broker-listen", addresses[1])
	s.cmd.Env, s.cmd.Dir = append(os.Environ(), c.Env...), c.Dir
	s.cmd.Stdout, s.cmd.Stderr, s.cmd.SysProcAttr = &s.output, &s.output, child.Tied()
	if err := s.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		s.exitErr = s.cmd.Wait()
		close(s.exited)
	}()
	return s, nil
}

// AwaitReady returns once the server answers.
func (s *Server) AwaitReady(ctx context.Context) error {
	healthy := func() bool {
		_, err := s.Get(ctx, "/health")
		return err == nil
	}
	if err := s.await(ctx, healthy); err != nil {
		return fmt.Errorf("start %s: %w", s.cmd.Path, err)
	}
	return nil
}

// Stop interrupts the server as Ctrl-C would, and reports an exit that is not clean. It may be called again.
func (s *Server) Stop() error {
	_ = s.cmd.Process.Signal(os.Interrupt) // fails only if the process has ended
	kill := time.AfterFunc(stopTimeout, func() { _ = s.cmd.Process.Kill() })
	defer kill.Stop()
	<-s.exited
	if s.exitErr != nil {
		return fmt.Errorf("gamay: %w; it printed:\n%s", s.exitErr, s.output.String())
	}
	return nil
}

// Kill ends the server as a crash would, and returns all that it has printed.
func (s *Server) Kill() string {
	_ = s.cmd.Process.Kill() // fails only if the process has ended
	<-s.exited
	return s.output.String()
}

// Signal sends the process a signal.
func (s *Server) Signal(signal os.Signal) error { return s.cmd.Process.Signal(signal) }

// Output returns all that the server has printed.
func (s *Server) Output() string { return s.output.String() }

// Run runs one of the binary's client commands against the server, and returns what it printed.
func (s *Server) Run(ctx context.Context, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, s.cmd.Path, append(args, "--server", s.URL)...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("gamay %s: %w; it printed:\n%s", strings.Join(args, " "), err, output)
	}
	return string(output), err
}

// Pid returns the id of the server's process.
func (s *Server) Pid() int { return s.cmd.Process.Pid }

// ProcessorTime returns what the process used from start to exit. It waits for the exit.
func (s *Server) ProcessorTime() time.Duration {
	<-s.exited
	return s.cmd.ProcessState.UserTime() + s.cmd.ProcessState.SystemTime()
}

// AwaitOutput waits until the server has printed text, and returns all that it has printed.
func (s *Server) AwaitOutput(ctx context.Context, text string) (string, error) {
	err := s.await(ctx, func() bool { return strings.Contains(s.output.String(), text) })
	return s.output.String(), err
}

func (s *Server) await(ctx context.Context, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for !done() {
		select {
		case <-s.exited:
			return errors.New("the server exited")
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return nil
}

func findBinary(given string) (string, error) {
	if given != "" {
		return filepath.Abs(given)
	}
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if binary, err := exec.LookPath(filepath.Join(dir, "bin", "gamay")); err == nil {
			return binary, nil
		}
	}
	return "", errors.New("bin/gamay is missing: run make build")
}

func freeAddresses(n int) ([]string, error) {
	addresses := make([]string, n)
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // only at the end, so that the ports differ
		addresses[i] = listener.Addr().String()
	}
	return addresses, nil
}

type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
