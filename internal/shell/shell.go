package shell

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gamay-db/gamay/internal/client"
	"github.com/gamay-db/gamay/internal/sql"
)

// A Shell runs statements on one server, and remembers the options that SET gives.
type Shell struct {
	server  *client.Client
	format  Format
	out     output
	log     io.Writer
	options map[string]sql.Option // by key in lower case
	// interactive has each answer followed by its count and time.
	interactive bool
}

// New returns a shell that prints answers to out, and anything else to log.
func New(server *client.Client, format Format, out, log io.Writer) *Shell {
	file, _ := out.(*os.File)
	isTerminal := IsTerminal(file)
	return &Shell{
		server: server, format: format, log: log, options: map[string]sql.Option{},
		out: output{bufio.NewWriter(out), isTerminal, isTerminal && os.Getenv("NO_COLOR") == ""},
	}
}

// IsTerminal reports whether a file, which may be nil, is a terminal.
func IsTerminal(file *os.File) bool { return file != nil && term.IsTerminal(int(file.Fd())) }

// ReadScript reads UTF-8, or UTF-16 with a byte order mark.
func ReadScript(r io.Reader) (string, error) {
	text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	return string(text), err
}

// Run runs the statements of a script in order, up to the first that fails. That failure is an *Error.
func (s *Shell) Run(ctx context.Context, script string) error {
	if !utf8.ValidString(script) { // JSON would change its literals without a word
		return errors.New("the SQL is not UTF-8")
	}
	statements, _ := split(script)
	if len(statements) == 0 {
		return errors.New("there is no statement to run")
	}
	// Pinot lets SET follow its query, and at the end of a script it could mean nothing else.
	if last := statements[len(statements)-1]; !s.interactive && last.isSetting() {
		for len(statements) > 1 && statements[len(statements)-1].isSetting() {
			statements = statements[:len(statements)-1]
		}
		statements[len(statements)-1].To = last.To
	}
	for i, statement := range statements {
		if i > 0 && !statements[i-1].isSetting() && !s.interactive && (s.format == Table || s.format == Vertical) {
			s.out.put("\n")
		}
		var err error
		if statement.isSetting() {
			err = s.set(ctx, statement.text())
		} else {
			err = s.show(ctx, statement.text())
		}
		if failure, ok := errors.AsType[*client.QueryError](err); ok {
			return statement.locate(failure.Message, len(statements) > 1)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// set has the server try an option first, so that a bad one cannot fail every later statement.
func (s *Shell) set(ctx context.Context, text string) error {
	text += "; SELECT 1"
	if _, err := s.firstColumn(ctx, text); err != nil {
		return err
	}
	parsed, err := sql.Parse(text, sql.Limits{})
	if err != nil {
		return err
	}
	for _, option := range parsed.Options {
		if strings.Contains(option.Key+option.Value, ";") {
			return errors.New("an option cannot hold a semicolon")
		}
		s.options[strings.ToLower(option.Key)] = option
	}
	return nil
}

func (s *Shell) queryOptions() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(s.options)) {
		pairs = append(pairs, s.options[key].Key+"="+s.options[key].Value)
	}
	return strings.Join(pairs, ";")
}

func (s *Shell) show(ctx context.Context, text string) error {
	start, w := time.Now(), &countingWriter{writer: s.format.writer(s.out)}
	err := s.server.Query(ctx, text, s.queryOptions(), w)
	elapsed := time.Since(start)
	if err == nil {
		w.end()
	}
	if err = cmp.Or(s.out.Flush(), err); err == nil && s.interactive {
		noun := "rows"
		if w.rows == 1 {
			noun = "row"
		}
		s.say(fmt.Sprintf("(%d %s, %.1f ms)\n", w.rows, noun, elapsed.Seconds()*1000))
	}
	return err
}

// say writes a line of the shell's own.
func (s *Shell) say(text string) { _, _ = fmt.Fprintln(s.log, text) }

type countingWriter struct {
	writer
	rows int
}

func (w *countingWriter) Row(cells []json.RawMessage) error {
	w.rows++
	return w.writer.Row(cells)
}

func (s *Shell) firstColumn(ctx context.Context, text string) ([]string, error) {
	var texts firstCells
	err := s.server.Query(ctx, text, s.queryOptions(), &texts)
	return texts, err
}

type firstCells []string

func (*firstCells) Begin([]client.Column) error { return nil }

func (f *firstCells) Row(cells []json.RawMessage) error {
	*f = append(*f, textOf(cells[0]))
	return nil
}
