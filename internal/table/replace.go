package table

import (
	"slices"

	"github.com/gamay-db/gamay/internal/codec"
)

// A replacement is what a merge does to the state: one segment, or none, takes the place of some sealed neighbours.
type replacement struct {
	sources []uint64         // their sequences, in order
	merged  *manifestSegment // nil if they had nothing worth keeping
	forgot  bool             // it lacks some of their markers
}

// An obsoleteFile was replaced by a merge, and is needed until a manifest says so.
type obsoleteFile struct {
	sequence uint64
	size     int64
}

func (s *state) obsoleteBytes() (bytes int64) {
	for _, file := range s.obsolete {
		bytes += file.size
	}
	return bytes
}

// placeOf returns where a run of sealed segments begins among the parts.
func (s *state) placeOf(sequences []uint64) (place int, found bool) {
	if len(sequences) == 0 {
		return 0, false
	}
	place = slices.IndexFunc(s.parts, func(p *part) bool { return p.sequence == sequences[0] })
	return place, place >= 0 && place+len(sequences) <= s.sealed &&
		slices.EqualFunc(s.parts[place:place+len(sequences)], sequences, func(p *part, sequence uint64) bool { return p.sequence == sequence })
}

// replace makes a replacement whose sources begin at a place. Their block numbers are not free yet.
func (s *state) replace(place int, r *replacement) {
	end := place + len(r.sources)
	for _, p := range s.parts[place:end] {
		for _, b := range p.blocks {
			s.blocks[b.number] = nil
		}
		s.obsolete = append(s.obsolete, obsoleteFile{p.sequence, p.fileSize})
	}
	var merged []*part
	if r.merged != nil {
		merged = append(merged, s.newPart(r.merged))
	}
	s.noteMerge(s.parts[place:end], merged)
	fewer := len(r.sources) - len(merged)
	s.parts, s.renumbered = slices.Replace(s.parts, place, end, merged...), true
	s.sealed, s.closed, s.mergedAway = s.sealed-fewer, s.closed-fewer, s.mergedAway+fewer
	s.merges, s.forgot = s.merges+1, s.forgot || r.forgot
}

// nextNumbers returns the numbers that the next so many blocks will have.
func (s *state) nextNumbers(n int) []uint32 {
	numbers := slices.Clone(s.free[max(0, len(s.free)-n):])
	slices.Reverse(numbers)
	for fresh := uint32(len(s.blocks)); len(numbers) < n; fresh++ {
		numbers = append(numbers, fresh)
	}
	return numbers
}

func (r *replacement) append(dst []byte) []byte {
	dst = codec.AppendUint(dst, len(r.sources))
	for _, sequence := range r.sources {
		dst = codec.AppendUint(dst, sequence)
	}
	if dst = codec.AppendBool(codec.AppendBool(dst, r.forgot), r.merged != nil); r.merged != nil {
		dst = r.merged.append(dst)
	}
	return dst
}

func readReplacement(r *codec.Reader) *replacement {
	swap := &replacement{}
	for range r.Count() {
		swap.sources = append(swap.sources, r.Uint())
	}
	if swap.forgot = r.Bool(); r.Bool() {
		swap.merged = new(readManifestSegment(r))
	}
	return swap
}
