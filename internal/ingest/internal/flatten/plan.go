package flatten

import (
	"maps"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Plan says which paths of a table's messages give which flat names. It never changes.
type Plan struct {
	schema.Flatten
	plain, envelope     routes
	upserts, noDebezium bool
	extendsKeys         bool // not if the table's key is made of the text of a record's key
	placeholder         []byte
}

// routes has a stop for each path that matters, and for each path on the way to one. A path is the names that lead
// from a message to a value, with the delimiter between them.
type routes map[string]*stop

type stop struct {
	outputs []output
	unnests bool
	leadsOn bool
}

// An output is a flat name, as one path gives it.
type output struct {
	name    string
	quoted  []byte
	part    part
	renamed bool
	toJSON  bool // it can tell a list from the list's text, which a single-value column cannot
}

// A part is how much of a value an output takes.
type part uint8

const (
	whole part = iota
	keys
	values
)

var partSuffixes = [...]string{keys: "__KEYS", values: "__VALUES"}

// Compile returns nil if a table's messages need nothing added.
func Compile(def *schema.Definition) *Plan {
	p := &Plan{
		Flatten: schema.Flatten{Delimiter: "."}, plain: routes{}, envelope: routes{},
		upserts: def.Upsert != nil, noDebezium: def.Debezium.Disabled, placeholder: []byte(def.Debezium.Placeholder),
	}
	p.extendsKeys = p.upserts && !slices.Contains(keyNames(def), "__key")
	if def.Flatten != nil {
		p.Flatten = *def.Flatten
	}
	for _, in := range Inputs(def) {
		out := output{name: in.Name, quoted: jsontext.AppendString(nil, in.Name), toJSON: in.Type.IsList() || in.Type == vector.Variant}
		if def.Flatten != nil {
			p.addOutput(in.Name, out)
		}
		for out.part = keys; out.part <= values; out.part++ {
			if source, ok := strings.CutSuffix(in.Name, partSuffixes[out.part]); ok && source != "" {
				p.addOutput(source, out)
			}
		}
	}
	for _, name := range p.Unnest {
		p.visit(name, func(s *stop) { s.unnests = true })
	}
	if len(p.plain) == 0 {
		return nil
	}
	return p
}

// addOutput takes the value of a flat name as it is after renaming.
func (p *Plan) addOutput(source string, out output) {
	add := func(s *stop) {
		if !slices.ContainsFunc(s.outputs, func(o output) bool { return o.name == out.name }) {
			s.outputs = append(s.outputs, out)
		}
	}
	p.visit(source, add)
	out.renamed = true
	for _, prefix := range slices.Sorted(maps.Keys(p.RenamePrefixes)) {
		if rest, ok := strings.CutPrefix(source, p.RenamePrefixes[prefix]); ok {
			p.visit(prefix+rest, add)
		}
	}
}

// visit makes the stops that a name can stand for. As everywhere, payload names the message itself, and the fields of
// an envelope's row can be named without after.
func (p *Plan) visit(name string, do func(s *stop)) {
	do(p.stop(p.plain, name))
	do(p.stop(p.envelope, name))
	do(p.stop(p.envelope, "after"+p.Delimiter+name))
	if inner, ok := strings.CutPrefix(name, "payload"+p.Delimiter); ok {
		do(p.stop(p.plain, inner))
		do(p.stop(p.envelope, inner))
		do(p.stop(p.envelope, "after"+p.Delimiter+inner))
	}
}

func (p *Plan) stop(r routes, path string) *stop {
	at := func(path string) *stop {
		if r[path] == nil {
			r[path] = &stop{}
		}
		return r[path]
	}
	for end := range path {
		if strings.HasPrefix(path[end:], p.Delimiter) {
			at(path[:end]).leadsOn = true
		}
	}
	return at(path)
}
