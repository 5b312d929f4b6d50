package differential

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/duckdb/duckdb-go/v2"
)

// An outcome is how a query went. It has a fault unless the systems agree.
type outcome struct {
	fault  string // the same for failures of one kind
	detail string
	rows   int
	// secondOpinion means that DuckDB gave Gamay's answer only with its optimizer off or the query spelt out, so its first was wrong.
	secondOpinion bool
	// unanswered means that DuckDB owned to a bug of its own, with its optimizer on and off.
	unanswered bool
	spent      [2]time.Duration // by dialect
}

const wrongRows = "the answers differ"

var particulars = regexp.MustCompile(`"[^"]*"|[0-9]+|\n(?s:.*)`)

func (s systems) check(ctx context.Context, q query) (o outcome) {
	start := time.Now()
	got, gamayErr := s.askGamay(ctx, q.text(gamaySQL))
	o.spent[gamaySQL], o.rows = time.Since(start), len(got)
	want, duckErr := askDuckDB(ctx, s.duck, q.text(duckSQL))
	o.spent[duckSQL] = time.Since(start) - o.spent[gamaySQL]

	switch {
	case gamayErr != nil && duckErr != nil:
		o.fault, o.detail = "both fail: "+particulars.ReplaceAllString(duckErr.Error(), ""), fmt.Sprint(gamayErr, "\n", duckErr)
	case gamayErr != nil:
		o.fault, o.detail = "Gamay fails: "+particulars.ReplaceAllString(gamayErr.Error(), ""), gamayErr.Error()
	case duckErr != nil:
		o.fault, o.detail = "DuckDB fails: "+particulars.ReplaceAllString(duckErr.Error(), ""), duckErr.Error()
	default:
		if o.detail = difference(got, want, q.ordered()); o.detail != "" {
			o.fault = wrongRows
		}
	}
	if o.fault != "" && gamayErr == nil {
		s.askAgain(ctx, q, got, isInternal(duckErr), &o)
	}
	return o
}

func (s systems) askAgain(ctx context.Context, q query, got []record, brokeBefore bool, o *outcome) {
	want, err := s.askPlainDuckDB(ctx, q.text(duckSQL))
	agrees := func(want []record, err error) bool { return err == nil && difference(got, want, q.ordered()) == "" }
	switch {
	case agrees(want, err) || agrees(askDuckDB(ctx, s.duck, q.text(speltOutSQL))) ||
		agrees(askDuckDB(ctx, s.duck, q.text(inlinedSQL))):
		o.fault, o.secondOpinion = "", true
	case brokeBefore && isInternal(err):
		o.fault, o.unanswered, o.rows = "", true, 0
	}
}

func isInternal(err error) bool {
	duckErr, ok := errors.AsType[*duckdb.Error](err)
	return ok && duckErr.Type == duckdb.ErrorTypeInternal
}

// shrink returns as short a query as it finds for which fails holds. It changes the nodes of q.
func shrink(q query, fails func(query) bool) query {
	length := len(q.text(gamaySQL))
	accept := func(candidate query) bool {
		n := len(candidate.text(gamaySQL))
		if n >= length || !fails(candidate) {
			return false
		}
		q, length = candidate, n
		return true
	}
	replace := func(n *node, with node) bool {
		was := *n
		if *n = with; accept(q) {
			return true
		}
		*n = was
		return false
	}
	for before := length + 1; length < before; {
		before = length
		q.walk(func(n *node) {
			if n.isQuery {
				accept(query{node: n})
			}
		})
		q.walk(func(n *node) {
			if slices.ContainsFunc(n.simpler, func(simpler *node) bool { return replace(n, *simpler) }) {
				return
			}
			for i := len(n.kids) - 1; n.droppable && i >= 0 && len(n.kids) > 1; i-- {
				replace(n, *droppable(n.separator, slices.Delete(slices.Clone(n.kids), i, i+1)...))
			}
		})
	}
	return q
}
