package function

// A Meter is told of memory before it is taken, and may refuse it.
type Meter interface{ Add(bytes int) error }

// freeBytes spares ordinary batches the meter.
const freeBytes = 128 << 10

// A Room is what one buffer, which is reused from batch to batch, has been granted. Without a meter it has no bound.
type Room struct {
	Meter   Meter
	granted int
}

// Fit asks for the buffer to hold some bytes.
func (r *Room) Fit(bytes int) error {
	if r == nil || bytes <= r.granted+freeBytes {
		return nil
	}
	return r.grow(bytes)
}

func (r *Room) grow(bytes int) error {
	if r.Meter != nil {
		// A buffer that grows is held twice while it is copied.
		if err := r.Meter.Add(2 * (bytes - r.granted)); err != nil {
			return err
		}
	}
	r.granted = bytes
	return nil
}

// fit asks for the current row's value to have some bytes.
func (f *Frame) fit(bytes int) error {
	if bytes > longestText {
		return errTextTooLong
	}
	return f.Room.Fit(f.bulk + bytes)
}
