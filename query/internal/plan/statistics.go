package plan

// Statistics describe a table's rows well enough to choose among plans. No answer depends on them.
type Statistics struct{ Rows int64 }
