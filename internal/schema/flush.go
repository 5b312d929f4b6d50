package schema

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	sizes "github.com/docker/go-units"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	threshold = "realtime.segment.flush.threshold."

	// A consuming segment is held in memory, so a size always bounds it: this one when rows were asked for,
	// and at most mostFlushBytes when a size was.
	boundFlushBytes = 512 << 20
	mostFlushBytes  = 2 << 30
)

var defaultFlush = Flush{Rows: 5_000_000, Bytes: 200 << 20, Age: 6 * time.Hour}

func readFlush(s *settings) Flush {
	rowsNode := s.get(threshold+"rows", threshold+"size.llc", threshold+"size")
	segmentRowsNode := s.get(threshold + "segment.rows")
	sizeNode := s.get(threshold+"segment.size", "realtime.segment.flush.desired.size")
	rows, segmentRows, size := int(rowsNode.Int(0, math.MaxInt32)), int(segmentRowsNode.Int(0, math.MaxInt32)), readSize(sizeNode)

	const conflict = "conflicts with %s: only one of the rows, segment.rows and segment.size thresholds may be above 0"
	flush := Flush{Rows: max(rows, segmentRows), Bytes: boundFlushBytes, Age: readAge(s.get(threshold+"time", threshold+"time.llc"))}
	switch {
	case rows > 0 && segmentRows > 0:
		rowsNode.Failf(conflict, segmentRowsNode.Key())
	case rows > 0 && size > 0:
		rowsNode.Failf(conflict, sizeNode.Key())
	case segmentRows > 0 && size > 0:
		segmentRowsNode.Failf(conflict, sizeNode.Key())
	case flush.Rows > 0:
	case size > 0:
		flush.Bytes = size
	case rowsNode.Exists():
		flush.Bytes = defaultFlush.Bytes
	default:
		flush.Rows, flush.Bytes = defaultFlush.Rows, defaultFlush.Bytes
	}
	return flush
}

func readSize(n *document.Node) int64 {
	if !n.Exists() {
		return 0
	}
	size, err := sizes.RAMInBytes(n.Text())
	if err != nil || size < 0 {
		n.Failf("expected a size such as 200M, found %s", vector.Excerpt(n.Text()))
	}
	if size > mostFlushBytes {
		n.Warnf("a consuming segment is held in memory, and is sealed at %s at the latest", sizes.BytesSize(mostFlushBytes))
	}
	return min(size, mostFlushBytes)
}

func readAge(n *document.Node) time.Duration {
	if !n.Exists() {
		return defaultFlush.Age
	}
	age, ok := parsePeriod(n.Text())
	if !ok {
		age, _ = time.ParseDuration(n.Text() + "ms") // a mistake gives 0
	}
	if age < time.Millisecond || !ok && strings.Trim(n.Text(), "0123456789.") != "" {
		n.Failf("expected a positive period such as 6h or 1d12h, or milliseconds, found %s", vector.Excerpt(n.Text()))
	}
	return age
}

var period = regexp.MustCompile(`(?i)^(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?$`)

// parsePeriod reads days, hours, minutes and seconds, in that order, such as 1d12h.
func parsePeriod(text string) (total time.Duration, ok bool) {
	parts := period.FindStringSubmatch(text)
	if parts == nil || text == "" {
		return 0, false
	}
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		count, err := strconv.ParseInt("0"+parts[i+1], 10, 64)
		if err != nil || count > int64((math.MaxInt64-total)/unit) {
			return 0, false
		}
		total += time.Duration(count) * unit
	}
	return total, true
}
