package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/peterh/liner"
)

const firstPrompt, laterPrompt = "gamay> ", "   ..> "

// A prompt is a conversation on the terminal.
type prompt struct {
	*Shell
	remember func(entry string)
	names    *completer
	pending  string // the lines of a statement that has not ended yet
}

// Converse reads statements from the process's terminal until the user leaves or SIGTERM comes. Ctrl-C ends only the
// statement that is running or being typed, so ctx's own end is ignored. An empty historyFile keeps nothing.
func (s *Shell) Converse(ctx context.Context, historyFile string) error {
	p := s.newPrompt()
	if _, err := s.firstColumn(ctx, "SELECT 1"); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM)
	defer stop()
	_, release := signal.NotifyContext(ctx, os.Interrupt) // for one that comes between two statements
	defer release()

	editor := liner.NewLiner()
	defer editor.Close()
	editor.SetCtrlCAborts(true)
	editor.SetMultiLineMode(true)
	editor.SetTabCompletionStyle(liner.TabPrints)
	editor.SetWordCompleter(p.names.complete)
	h := &history{path: historyFile, add: editor.AppendHistory, warn: s.say}
	h.load()
	p.remember = h.remember

	s.say("Connected to " + s.server.URL() + `. End a statement with a semicolon; \? gives help.` + "\n")
	for {
		switch line, err := p.read(ctx, editor); {
		case errors.Is(err, liner.ErrPromptAborted):
			p.pending = ""
		case errors.Is(err, io.EOF) || ctx.Err() != nil:
			s.say("")
			return nil
		case err != nil:
			return err
		default:
			running, done := signal.NotifyContext(ctx, os.Interrupt)
			err = p.take(running, line)
			if done(); errors.Is(err, errQuit) {
				return nil
			}
			p.complain(err)
		}
	}
}

// read gives up when ctx ends, which the editor cannot.
func (p *prompt) read(ctx context.Context, editor *liner.State) (string, error) {
	label := firstPrompt
	if p.pending != "" {
		label = laterPrompt
	}
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = editor.Prompt(label)
		done <- err
	}()
	select {
	case err := <-done:
		return line, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (s *Shell) newPrompt() *prompt {
	s.interactive = true
	p := &prompt{Shell: s}
	p.names = &completer{prompt: p}
	return p
}

// take adds a line, and runs what it completes.
func (p *prompt) take(ctx context.Context, line string) error {
	defer p.names.forget()
	command := strings.TrimSpace(strings.TrimRight(line, "; \t"))
	if word := strings.ToLower(command); p.pending == "" && commandWords[word] != "" {
		command = commandWords[word]
	}
	if strings.HasPrefix(command, `\`) && !isInsideToken(p.pending) {
		p.remember(command)
		return p.obey(ctx, command)
	}
	script := p.pending + line + "\n"
	statements, isOpen := split(script)
	if p.pending = ""; isOpen {
		p.pending = script
	}
	if isOpen || len(statements) == 0 {
		return nil
	}
	if entry := asOneLine(script); entry != "" {
		p.remember(entry)
	}
	return p.Run(ctx, script)
}

// isInsideToken reports whether a script ends in an open quote or comment.
func isInsideToken(script string) bool {
	_, isOpen := split(script + ";")
	return isOpen
}

func (p *prompt) complain(err error) {
	switch failure, ok := errors.AsType[*Error](err); {
	case errors.Is(err, context.Canceled):
		p.say("cancelled\n")
	case ok:
		p.say("error: " + Printable(err.Error()) + "\n" + failure.Excerpt)
	case err != nil:
		p.say("error: " + Printable(err.Error()) + "\n")
	}
}
