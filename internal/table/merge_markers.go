package table

import (
	"context"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/column"
	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/upsert"
	"github.com/gamay-db/gamay/internal/vector"
)

// A markerKind says how much of a marker a merge copies. Only a purge copies less than the whole.
type markerKind int

const (
	wholeMarker  markerKind = iota
	streamMarker            // a Debezium delete
	valueMarker             // a delete by deleteRecordColumn
	markerKinds
)

// layout narrows the table's whole layout to what is copied.
func (k markerKind) layout(def *schema.Definition, whole *segment.Layout) *segment.Layout {
	if k == wholeMarker {
		return whole
	}
	return segment.NewLayout(upsert.MarkerFields(def, k == streamMarker))
}

// markerGroups are some markers of one block, by kind.
type markerGroups [markerKinds]*roaring.Bitmap

// groupMarkers sorts markers as a purge does. inTransit may be nil.
func groupMarkers(def *schema.Definition, data *segment.Block, markers *roaring.Bitmap, inTransit KeyTest) (groups markerGroups, err error) {
	if markers != nil && inTransit != nil {
		if groups[wholeMarker], err = rowsWithKeys(def, data, markers, inTransit); err != nil {
			return groups, err
		}
	}
	rest := difference(markers, groups[wholeMarker])
	groups[streamMarker], err = upsert.StreamDeletes(data, rest)
	groups[valueMarker] = difference(rest, groups[streamMarker])
	return groups, err
}

// rowsWithKeys returns those of some rows whose keys pass a test, or nil for none.
func rowsWithKeys(def *schema.Definition, data *segment.Block, among *roaring.Bitmap, test KeyTest) (*roaring.Bitmap, error) {
	var reader column.Reader
	rows, columns := among.ToArray(), make([]*vector.Vector, len(def.Columns))
	for _, place := range def.Key {
		columns[place] = vector.New(def.Columns[place].Type)
		if err := appendStored(columns[place], &reader, data, &def.Columns[place], column.Pick(rows)); err != nil {
			return nil, err
		}
	}
	var passed []uint32
	for i, row := range rows {
		if test(columns, i) {
			passed = append(passed, row)
		}
	}
	if passed == nil {
		return nil, nil
	}
	return roaring.BitmapOf(passed...), nil
}

// copyMarkers copies the markers that are to stay, kind by kind, so that each kind fills its blocks.
func (c *copier) copyMarkers(ctx context.Context) (err error) {
	groups := make([]markerGroups, len(c.from))
	for i, source := range c.from {
		if groups[i], err = c.keptMarkers(source); err != nil {
			return err
		}
	}
	c.markers = true
	for kind := range markerKinds {
		c.layout = kind.layout(c.def, c.merge.layout)
		for i, source := range c.from {
			if err := c.copy(ctx, source, groups[i][kind]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *merge) keptMarkers(source *mergeSource) (groups markerGroups, err error) {
	outlived, err := g.horizon.Outlived(source.data, source.markers)
	if err != nil {
		return groups, err
	}
	kept := difference(source.markers, outlived)
	if g.forgot = g.forgot || outlived != nil; g.purge == nil {
		return markerGroups{wholeMarker: kept}, nil
	}
	if groups, err = groupMarkers(g.def, source.data, kept, g.inTransit); err != nil {
		return groups, err
	}
	g.purge.InTransit += int64(count(groups[wholeMarker]))
	if g.purge.options.ForgetDeletes && count(groups[wholeMarker]) < count(kept) {
		g.forgot, groups = true, markerGroups{wholeMarker: groups[wholeMarker]}
	}
	return groups, nil
}
