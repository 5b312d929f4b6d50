package upsert

import (
	"bytes"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring"

	"github.com/gamay-db/gamay/internal/schema"
	"github.com/gamay-db/gamay/internal/segment"
	"github.com/gamay-db/gamay/internal/vector"
)

// MarkerFields returns those of Fields(def) that a marker needs to hold off older versions. A Debezium delete goes by
// stream order, so it needs its key and its version. Any other is compared by value, and also keeps the order's
// columns and the one that says that it is a delete.
func MarkerFields(def *schema.Definition, streamDelete bool) (fields []segment.Field) {
	needed := def.Key
	if !streamDelete && def.Upsert != nil {
		needed = slices.Concat(needed, orderOf(def).columns, []int{def.Upsert.DeleteColumn})
	}
	for place, f := range Fields(def) {
		if place >= len(def.Columns) || slices.Contains(needed, place) {
			fields = append(fields, f)
		}
	}
	return fields
}

// StreamDeletes returns those of a block's markers that are Debezium deletes or tombstones, or nil for none.
func StreamDeletes(block *segment.Block, markers *roaring.Bitmap) (*roaring.Bitmap, error) {
	if markers == nil {
		return nil, nil
	}
	sources, err := block.Column(&versionColumns[sourceColumn])
	if err != nil {
		return nil, err
	}
	deletes := roaring.New()
	for _, row := range markers.ToArray() {
		if v := sourceOf(sources.Int(int(row))); v.Event && v.Delete {
			deletes.Add(row)
		}
	}
	if deletes.IsEmpty() {
		return nil, nil
	}
	return deletes, nil
}

// saysDelete reads row i of a deleteRecordColumn as Pinot does: true, the text "true" in any case or "1",
// or a number whose integer part is 1.
func saysDelete(v *vector.Vector, i int) bool {
	switch class := v.Type.Class(); {
	case v.IsNull(i):
		return false
	case class == vector.IntClass:
		return v.Ints[i] == 1
	case class == vector.FloatClass:
		return math.Trunc(v.Floats[i]) == 1
	case v.Type == vector.Decimal:
		return bytes.Compare(v.Bytes(i), decimalOne) >= 0 && bytes.Compare(v.Bytes(i), decimalTwo) < 0
	}
	return v.Text(i) == "1" || bytes.EqualFold(v.Bytes(i), []byte("true"))
}

var (
	decimalOne, _ = vector.ParseDecimal(nil, "1")
	decimalTwo, _ = vector.ParseDecimal(nil, "2")
)
