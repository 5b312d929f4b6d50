package table

import (
	"fmt"
	"slices"
)

// Checksums catch accidents. These checks are for files that pass them and still describe what no table could be.

// misfit returns why a described segment cannot join the state, or nothing.
func (s *state) misfit(stored *manifestSegment) string {
	if s.hasSequence(stored.sequence) {
		return fmt.Sprintf("there are two segments %d", stored.sequence)
	}
	seen := map[uint32]bool{}
	for _, b := range stored.blocks {
		if seen[b.number] || s.block(uint64(b.number)) != nil {
			return fmt.Sprintf("there are two blocks %d", b.number)
		}
		seen[b.number] = true
	}
	return ""
}

// hasSequence reports whether a segment or a replaced file has a number.
func (s *state) hasSequence(sequence uint64) bool {
	return sequence < s.nextSequence && (slices.ContainsFunc(s.parts, func(p *part) bool { return p.sequence == sequence }) ||
		slices.ContainsFunc(s.obsolete, func(file obsoleteFile) bool { return file.sequence == sequence }))
}
