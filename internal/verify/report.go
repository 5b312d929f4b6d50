package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/verify/compare"
)

// A Report is what a run found. It is also the API's answer.
type Report struct {
	Table      string `json:"tableName"`
	Source     string `json:"source"`
	Rows       int64  `json:"rows"`
	SourceRows int64  `json:"sourceRows"`
	Columns    int    `json:"comparedColumns"`

	Changed   int  `json:"changed"`
	Missing   int  `json:"missing"`
	Extra     int  `json:"extra"`
	Unsettled int  `json:"unsettled"`
	Repaired  int  `json:"repaired"` // of the changed, missing and extra ones, those that were then seen to be equal
	GaveUp    bool `json:"gaveUp"`   // so many keys were found that the rest of the table was left unread

	InFlight int64     `json:"inFlight"` // the keys that differed only until their changes had arrived
	Keys     []Finding `json:"keys"`     // the first of them all
	Skipped  []Skipped `json:"notCompared"`
	Notes    []string  `json:"notes"`
}

// A Finding is a key that differs, or that could not be settled.
type Finding struct {
	Key      string         `json:"key"`
	Kind     compare.Kind   `json:"kind"`
	Cells    []compare.Cell `json:"columns,omitempty"`
	Repaired bool           `json:"repaired,omitempty"`
}

// Skipped is a column of either side that was not compared.
type Skipped struct {
	Column string `json:"column"`
	Reason string `json:"reason"`
}

// Differing returns the number of keys that are known to differ still.
func (r *Report) Differing() int { return r.Changed + r.Missing + r.Extra - r.Repaired }

func (p *plan) report(result *compare.Result, mended map[compare.Key]bool, most int) *Report {
	r := &Report{
		Table: p.def.Name, Source: p.origin.String(), Rows: result.CopyRows, SourceRows: result.SourceRows, Columns: len(p.pairs),
		Repaired: len(mended), GaveUp: result.GaveUp, InFlight: result.Cleared,
		Keys: []Finding{}, Skipped: append([]Skipped{}, p.skipped...), Notes: append([]string{}, p.notes...),
	}
	counts := map[compare.Kind]*int{compare.Changed: &r.Changed, compare.Missing: &r.Missing, compare.Extra: &r.Extra, compare.Unsettled: &r.Unsettled}
	// What is left to do comes first. Shorter keys come before longer ones, which suits numbers.
	rank := func(f compare.Finding) int {
		return slices.Index([]bool{mended[f.Key], f.Kind == compare.Unsettled, true}, true)
	}
	slices.SortFunc(result.Findings, func(a, b compare.Finding) int {
		return cmp.Or(rank(b)-rank(a), len(a.Key)-len(b.Key), cmp.Compare(a.Key, b.Key))
	})
	for _, f := range result.Findings {
		if *counts[f.Kind]++; len(r.Keys) < most {
			r.Keys = append(r.Keys, Finding{p.showKey(f.Key), f.Kind, f.Cells, mended[f.Key]})
		}
	}
	if setting := p.whyRowsLack(); setting != "" {
		r.Notes = append(r.Notes, fmt.Sprintf("missing rows are not checked, since the table's %s leaves rows out; it lacks %d of the source's", setting, result.Lacked))
	}
	if setting := p.whyRowsStay(); setting != "" {
		r.Notes = append(r.Notes, fmt.Sprintf("extra rows are not checked, since the table ignores %s; it has %d", setting, result.Kept))
	}
	if result.Respelled > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d of the rows were compared by their values, since PostgreSQL spells their JSON otherwise", result.Respelled))
	}
	if p.origin.standby && len(result.Findings) > 0 {
		r.Notes = append(r.Notes, "the source is a standby, whose rows may be older than the table's")
	}
	return r
}

func (p *plan) showKey(key compare.Key) string {
	texts := textsOf(key)
	for i, c := range p.key() {
		texts[i] = c.Name + "=" + show(c.Type, &texts[i])
	}
	return list(texts, func(text string) string { return text })
}

// An Event is a line of the API's answer. It has one of its fields, and only the last has no Rows.
type Event struct {
	Rows   *int64  `json:"sourceRows,omitempty"` // read so far
	Report *Report `json:"report,omitempty"`
	Error  string  `json:"error,omitempty"`
}
