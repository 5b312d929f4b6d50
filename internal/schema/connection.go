package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
)

var (
	property = regexp.MustCompile(`^([\w.-]+)(?:\s*[=:]\s*|\s+)(.*)$`)
	// A character past U+FFFF takes two \u escapes, so a run of them is read together.
	escape   = regexp.MustCompile(`(?:\\u[[:xdigit:]]{4})+|\\.?`)
	controls = map[string]string{"n": "\n", "t": "\t", "r": "\r", "f": "\f"}
)

// ParseConnection returns a stream without a topic, for Kafka brokers that no table config names. properties is a
// Java properties file with a stream's keys for TLS and SASL, whose values may be variables. ignored has its other keys.
func ParseConnection(brokers string, properties []byte) (stream *Stream, ignored []string, err error) {
	values, err := parseProperties(string(properties))
	if err != nil {
		return nil, nil, err
	}
	const brokersKey = "bootstrap.servers"
	values[brokersKey] = brokers
	text, err := json.Marshal(values)
	if err != nil {
		return nil, nil, err
	}
	root, err := document.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	s := newSettings(root)
	root.Accept(kafka + "ssl.*")
	for _, key := range clientPassedKeys {
		root.Accept(key, consumerPrefix+key)
	}
	stream = &Stream{Brokers: readBrokers(s.get(brokersKey)), ConfigKey: "properties"}
	stream.Properties = s.known()
	for _, member := range root.Members() {
		if !member.IsKnown() {
			ignored = append(ignored, member.Key())
		}
	}
	return stream, ignored, s.err()
}

// parseProperties quotes no line in its errors, since any may hold a password.
func parseProperties(text string) (map[string]string, error) {
	values, entry := map[string]string{}, ""
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff")+"\n", "\n") {
		line = strings.TrimSpace(line)
		if entry == "" && (line == "" || line[0] == '#' || line[0] == '!') {
			continue
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			entry += line[:len(line)-1]
			continue
		}
		parts := property.FindStringSubmatch(entry + line)
		if parts == nil {
			return nil, fmt.Errorf("line %d of the properties: expected key=value", i+1)
		}
		values[parts[1]], entry = escape.ReplaceAllStringFunc(parts[2], unescape), ""
	}
	return values, nil
}

func unescape(escaped string) string {
	var text string
	if strings.HasPrefix(escaped, `\u`) && json.Unmarshal([]byte(`"`+escaped+`"`), &text) == nil { // JSON spells them alike
		return text
	}
	return cmp.Or(controls[escaped[1:]], escaped[1:])
}
