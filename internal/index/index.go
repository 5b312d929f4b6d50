package index

import (
	"fmt"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Form is the structure that stands for an index. The numbers are stored in files and never change.
type Form uint8

// The forms.
const (
	RunsForm Form = iota + 1
	BloomForm
	DocumentsForm
)

// IsKnown reports whether f is one of the forms.
func (f Form) IsKnown() bool { return f >= RunsForm && f <= DocumentsForm }

// fewestRows is the size below which a block is scanned as soon as an index of it is opened.
const fewestRows = 512

// FormOf returns the form of an index, and a text that changes when an option that shapes it does.
func FormOf(x *schema.Index) (form Form, options string) {
	switch x.Kind {
	case schema.BloomIndex:
		return BloomForm, fmt.Sprint(falsePositives(x))
	case schema.JSONIndex:
		p := x.Paths
		return DocumentsForm, fmt.Sprintf("%d %t %q %q %q", p.MaxLevels, p.ExcludeArrays, p.Include, p.Exclude, p.ExcludeFields)
	default:
		return RunsForm, ""
	}
}

// Built is the index of one block.
type Built struct {
	// Data has a length that is a multiple of 8. It is empty if the index could never beat a scan of this block.
	Data []byte
	// InOrder says, for RunsForm, that the rows stand as [Order] would put them.
	InOrder bool
}

// Build indexes a chunk that takes so many bytes.
func Build(x *schema.Index, chunk *column.Chunk, size int) (Built, error) {
	form, _ := FormOf(x)
	if form == DocumentsForm {
		data, err := buildDocuments(chunk, size, x.Paths)
		return Built{Data: data}, err
	}
	if form == BloomForm && x.OnKey {
		return Built{}, nil
	}
	values, err := new(column.Reader).Read(chunk, column.Run(0, chunk.Rows()))
	switch {
	case err != nil:
		return Built{}, err
	case form == BloomForm:
		return Built{Data: buildBloom(values, falsePositives(x))}, nil
	}
	return buildRuns(values, size), nil
}

// An Opened index has the field of its form set, or none if the block has no such index.
type Opened struct {
	Runs      *Runs
	Bloom     *Bloom
	Documents *Documents
}

// Open reads what Build made of a chunk of this type and length, and leaves any error in r. The index borrows r's
// bytes, which must start on a multiple of 8. Open checks the structure, so that no later read goes out of bounds.
func Open(form Form, r *codec.Reader, t vector.Type, rows int) Opened {
	switch form {
	case RunsForm:
		return Opened{Runs: openRuns(r, t.Elem(), rows)}
	case BloomForm:
		return Opened{Bloom: openBloom(r)}
	default:
		return Opened{Documents: openDocuments(r, rows)}
	}
}

// appendBuffer appends a length, and then data on a multiple of 8.
func appendBuffer(dst, data []byte) []byte {
	return append(codec.Pad(codec.AppendUint(dst, len(data))), data...)
}

func readBuffer(r *codec.Reader) []byte {
	length := r.UpTo(len(r.Rest()))
	r.Align()
	return r.Take(length)
}

// readChunk returns nil after a failure.
func readChunk(r *codec.Reader, t vector.Type) *column.Chunk {
	chunk, err := column.Open(readBuffer(r))
	if err != nil || chunk.Type() != t {
		r.Fail("an index holds a malformed chunk")
		return nil
	}
	return chunk
}
