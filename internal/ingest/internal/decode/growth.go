package decode

import "errors"

var errOutgrown = errors.New("the batch's transforms take too much memory")

// growth is the meter of a decoder's transforms.
type growth struct {
	held, most int // bytes; no bound if most is 0
}

func (g *growth) Add(bytes int) error {
	if g.held += bytes; g.most > 0 && g.held > g.most {
		return errOutgrown
	}
	return nil
}

// DecodeWithin is Decode unless the transforms take more than some bytes. It then reports
// false, and has decoded nothing: fewer must be tried, since no message may be rejected for its neighbours.
func (d *Decoder) DecodeWithin(messages []Message, refused []error, bytes int) bool {
	g := d.growth
	g.most = bytes
	d.Decode(messages, refused)
	outgrown := g.most > 0 && g.held > g.most
	if g.most = 0; outgrown {
		*d = *d.plan.NewDecoder(d.limits)
	}
	return !outgrown
}
