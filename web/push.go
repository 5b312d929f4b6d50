package web

import (
	"net/http"

	"github.com/gamay-db/gamay/ingest"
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
	body, err := openBody(r, a.limits.PushBody)
	if err != nil {
		return err
	}
	var counts pushReply
	if counts.Accepted, counts.Rejected, err = t.Push(r.Context(), body, ingest.PushOptions{Backfill: backfill, Recent: recent}); err != nil {
		return a.answerPartialPush(w, r, err, counts)
	}
	return answer(w, counts)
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
