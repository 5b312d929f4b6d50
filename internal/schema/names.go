package schema

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
	"github.com/gamay-db/gamay/internal/vector"
)

// OfflineSuffix ends the name of an OFFLINE table.
const OfflineSuffix = "_OFFLINE"

const (
	realtimeSuffix = "_REALTIME"

	// longestName leaves room for what is added to a name in the 255 bytes of a file name.
	longestName = 200
)

// A name becomes part of folder names and URL paths.
var safeName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_-]*(\.[\pL\pM\pN_-]+)?$`)

var virtualColumns = []string{
	"$docId", "$segmentName", "$hostName", "$partitionId", "$creationTime", "$startTime", "$endTime", "$totalDocs", "$crc",
}

// readName reads the name of a schema or a table, less an optional suffix.
func readName(n *document.Node, suffix string) string {
	name := strings.TrimSuffix(n.Required().Text(), suffix)
	switch shown := vector.Excerpt(name); {
	case len(name) > longestName:
		n.Failf("%s is longer than %d bytes", shown, longestName)
	case !safeName.MatchString(name):
		n.Failf("%s is not a valid name: use letters, digits, '_', '-' and at most one inner '.', and do not start with '-'", shown)
	case strings.Contains(name, "__"):
		n.Failf("%s holds a double underscore, which separates the parts of segment names", shown)
	case strings.HasSuffix(name, realtimeSuffix) || strings.HasSuffix(name, OfflineSuffix):
		n.Failf("%s ends in a table type; leave the suffix out", shown)
	}
	return name
}

func readColumnName(n *document.Node) string {
	name := n.Required().Text()
	if strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }) {
		n.Failf("%s holds whitespace or an invisible character", vector.Excerpt(name))
	}
	if n.Is(virtualColumns...) {
		n.Failf("%q is the name of a virtual column", name)
	}
	return name
}
