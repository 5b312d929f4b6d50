package main

import (
	"fmt"

	"github.com/gamay-db/gamay/internal/verify"
	"github.com/gamay-db/gamay/internal/verify/compare"
)

func printVerified(out *printer, r *verify.Report, repairing bool) {
	for _, f := range r.Keys {
		line := fmt.Sprintf("%-9s %s", f.Kind, f.Key)
		if f.Repaired {
			line += "  (repaired)"
		} else if repairing && !r.GaveUp && f.Kind != compare.Unsettled {
			line += "  (not equal after its repair)"
		}
		out.line(line)
		for _, cell := range f.Cells {
			out.line(fmt.Sprintf("            %s is %s here, and %s in the source", cell.Column, cell.Copy, cell.Source))
		}
	}
	found := r.Changed + r.Missing + r.Extra
	if more := found + r.Unsettled - len(r.Keys); more > 0 {
		out.line(fmt.Sprintf("and %d more; --show prints them", more))
	}
	for _, s := range r.Skipped {
		out.line(fmt.Sprintf("not compared: %s: %s", s.Column, s.Reason))
	}
	for _, note := range r.Notes {
		out.line("note: " + note)
	}
	if r.GaveUp {
		out.line("note: so many keys were found that the rest was left unread, and none is repaired; if they differ, rebuild the table")
	}
	out.line(summaryOf(r))
}

func summaryOf(r *verify.Report) string {
	found := r.Changed + r.Missing + r.Extra
	summary := fmt.Sprintf("%s against %s, %s in %s: ", r.Table, r.Source, plural(r.SourceRows, "row"), plural(r.Columns, "column"))
	switch {
	case found > 0:
		summary += fmt.Sprintf("%d changed, %d missing, %d extra", r.Changed, r.Missing, r.Extra)
	case r.Unsettled > 0:
		summary += "no difference found"
	case len(r.Skipped) > 0:
		summary += fmt.Sprintf("equal, with %s not compared", plural(len(r.Skipped), "column"))
	default:
		summary += "equal"
	}
	if r.Repaired > 0 {
		summary += fmt.Sprintf("; %d repaired", r.Repaired)
	}
	if r.Unsettled > 0 {
		summary += fmt.Sprintf("; %d unsettled", r.Unsettled)
	}
	if r.InFlight > 0 {
		summary += fmt.Sprintf("; %s caught up meanwhile", plural(r.InFlight, "key"))
	}
	return summary
}
