package schema

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
)

// mask stands for a secret wherever a config is shown.
const mask = "*****"

var (
	secretKey = regexp.MustCompile(
		`(?i)passw(or)?d|pwd$|passphrase|secret|token$|jaas|credentials?$|authorization$|user\.info$|` +
			`(access|api|private|client|keystore|account|json)[._-]?key$`)
	// A password in a URL, or among the parameters of a URL or a connection string.
	secretText = regexp.MustCompile(`(?i)://[^/@\s]*:[^/@\s]*@|[?&;]\w*(password|pwd|secret|token|key|sig|signature)=`)
)

func isSecret(n *document.Node) bool {
	if !n.IsScalar() || n.IsEmpty() {
		return false
	}
	if parts := variable.FindStringSubmatch(n.Text()); parts != nil && parts[2] == "" {
		return false // only a name
	}
	return n.Text() == mask || secretText.MatchString(n.Text()) || isUnderSecretKey(n)
}

// keyedByField lists the objects whose keys are names of the user's fields, and whose values are read as settings.
var keyedByField = []string{
	"upsertConfig.partialUpsertStrategies", "ingestionConfig.debeziumConfig.columnTypes", "ingestionConfig.complexTypeConfig.prefixesToRename",
}

func isUnderSecretKey(n *document.Node) bool {
	if holder := n.Parent(); holder != nil && slices.Contains(keyedByField, holder.Path()) {
		return false
	}
	if secretKey.MatchString(n.Key()) {
		return true
	}
	for holder := n.Parent(); holder != nil; holder = holder.Parent() {
		// The objects of index settings are keyed by column, and a column may well be named token.
		if secretKey.MatchString(holder.Key()) && !strings.HasPrefix(holder.Path(), "tableIndexConfig.") {
			return true
		}
	}
	return false
}

func masked(n *document.Node) string {
	if isSecret(n) {
		return mask
	}
	return n.Text()
}

func findSecrets(root *document.Node) map[string]string {
	secrets := map[string]string{}
	for _, leaf := range root.Leaves() {
		if isSecret(leaf) {
			secrets[leaf.Path()] = leaf.Text()
		}
	}
	return secrets
}

// WithSecretsOf returns t with each mask replaced by the secret that old has under the same key.
func (t *Table) WithSecretsOf(old *Table) (*Table, error) {
	root, err := document.Parse(t.json)
	if err != nil {
		return nil, err
	}
	for _, leaf := range root.Leaves() {
		if secret, found := old.secrets[leaf.Path()]; found && leaf.Is(mask) {
			leaf.SetText(secret)
		}
	}
	restored, err := readTable(root)
	if err != nil {
		return nil, err
	}
	restored.notes = t.notes
	return restored, nil
}

// checkSecrets keeps a mask from being stored as if it were the secret.
func (t *Table) checkSecrets() error {
	for _, path := range slices.Sorted(maps.Keys(t.secrets)) {
		if t.secrets[path] == mask {
			return fmt.Errorf("%s: %s is the mask of a secret that this table does not hold; write the secret itself", path, mask)
		}
	}
	return nil
}
