package schema

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
	"github.com/gamay-db/gamay/internal/vector"
)

// An IndexKind is one of Pinot's indexes, by its name under fieldConfigList[].indexes.
type IndexKind string

// The kinds that Gamay builds.
const (
	InvertedIndex IndexKind = "inverted"
	RangeIndex    IndexKind = "range"
	SortedIndex   IndexKind = "sorted"
	BloomIndex    IndexKind = "bloom"
	JSONIndex     IndexKind = "json"
)

// An Index is one index of one column. It changes how soon an answer comes, and never the answer.
type Index struct {
	Column string
	Type   vector.Type // of the column
	Kind   IndexKind
	// OnKey says that the column is the whole primary key of an upsert table, so the key index finds its values.
	OnKey bool

	FalsePositives float64 // the share that a BloomIndex may have; 0 for the default
	Paths          JSONPaths
}

// JSONPaths limits the paths that a JSONIndex stores. The zero value allows all.
type JSONPaths struct {
	MaxLevels                       int // 0 for any depth
	ExcludeArrays                   bool
	Include, Exclude, ExcludeFields []string
}

// SortedBy returns the index of the column by which merges order rows, or nil.
func (def *Definition) SortedBy() *Index {
	if at := slices.IndexFunc(def.Indexes, func(x Index) bool { return x.Kind == SortedIndex }); at >= 0 {
		return &def.Indexes[at]
	}
	return nil
}

// An indexConfig is one mention of an index. A later one replaces an earlier one of the same column and kind.
type indexConfig struct {
	Index
	column   reference
	disabled bool
}

func readIndexes(config, fields *document.Node) (all []indexConfig) {
	config.Accept("bloomFilterConfigs", "jsonIndexConfigs") // what is not read of these is kept, without effect
	for _, list := range []struct {
		key  string
		kind IndexKind
	}{
		{"invertedIndexColumns", InvertedIndex}, {"rangeIndexColumns", RangeIndex}, {"sortedColumn", SortedIndex},
		{"bloomFilterColumns", BloomIndex}, {"jsonIndexColumns", JSONIndex},
	} {
		for _, item := range config.Get(list.key).Items() {
			all = append(all, indexConfig{Index: Index{Kind: list.kind}, column: readReference(item)})
		}
	}
	for _, options := range config.Get("bloomFilterConfigs").Members() {
		all = append(all, readIndexOptions(BloomIndex, reference{options.Key(), options.Path()}, options))
	}
	for _, options := range config.Get("jsonIndexConfigs").Members() {
		all = append(all, readIndexOptions(JSONIndex, reference{options.Key(), options.Path()}, options))
	}
	for _, f := range fields.Items() {
		all = append(all, readFieldIndexes(f)...)
	}
	return all
}

func readFieldIndexes(f *document.Node) (all []indexConfig) {
	f.Accept("*")
	column, types := readReference(f.Get("name").Required()), f.Get("indexTypes").Items()
	for _, kind := range []IndexKind{InvertedIndex, RangeIndex, SortedIndex, BloomIndex, JSONIndex} {
		isKind := func(n *document.Node) bool { return n.Is(string(kind)) }
		if options := f.Get("indexes").Get(string(kind)); options.Exists() {
			all = append(all, readIndexOptions(kind, column, options))
		} else if isKind(f.Get("indexType")) || slices.ContainsFunc(types, isKind) {
			all = append(all, indexConfig{Index: Index{Kind: kind}, column: column})
		}
	}
	return all
}

func readIndexOptions(kind IndexKind, column reference, options *document.Node) indexConfig {
	c := indexConfig{Index: Index{Kind: kind}, column: column, disabled: options.Get("disabled").Bool(false)}
	if share := options.Get("fpp"); kind == BloomIndex && share.Exists() {
		var err error
		// Pinot takes 0 for its default.
		if c.FalsePositives, err = strconv.ParseFloat(share.Text(), 64); err != nil || !(c.FalsePositives >= 0 && c.FalsePositives < 1) {
			share.Failf("must be a number between 0 and 1")
		}
	}
	if kind == JSONIndex {
		texts := func(key string) (list []string) {
			for _, item := range options.Get(key).Items() {
				list = append(list, item.Text())
			}
			return list
		}
		c.Paths = JSONPaths{
			MaxLevels: int(max(options.Get("maxLevels").Int(math.MinInt32, math.MaxInt32), 0)), ExcludeArrays: options.Get("excludeArray").Bool(false),
			Include: texts("includePaths"), Exclude: texts("excludePaths"), ExcludeFields: texts("excludeFields"),
		}
	}
	return c
}

// resolveIndexes returns the indexes in the order of their columns' names, so that equal configs give equal lists.
func resolveIndexes(s *Schema, configs []indexConfig) (indexes []Index, err error) {
	for _, c := range configs {
		description, fits := c.Kind.needs()
		place, err := s.find(c.column, description, func(f field) bool { return c.disabled || fits(f.Type) })
		if err != nil {
			return nil, err
		}
		indexes = slices.DeleteFunc(indexes, func(x Index) bool { return x.Column == c.column.name && x.Kind == c.Kind })
		if place < 0 || c.disabled {
			continue
		}
		if c.Kind == SortedIndex && slices.ContainsFunc(indexes, func(x Index) bool { return x.Kind == SortedIndex }) {
			c.Kind = RangeIndex // as in Pinot, only the first orders the rows
		}
		c.Column, c.Type = c.column.name, s.fields[place].Type
		indexes = append(indexes, c.Index)
	}
	slices.SortFunc(indexes, func(a, b Index) int { return cmp.Or(cmp.Compare(a.Column, b.Column), cmp.Compare(a.Kind, b.Kind)) })
	return slices.CompactFunc(indexes, func(a, b Index) bool { return a.Column == b.Column && a.Kind == b.Kind }), nil
}

// needs describes the columns that can have an index of this kind.
func (k IndexKind) needs() (description string, fits func(vector.Type) bool) {
	switch k {
	case JSONIndex:
		return "a single-value STRING or JSON column, which a JSON index needs", func(t vector.Type) bool { return t == vector.String || t == vector.JSON }
	case SortedIndex:
		return "a single-value column, which sorting needs", func(t vector.Type) bool { return !t.IsList() }
	case BloomIndex:
		return "of a type other than BOOLEAN, which a bloom filter needs", func(t vector.Type) bool { return t.Elem() != vector.Bool }
	default:
		return "", func(vector.Type) bool { return true }
	}
}
