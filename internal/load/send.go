package load

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sort"
	"strings"

	"github.com/gamay-db/gamay/internal/client"
)

// mostReasons is how many of a file's rejections are explained.
const mostReasons = 10

// send pushes a batch's rows, in as many parts as the server's limit asks for.
func (l *loader) send(ctx context.Context, b *batch, report *Report) error {
	for rows := b.rows; len(rows) > 0 && ctx.Err() == nil; {
		n := max(1, sort.Search(len(rows), func(i int) bool { return rows[i].to-rows[0].from > l.batchBytes }))
		part := rows[:n]
		lines := b.lines[part[0].from:part[n-1].to]
		counts, err := l.server.Push(context.WithoutCancel(ctx), l.Table, lines, l.PushOptions)
		refusal, isRefusal := errors.AsType[*client.Error](err)
		isUntouched := isRefusal && refusal.Status < http.StatusInternalServerError && refusal.Counts == client.Counts{}
		switch isTooLarge := isUntouched && refusal.Status == http.StatusRequestEntityTooLarge; {
		case isTooLarge && n > 1:
			l.batchBytes = len(lines) / 2
			continue
		case isTooLarge:
			part[0].fault = fmt.Errorf("the row has %d bytes, and the server's --max-push-size is less", len(lines))
		case isUntouched:
			return err
		case err != nil:
			report.Unsure = int64(n)
			return err
		}
		l.account(context.WithoutCancel(ctx), b, part, counts, report)
		rows = rows[n:]
	}
	return ctx.Err()
}

func (l *loader) account(ctx context.Context, b *batch, rows []row, counts client.Counts, report *Report) {
	report.Done, report.Accepted, report.Rejected = report.Done+int64(len(rows)), report.Accepted+counts.Accepted, report.Rejected+counts.Rejected
	var reasons map[int64]string
	if counts.Rejected > 0 && len(report.Reasons) < mostReasons {
		reasons = l.explain(ctx, b, rows, counts.Rejected)
	}
	for _, r := range rows {
		reason := reasons[r.number]
		if r.fault != nil {
			report.Rejected, reason = report.Rejected+1, r.fault.Error()
		}
		if reason != "" && len(report.Reasons) < mostReasons {
			report.Reasons = append(report.Reasons, r.place()+": "+reason)
		}
	}
}

// explain finds a push's rejections among the table's latest, and returns their reasons by row. If others were rejected
// meanwhile, only a message's text shows that it is this push's.
func (l *loader) explain(ctx context.Context, b *batch, rows []row, rejected int64) map[int64]string {
	latest, err := l.server.Rejected(ctx, l.Table)
	if err != nil {
		return nil // the count stands, and the next push will meet the same failure
	}
	isAlone := latest.Total == l.rejectedSoFar+rejected
	if l.rejectedSoFar = latest.Total; isAlone {
		latest.Messages = latest.Messages[:min(int64(len(latest.Messages)), rejected)]
	}
	sent := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r.fault != nil })
	reasons := map[int64]string{}
	for _, m := range latest.Messages {
		if m.Partition >= 0 || m.Offset < 0 || m.Offset >= int64(len(sent)) {
			continue
		}
		if r := sent[m.Offset]; reasons[r.number] == "" && (isAlone || strings.HasPrefix(string(b.lines[r.from:r.to]), m.Value)) {
			reasons[r.number] = m.Reason
		}
	}
	return reasons
}
