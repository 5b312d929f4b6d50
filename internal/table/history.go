package table

import (
	"context"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/turn"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// A Standing is what a stored version counts for.
type Standing string

// A key has at most one version that is Live or Deleted.
const (
	Live     Standing = "LIVE"
	Deleted  Standing = "DELETED"  // a delete that is still the latest version
	Late     Standing = "LATE"     // it was stored after the latest version, and lost to it
	Replaced Standing = "REPLACED" // any other that has given way, whether or not it was ever live
	Removed  Standing = "REMOVED"  // truncated, expired, or stored again by a reload
)

// A StoredVersion is one row of a key. It owns its memory.
type StoredVersion struct {
	upsert.Version
	Standing Standing
	Segment  string
	Row      []*vector.Vector // a single value for each of the table's columns
}

// A History is the versions of one key, the last to be stored first.
type History struct {
	Versions []StoredVersion
	Complete bool // no limit ended the search
}

// HistoryLimits end a search. The latest version is returned beyond them, if the key index knows where it is.
type HistoryLimits struct {
	Versions int
	Bytes    int // no row is cut, so the last one may pass this
	Time     time.Duration
}

// History reads the key columns of an upsert table, from its end, for the versions that no merge has dropped.
// key has a flat vector of one value for each key column, of that column's type.
func (s *Snapshot) History(ctx context.Context, key []*vector.Vector, limits HistoryLimits) (History, error) {
	search := historySearch{Snapshot: s, limits: limits}
	complete, err := search.scan(ctx, key)
	if err == nil && !complete && search.latest() < 0 {
		err = search.addLatest(key)
	}
	for i := range search.latest() {
		if v := &search.found[i]; v.Standing == Replaced {
			v.Standing = Late
		}
	}
	return History{search.found, complete}, err
}

type historySearch struct {
	*Snapshot
	limits HistoryLimits
	found  []StoredVersion
	bytes  int
	reader column.Reader
}

func (h *historySearch) scan(ctx context.Context, key []*vector.Vector) (complete bool, err error) {
	deadline, taker := time.Now().Add(h.limits.Time), turn.Begin()
	for i, segment := range slices.Backward(h.Segments) {
		for j, block := range slices.Backward(segment.Blocks) {
			if taker.GiveWay(); ctx.Err() != nil || time.Now().After(deadline) {
				return false, ctx.Err()
			}
			rows, err := upsert.RowsOfKey(h.Definition, block.Block, key)
			if err != nil {
				return false, err
			}
			for _, row := range slices.Backward(rows) {
				if len(h.found) >= h.limits.Versions || h.bytes >= h.limits.Bytes {
					return false, nil
				}
				if err := h.add(Place{i, j, int(row)}); err != nil {
					return false, err
				}
			}
		}
	}
	return true, nil
}

// latest returns the place of the key's latest version among those found, or -1.
func (h *historySearch) latest() int {
	return slices.IndexFunc(h.found, func(v StoredVersion) bool { return v.Standing == Live || v.Standing == Deleted })
}

func (h *historySearch) addLatest(key []*vector.Vector) error {
	if at, found, _ := h.Find(key, 0); found {
		return h.add(at)
	}
	return nil
}

func (h *historySearch) add(at Place) (err error) {
	segment := h.Segments[at.Segment]
	block := &segment.Blocks[at.Block]
	v := StoredVersion{Standing: block.standing(at.Row), Segment: segment.Name}
	if v.Version, err = upsert.VersionOf(block.Block, at.Row); err != nil {
		return err
	}
	for i := range h.Definition.Columns {
		c := &h.Definition.Columns[i]
		cell := vector.New(c.Type)
		if err := appendStored(cell, &h.reader, block.Block, c, column.Run(at.Row, at.Row+1)); err != nil {
			return err
		}
		v.Row, h.bytes = append(v.Row, cell), h.bytes+cell.FlatSize()
	}
	h.found = append(h.found, v)
	return nil
}

func (v *BlockView) standing(row int) Standing {
	in := func(set *roaring.Bitmap) bool { return set != nil && set.ContainsInt(row) }
	switch {
	case in(v.removed):
		return Removed
	case in(v.markers):
		return Deleted
	case in(v.Hidden):
		return Replaced
	}
	return Live
}
