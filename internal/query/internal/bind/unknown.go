package bind

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/suggest"
	"github.com/gamay-db/gamay/internal/vector"
)

// unknown returns the error for a name that no scope has, with the nearest that one does.
func (s *scope) unknown(name *sql.Column, list *selectList) error {
	all := &scope{sources: s.sources}
	for o := s.env.outer; o != nil; o = o.parent {
		all.sources = slices.Concat(all.sources, o.scope.sources)
	}
	sources := all.sources
	if len(sources) == 0 {
		return sql.Errorf(sql.UnknownColumn, name.Span(), "there is no column %q, because the query has no FROM", name.Name)
	}
	if name.Table != "" {
		if sources = all.called(name.Table); len(sources) == 0 {
			return all.unknownQualifier(name.Table, name.Span())
		}
	}
	var known []string
	for _, from := range sources {
		for _, c := range from.columns {
			known = append(known, c.name)
		}
	}
	if list != nil {
		known = append(known, slices.Sorted(maps.Keys(list.exact))...)
	}
	err := sql.Errorf(sql.UnknownColumn, name.Span(), "none of %s has a column %s", listOf(sources), vector.Excerpt(name.Name))
	if from := sources[0]; len(sources) == 1 && from.table != "" {
		err.Msg = "table " + strconv.Quote(from.table) + " has no column " + vector.Excerpt(name.Name)
	} else if len(sources) == 1 {
		err.Msg = from.String() + " has no column " + vector.Excerpt(name.Name)
	}
	err.Hint = suggest.Hint(name.Name, known)
	if slices.ContainsFunc(absentVirtualColumns, func(absent string) bool { return strings.EqualFold(absent, name.Name) }) {
		err.Msg, err.Hint = "Pinot's virtual column "+name.Name+" is not supported", "the only one here is $segmentName"
	}
	return err
}

var absentVirtualColumns = []string{"$docId", "$hostName", "$partitionId", "$creationTime", "$startTime", "$endTime", "$totalDocs", "$crc"}

func (s *scope) unknownQualifier(qualifier string, at sql.Span) error {
	return sql.Errorf(sql.UnknownTable, at, "the query has no table %s; it reads from %s", vector.Excerpt(qualifier), listOf(s.sources))
}

func listOf(sources []*source) string {
	const most = 8
	var names []string
	for _, from := range sources[:min(len(sources), most)] {
		names = append(names, from.String())
	}
	if len(sources) > most {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}
