package table

// RowsStored returns how many rows, deletes included, the table has taken since it was opened.
func (t *Table) RowsStored() int64 { return t.stored.Load() }

// Live returns how many of a segment's rows queries see.
func (v *SegmentView) Live() int { return v.live }
