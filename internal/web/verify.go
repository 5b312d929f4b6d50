package web

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/verify"
)

// verifyPulse is how often progress is sent, which also keeps a proxy from ending a long run.
const verifyPulse = time.Second

// verify runs here only for a mirrored table, whose password no client may see. It connects nowhere but to that table's
// own source.
func (a *api) verify(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	def := t.Definition()
	if def.Postgres == nil {
		return refuse(http.StatusBadRequest, "%s is not mirrored from PostgreSQL, so its source is not known here; give gamay verify --source URL", t.Name())
	}
	options, err := verifyOptions(r)
	if err != nil {
		return err
	}
	var rows atomic.Int64
	options.Progress = rows.Store
	ended := make(chan verify.Event, 1)
	go func() {
		var last verify.Event
		if err := func() (err error) {
			defer bug.Contain(&err)
			address := pg.Address{URL: def.Postgres.URL, Password: def.Postgres.Password}
			table := &verifiedTable{a.broker, t, callerOf(w).Name}
			if err = verify.Await(r.Context(), table, def.Name); err == nil {
				last.Report, err = verify.Run(r.Context(), cmp.Or(t.Definition(), def), table, address, options)
			}
			return err
		}(); err != nil {
			last.Error = err.Error()
		}
		ended <- last
	}()
	w.Header().Set("Content-Type", "application/x-ndjson")
	for pulse, out := time.Tick(verifyPulse), json.NewEncoder(w); ; {
		select { // a client that has gone fails the writes, and ends the run
		case last := <-ended:
			_ = out.Encode(last)
			return nil
		case <-pulse:
			_ = out.Encode(verify.Event{Rows: new(rows.Load())})
			_ = http.NewResponseController(w).Flush()
		}
	}
}

func verifyOptions(r *http.Request) (o verify.Options, err error) {
	if o.Repair, err = boolParameter(r, "repair", false); err != nil {
		return o, err
	}
	var settle, patience int
	for name, target := range map[string]*int{
		"concurrency": &o.Concurrency, "rangeRows": &o.RangeRows, "show": &o.Show, "settleMs": &settle, "patienceMs": &patience,
	} {
		if text := r.URL.Query().Get(name); text != "" {
			number, err := strconv.ParseInt(text, 10, 32)
			if *target = int(number); err != nil {
				return o, refuse(http.StatusBadRequest, "%s: expected a whole number, found %s", name, vector.Excerpt(text))
			}
		}
	}
	o.Settle, o.Patience = time.Duration(settle)*time.Millisecond, time.Duration(patience)*time.Millisecond
	if err := o.Check(); err != nil {
		return o, refuse(http.StatusBadRequest, "%v", err)
	}
	return o, nil
}

// A verifiedTable is a table as package verify asks for it.
type verifiedTable struct {
	broker *broker.Broker
	table  service.Table
	user   string
}

func (t *verifiedTable) Query(ctx context.Context, sql, options string) ([][]*string, error) {
	result := t.broker.Query(ctx, broker.Request{SQL: sql, Options: options, ReadOnly: true, User: t.user})
	defer result.Release()
	var text bytes.Buffer
	if _, err := result.WriteTo(&text); err != nil {
		return nil, err
	}
	var answer struct {
		ResultTable struct{ Rows [][]*string }
		Exceptions  []struct{ Message string }
	}
	if err := json.Unmarshal(text.Bytes(), &answer); err != nil {
		return nil, err
	} else if len(answer.Exceptions) > 0 {
		return nil, errors.New(answer.Exceptions[0].Message)
	}
	return answer.ResultTable.Rows, nil
}

func (t *verifiedTable) Reached(ctx context.Context) (upsert.Position, error) {
	return t.table.Status(ctx).Reached, nil
}

func (t *verifiedTable) Push(ctx context.Context, lines []byte) (int64, error) {
	_, rejected, err := t.table.Push(ctx, bytes.NewReader(lines), ingest.PushOptions{})
	return rejected, err
}
