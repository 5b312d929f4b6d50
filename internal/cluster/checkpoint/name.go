package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const indexSuffix = ".index"

// An objectName is a key from the term on.
type objectName string

// objectPattern also takes the suffix that a store gives an unfinished object.
var objectPattern = regexp.MustCompile(`^(\d{1,19})/(\d{1,19})-([0-9a-f]{64})(\.[\w.]+)?$`)

// An age says which upload made an object.
type age struct{ term, number uint64 }

func (a age) after(b age) bool { return a.term > b.term || a.term == b.term && a.number > b.number }

func (a age) name(hash string) objectName {
	return objectName(fmt.Sprintf("%d/%d-%s", a.term, a.number, hash))
}

// age reports false for a name that this package cannot have given.
func (n objectName) age() (age, bool) {
	parts := objectPattern.FindStringSubmatch(string(n))
	if parts == nil {
		return age{}, false
	}
	term, _ := strconv.ParseUint(parts[1], 10, 64) // 19 digits fit
	number, _ := strconv.ParseUint(parts[2], 10, 64)
	return age{term, number}, true
}

func (n objectName) hash() string {
	_, hash, _ := strings.Cut(strings.TrimSuffix(string(n), indexSuffix), "-")
	return hash
}

func (n objectName) isIndex() bool {
	_, ours := n.age()
	return ours && strings.HasSuffix(string(n), indexSuffix)
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func nameWithin(shard, key string) objectName { return objectName(strings.TrimPrefix(key, shard+"/")) }

// split takes an index's key apart into its shard's folder and the rest.
func (a *Archive) split(key string) (shard string, name objectName, err error) {
	rest, ours := strings.CutPrefix(key, a.cluster+"/")
	if parts := strings.SplitN(rest, "/", 3); ours && len(parts) == 3 && objectName(parts[2]).isIndex() {
		return strings.TrimSuffix(key, "/"+parts[2]), objectName(parts[2]), nil
	}
	return "", "", fmt.Errorf("%q is not the key of a checkpoint of cluster %s", key, a.cluster)
}
