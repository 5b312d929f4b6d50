package scan

// A JoinFilter is what a join tells the scan of its probe side.
type JoinFilter struct{}
