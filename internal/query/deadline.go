package query

import "time"

// A Deadline tells when a query's time is up. That can move while it is being bound.
type Deadline interface{ Due() time.Time }

// DeadlineLag is how much later than a query's own the deadline is that servers are given, so that a timeout is always
// the broker's.
const DeadlineLag = time.Second
