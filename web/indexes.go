package web

import (
	"context"
	"net/http"

	"github.com/gamay-db/gamay/internal/table"
	"github.com/gamay-db/gamay/schema"
)

type indexReply struct {
	Column string           `json:"column"`
	Kind   schema.IndexKind `json:"type"`
	Bytes  int64            `json:"bytes"`
	// Each block counts in one of these.
	Indexed int `json:"blocksIndexed"`
	Scanned int `json:"blocksScanned"`
	Pending int `json:"blocksPending"`
}

func (a *api) listIndexes(w http.ResponseWriter, r *http.Request) error {
	t, err := a.table(r)
	if err != nil {
		return err
	}
	replies := []indexReply{}
	err = t.Read(r.Context(), func(_ context.Context, snapshot *table.Snapshot) error {
		for i := range snapshot.Definition.Indexes {
			replies = append(replies, describeIndex(&snapshot.Definition.Indexes[i], snapshot))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return answer(w, map[string][]indexReply{"indexes": replies})
}

func describeIndex(x *schema.Index, snapshot *table.Snapshot) indexReply {
	reply := indexReply{Column: x.Column, Kind: x.Kind}
	for _, segment := range snapshot.Segments {
		for _, b := range segment.Blocks {
			size, current := b.IndexSize(x)
			switch reply.Bytes += int64(size); {
			case !current || x.Kind == schema.SortedIndex && b.Live > 0 && !b.InOrder(x):
				reply.Pending++
			case size > 0:
				reply.Indexed++
			default:
				reply.Scanned++
			}
		}
	}
	return reply
}
