package web

import "net/http"

type pushReply struct {
	Accepted int64 `json:"accepted"`
	Rejected int64 `json:"rejected"`
}

func (a *api) push(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	if backfill, err := boolParameter(r, "backfill", false); err != nil {
		return err
	} else if backfill {
		return refuse(http.StatusBadRequest, "backfill=true is not supported yet")
	}
	body, err := openBody(r, a.limits.PushBody)
	if err != nil {
		return err
	}
	var counts pushReply
	if counts.Accepted, counts.Rejected, err = t.Push(r.Context(), body); err == nil {
		return answer(w, counts)
	}
	// A body is streamed, so its start may be in the table by now.
	failure := a.explain(r, err)
	writeJSON(w, failure.Code, struct {
		errorReply
		pushReply
	}{failure, counts})
	return nil
}
