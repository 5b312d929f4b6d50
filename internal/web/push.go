package web

import (
	"bytes"
	"io"
	"net/http"
	"sync"

	"github.com/gamay-db/gamay/internal/ingest"
)

type pushReply struct {
	Accepted int64 `json:"accepted"`
	Rejected int64 `json:"rejected"`
}

func (a *api) push(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	backfill, err := boolParameter(r, "backfill", false)
	if err != nil {
		return err
	}
	recent, err := boolParameter(r, "recent", false)
	if err != nil {
		return err
	}
	body, err := openBody(r, a.limits.push())
	if err != nil {
		return err
	}
	var counts pushReply
	// A table takes one push at a time, so a sender that is slow from the start must not have the turn yet.
	start, isWhole, err := readStart(r, body)
	if err != nil {
		return a.answerPartialPush(w, r, err, counts)
	}
	defer a.pushes.enter(t.Name())()
	if isWhole {
		body = bytes.NewReader(start)
	} else {
		body = io.MultiReader(bytes.NewReader(start), body)
		defer w.(*response).hurrySender(func() bool { return a.pushes.count(t.Name()) > 1 })()
	}
	if counts.Accepted, counts.Rejected, err = t.Push(r.Context(), body, ingest.PushOptions{Backfill: backfill, Recent: recent}); err != nil {
		return a.answerPartialPush(w, r, err, counts)
	}
	return answer(w, counts)
}

// pushCounts knows how many pushes each table has under way or waiting.
type pushCounts struct {
	mu      sync.Mutex
	byTable map[string]int
}

func (p *pushCounts) enter(table string) (leave func()) {
	p.add(table, 1)
	return func() { p.add(table, -1) }
}

func (p *pushCounts) count(table string) int { return p.add(table, 0) }

func (p *pushCounts) add(table string, more int) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byTable == nil {
		p.byTable = map[string]int{}
	}
	count := p.byTable[table] + more
	if p.byTable[table] = count; count == 0 {
		delete(p.byTable, table)
	}
	return count
}

// answerPartialPush gives the counts beside an error: a body is streamed, so its start may be in the table by now.
func (a *api) answerPartialPush(w http.ResponseWriter, r *http.Request, err error, counts pushReply) error {
	failure := a.explain(r, err)
	writeJSON(w, failure.Code, struct {
		errorReply
		pushReply
	}{failure, counts})
	return nil
}
