package turn

// Nudge leaves a token in a channel of capacity 1, unless one is there. It never waits, and any number of nudges
// before the receiver looks count as one.
func Nudge(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
