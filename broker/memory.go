package broker

// Memory returns the bytes that queries hold now, and the most that they may.
func (b *Broker) Memory() (used, limit int64) { return b.engine.Memory() }
