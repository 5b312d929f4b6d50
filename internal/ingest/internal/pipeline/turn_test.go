package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gamay-db/gamay/internal/ingest/internal/decode"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/vfs"
)

func TestAJobThatWaitedThroughAChangeGetsTheNewTransforms(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, quiet := &widening{t: t}, slog.New(slog.DiscardHandler)
		tagged := func(transform string) *schema.Definition {
			def, err := schema.Define(`{"schemaName": "t", "columnOrder": ["id", "tag"], "dimensionFieldSpecs": [{"name": "id", "dataType": "LONG"}, {"name": "tag", "dataType": "LONG"}]}`,
				`{"tableName": "t", "tableType": "REALTIME", "ingestionConfig": {"transformConfigs": [{"columnName": "tag", "transformFunction": "`+transform+`"}]}}`)
			w.check(err)
			return def
		}
		store, err := table.Open(vfs.NewMem(), "t", tagged("id + 1"), quiet)
		w.check(err)
		defer func() { w.check(store.Close()) }()
		w.Pipeline, err = New(store, Options{Limits: decode.Limits{MessageBytes: 1 << 20, JSONNesting: 8}}, quiet)
		w.check(err)

		w.turn <- struct{}{} // as a job does while the disk is behind
		go w.push(`{"id": 10}`)
		synctest.Wait()
		w.check(store.Redefine(tagged("id + 2")))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := AwaitOlderJobs(ctx, store); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the wait for a job that has the turn: got %v", err)
		}
		<-w.turn
		w.check(AwaitOlderJobs(t.Context(), store))
		time.Sleep(time.Second) // for the commit

		var tags []int64
		_, err = store.Rewrite(t.Context(), store.Definition(), func(rows *vector.Batch) (*vector.Batch, error) {
			tags = append(tags, rows.Columns[1].Ints...)
			return rows, nil
		})
		if w.check(err); len(tags) != 1 || tags[0] != 12 {
			t.Errorf("the tags are %v, want [12]", tags)
		}
	})
}
