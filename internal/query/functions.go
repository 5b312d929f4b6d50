package query

import (
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/query/internal/aggregate"
	"github.com/gamay-db/gamay/internal/query/internal/window"
	"github.com/gamay-db/gamay/internal/sql/expr"
)

// Functions describes every function that a query can call, by name. Callers must not change the lists in it.
func Functions() []expr.Reference {
	all := expr.References()
	for _, f := range aggregate.All() {
		if f.Refusal != "" {
			continue
		}
		aliases := f.Aliases
		if f.Elements {
			aliases = append(slices.Clip(aliases), f.Name+"MV")
		}
		all = append(all, expr.Reference{
			Name: f.Name, Kind: "aggregate", Aliases: aliases, Signatures: []string{f.Usage()}, Doc: f.Doc, Example: f.Example.SQL,
		})
	}
	for _, f := range window.All() {
		all = append(all, expr.Reference{
			Name: f.Name, Kind: "window", Signatures: []string{f.Usage() + " OVER (...)"}, Doc: f.Doc, Example: f.Example.SQL + " OVER (ORDER BY k)",
		})
	}
	slices.SortStableFunc(all, func(a, b expr.Reference) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	return all
}
