package index

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/gamay-db/gamay/internal/codec"
	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/vector"
)

// A path is stored if at least one in frequentShare of a block's sampled documents has a scalar there.
const (
	sampledDocuments = 256
	frequentShare    = 16
	mostPaths        = 64
	mostLevels       = 16
	mostCandidates   = 4096 // documents whose keys are data would otherwise never stop adding some
)

// Documents holds the frequent paths of one block of a JSON column.
type Documents struct {
	paths map[string]*Path
}

// Path returns the path with this Key, or nil if it is not stored. d may be nil.
func (d *Documents) Path(key string) *Path {
	if d == nil {
		return nil
	}
	return d.paths[key]
}

// buildDocuments stores paths, the smallest first, until they take half as much as the column does.
func buildDocuments(docs *column.Chunk, size int, limits schema.JSONPaths) ([]byte, error) {
	if docs.Rows() < fewestRows {
		return nil, nil
	}
	patterns, err := frequentPatterns(docs, limits)
	if err != nil || len(patterns) == 0 {
		return nil, err
	}
	paths, err := Extract(context.Background(), docs, patterns)
	if err != nil {
		return nil, err
	}
	keys := map[*Path]string{}
	for i, p := range paths {
		keys[p] = Key(patterns[i])
	}
	slices.SortStableFunc(paths, func(a, b *Path) int { return cmp.Compare(a.Size(), b.Size()) })
	kept := 0
	for room := size / 2; kept < len(paths) && paths[kept].Size() <= room; kept++ {
		room -= paths[kept].Size()
	}
	if kept == 0 {
		return nil, nil
	}
	data := codec.AppendUint(appendMask(appendMask(nil, paths[0].NullRows), paths[0].Invalid), kept)
	for _, p := range paths[:kept] {
		data = appendBuffer(appendMask(codec.AppendBytes(data, keys[p]), p.firsts), p.stored)
	}
	return data, nil
}

func appendMask(dst []byte, mask column.Mask) []byte { return appendBuffer(dst, arrow.GetBytes(mask)) }

// readMask returns nil for an empty buffer.
func readMask(r *codec.Reader) column.Mask {
	if buffer := readBuffer(r); len(buffer) > 0 {
		return arrow.GetData[uint64](buffer)
	}
	return nil
}

func openDocuments(r *codec.Reader, rows int) *Documents {
	fits := func(mask column.Mask, n int) bool {
		return mask == nil || n > 0 && len(mask) == wordsFor(n) && mask[len(mask)-1]>>((n-1)%64) <= 1
	}
	d, nulls, invalid := &Documents{paths: map[string]*Path{}}, readMask(r), readMask(r)
	for range r.Count() {
		key := r.Text()
		p := &Path{NullRows: nulls, Invalid: invalid, firsts: readMask(r), Values: readChunk(r, vector.String)}
		if r.Err() != nil {
			return nil
		}
		if n := p.Values.Rows(); !fits(nulls, rows) || !fits(invalid, rows) || !fits(p.firsts, n) ||
			p.firsts == nil && n != rows || p.firsts != nil && (p.firsts.Count() != rows || !p.firsts.Has(0)) {
			r.Fail("the JSON path %s does not fit its block", key)
		}
		d.paths[key] = p
	}
	return d
}

// A survey counts, for each path to a scalar, the documents that have it.
type survey struct {
	schema.JSONPaths // with Include and Exclude as Keys
	found            map[string]*candidate
	document         int
}

type candidate struct {
	pattern         jsonpath.Pattern
	documents, last int
}

func frequentPatterns(docs *column.Chunk, limits schema.JSONPaths) (patterns []jsonpath.Pattern, err error) {
	rows := make([]uint32, sampledDocuments)
	for i := range rows {
		stride := docs.Rows() / len(rows)
		rows[i] = uint32(i*stride + i%stride) // not in step with kinds of document that take turns
	}
	sample, err := new(column.Reader).Read(docs, column.Pick(rows))
	if err != nil {
		return nil, err
	}
	s := survey{JSONPaths: limits, found: map[string]*candidate{}}
	s.Include, s.Exclude, s.MaxLevels = keysOf(s.Include), keysOf(s.Exclude), min(cmp.Or(s.MaxLevels, mostLevels), mostLevels)
	for i := range rows {
		if !sample.IsNull(i) && jsonpath.Validate(sample.Bytes(i)) == nil {
			s.document++
			s.visit(jsonpath.Compact(nil, sample.Bytes(i)), jsonpath.Pattern{nil}, 0)
		}
	}
	keys := slices.Sorted(maps.Keys(s.found))
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(s.found[b].documents, s.found[a].documents) })
	for _, key := range keys[:min(len(keys), mostPaths)] {
		if c := s.found[key]; c.documents*frequentShare >= s.document || len(s.Include) > 0 {
			patterns = append(patterns, c.pattern)
		}
	}
	return patterns, nil
}

// keysOf lets a text that is no pattern stand for itself, which matches nothing.
func keysOf(texts []string) []string {
	keys := slices.Clone(texts)
	for i, text := range texts {
		if pattern, err := jsonpath.ParsePattern(text); err == nil {
			keys[i] = Key(pattern)
		}
	}
	return keys
}

func (s *survey) visit(raw []byte, at jsonpath.Pattern, level int) {
	isArray := jsonpath.IsArray(raw)
	if !isArray && !jsonpath.IsObject(raw) {
		if level > 0 && !jsonpath.IsNull(raw) {
			s.count(at)
		}
		return
	}
	if level == s.MaxLevels || isArray && s.ExcludeArrays {
		return
	}
	for rawName, value := range jsonpath.Members(raw) {
		inner := slices.Clone(at)
		if isArray {
			s.visit(value, append(inner, nil), level+1)
		} else if name := string(jsonpath.Unquote(nil, rawName)); !slices.Contains(s.ExcludeFields, name) {
			inner[len(at)-1] = append(slices.Clip(at[len(at)-1]), jsonpath.Step{Name: name})
			s.visit(value, inner, level+1)
		}
	}
}

func (s *survey) count(pattern jsonpath.Pattern) {
	key := Key(pattern)
	c := s.found[key]
	if c == nil {
		encloses := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
		if len(s.found) == mostCandidates || slices.ContainsFunc(s.Exclude, encloses) || len(s.Include) > 0 && !slices.ContainsFunc(s.Include, encloses) {
			return
		}
		c = &candidate{pattern: pattern}
		s.found[key] = c
	}
	if c.last != s.document {
		c.documents, c.last = c.documents+1, s.document
	}
}
