package schema

import (
	"errors"
	"os"
	"regexp"
	"strings"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
	"github.com/gamay-db/gamay/internal/vector"
)

// variablePrefix keeps a config from reading the rest of the server's environment.
const variablePrefix = "GAMAY_SECRET_"

var variable = regexp.MustCompile(`(?s)^\$\{([^:}]*)(:.*)?\}$`)

// settings is a map of stream settings: strings, each of which may be wholly a ${NAME} or ${NAME:fallback}.
type settings struct {
	object *document.Node
	filled []string // pairs of a value from the environment, as messages quote it, and the variable that held it
}

func newSettings(object *document.Node) *settings {
	s := &settings{object: object}
	for _, member := range object.Members() {
		if member.IsScalar() {
			member.SetText(member.Text())
			s.fill(member) // a variable is checked even where its value has no effect
		}
	}
	return s
}

// get returns the first of the keys that is written, trimmed and filled in. The stored config keeps what was written.
func (s *settings) get(keys ...string) *document.Node { return s.fill(s.object.Get(keys...)) }

func (s *settings) fill(n *document.Node) *document.Node {
	if !n.Exists() {
		return n
	}
	text := strings.TrimSpace(n.Text())
	if strings.HasPrefix(text, "$${") {
		return n.Detached(text[1:])
	}
	parts := variable.FindStringSubmatch(text)
	if parts == nil {
		return n.Detached(text)
	}
	name := parts[1]
	if !strings.HasPrefix(name, variablePrefix) {
		n.Failf("cannot read the variable %s: only names that start with %s are taken from the environment", vector.Excerpt(name), variablePrefix)
		return n.Detached("")
	}
	value, set := os.LookupEnv(name)
	fallback, hasFallback := strings.CutPrefix(parts[2], ":")
	switch value = strings.TrimSpace(value); {
	case set:
		s.filled = append(s.filled, vector.Excerpt(value), "the value of "+name)
	case hasFallback:
		value = fallback
	default:
		n.Failf("the variable %s is not set in the server's environment", name)
	}
	return n.Detached(value)
}

// known returns the settings that were read or accepted. The others are not stored, so they must have no effect now.
func (s *settings) known() map[string]string {
	values := map[string]string{}
	for _, member := range s.object.Members() {
		if member.IsKnown() && member.IsScalar() {
			values[member.Key()] = s.fill(member).Text()
		}
	}
	return values
}

// err returns the first mistake in the settings, without any value that came from the environment.
func (s *settings) err() error {
	if err := s.object.TakeErr(); err != nil {
		return errors.New(strings.NewReplacer(s.filled...).Replace(err.Error()))
	}
	return nil
}
