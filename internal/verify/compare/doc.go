// Package compare finds the keys in which a copy differs from its source, while both go on changing.
//
// It knows neither database. Each is a Side, which adds up the checksums of its rows where they are.
//
//  1. narrow.go walks the source's keys in ranges. Each side sorts a range's rows into buckets by their keys, and
//     sends only a count and a sum for each bucket. The buckets that differ are listed, which gives the suspect keys.
//     Where the sides order keys differently, as under a collation, the whole table is one range, which each side
//     reads in pieces of its own.
//  2. recheck.go watches the suspects. One is cleared as soon as the copy shows a state that the source has had. It is
//     a difference only once both sides have stood still, and apart, for a while after the copy has caught up. What
//     does neither is reported as unsettled.
//
// A checksum never convicts: the last word on a row belongs to its values.
package compare
