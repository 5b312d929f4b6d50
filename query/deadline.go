package query

import "time"

// DeadlineLag is how much later than a query's own the deadline is that servers are given, so that a timeout is always
// the broker's.
const DeadlineLag = time.Second
