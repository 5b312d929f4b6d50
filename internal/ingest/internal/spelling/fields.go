package spelling

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/ingest/internal/flatten"
	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A field is a name in a file's rows.
type field struct {
	typ    vector.Type // of the column that takes its value as it is; else Null or Variant
	isRead bool
}

// fields matches a file's names to a table's.
type fields struct {
	def      *schema.Definition
	inputs   []flatten.Input
	isFound  []bool            // by input
	known    map[string]*field // by name as JSON
	unread   []string
	takesAny bool // the table's inputs do not tell which names it reads
	isNested bool // some row holds its fields further down
}

const (
	mostKnownNames = 10_000
	mostNamesShown = 10
)

// eventMembers mark a change event, whose row lies inside it.
var eventMembers = []string{"payload", "after", "before"}

func newFields(def *schema.Definition) *fields {
	f := &fields{def: def, inputs: flatten.Inputs(def), known: map[string]*field{}}
	f.isFound = make([]bool, len(f.inputs))
	f.takesAny = def.Debezium.AutoAddColumns || flatten.Compile(def) != nil ||
		slices.ContainsFunc(f.inputs, func(in flatten.Input) bool { return in.Name == "payload" })
	return f
}

func (f *fields) named(raw []byte) *field {
	found := f.known[string(raw)]
	if found == nil {
		if found = f.match(string(jsontext.Text(raw))); len(f.known) < mostKnownNames {
			f.known[string(raw)] = found
		}
	}
	return found
}

func (f *fields) match(name string) *field {
	at := flatten.FindInput(f.inputs, name)
	switch {
	case at >= 0:
		f.isFound[at] = true
		if _, isEncoded := f.def.Debezium.ColumnTypes[name]; isEncoded {
			return &field{isRead: true}
		}
		return &field{typ: f.inputs[at].Type, isRead: true}
	case slices.Contains(eventMembers, name) && !f.def.Debezium.Disabled:
		f.isNested = true
		return &field{isRead: true}
	case !strings.HasPrefix(name, "__") && len(f.unread) <= mostNamesShown && !slices.Contains(f.unread, name):
		f.unread = append(f.unread, name)
	}
	return &field{}
}

func (f *fields) warnings() (warnings []string) {
	if f.takesAny || f.isNested || len(f.known) == 0 {
		return nil
	}
	var missing []string
	for i, in := range f.inputs {
		if !f.isFound[i] && !strings.HasPrefix(in.Name, "__") {
			missing = append(missing, in.Name)
		}
	}
	if len(f.unread) > 0 {
		warnings = append(warnings, "the table does not read "+list(f.unread))
	}
	if len(missing) > 0 {
		warnings = append(warnings, "no row has "+list(missing))
	}
	return warnings
}

func list(names []string) string {
	var shown []string
	for _, name := range names[:min(len(names), mostNamesShown)] {
		shown = append(shown, vector.Excerpt(name))
	}
	if len(names) > mostNamesShown {
		shown = append(shown, "...")
	}
	return strings.Join(shown, ", ")
}
