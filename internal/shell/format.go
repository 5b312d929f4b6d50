package shell

import (
	"bufio"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/client"
	"github.com/gamay-db/gamay/internal/jsonpath"
)

// A Format is a form of output. It serves as a flag's value.
type Format string

// The formats.
const (
	Table     Format = "table"
	Vertical  Format = "vertical"
	CSV       Format = "csv"
	JSON      Format = "json"
	JSONLines Format = "jsonl"
)

// Formats names them all.
var Formats = []string{string(Table), string(Vertical), string(CSV), string(JSON), string(JSONLines)}

// Type names a format in a flag's help.
func (f *Format) Type() string { return "format" }

func (f *Format) String() string { return string(*f) }

// Set takes a format's name in any letter case.
func (f *Format) Set(name string) error {
	if name = strings.ToLower(name); !slices.Contains(Formats, name) {
		return errors.New("expected one of " + strings.Join(Formats, ", "))
	}
	*f = Format(name)
	return nil
}

// A writer prints one answer. end is called only once all of it has come.
type writer interface {
	client.RowSink
	end()
}

// An output keeps its first error, and gives it again at each write.
type output struct {
	*bufio.Writer
	isTerminal, hasColour bool
}

func (f Format) writer(out output) writer {
	switch f {
	case CSV:
		return &csvWriter{out: out}
	case JSON, JSONLines:
		return &jsonWriter{out: out, asLines: f == JSONLines}
	case Vertical:
		return &verticalWriter{out: out}
	}
	return &tableWriter{out: out}
}

func (o output) put(texts ...string) {
	for _, text := range texts {
		_, _ = o.WriteString(text) // endLine or Flush reports it
	}
}

func (o output) endLine() error { return o.WriteByte('\n') }

// textOf returns a string's text, and any other cell as the server wrote it.
func textOf(cell json.RawMessage) string {
	if jsonpath.IsString(cell) {
		return string(jsonpath.Unquote(nil, cell))
	}
	return string(cell)
}
