package kafka

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The two small grammars of this package, a JAAS line and the key of a pushed record, read back what is written.
func FuzzJAASAndPushKeys(f *testing.F) {
	f.Add(`a.PlainLoginModule required /* c */ username="u\101" password='p\'';`)
	f.Add("\x01\x03push id.its time\x81\x01\x00")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = parseJAAS(text)
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text)
		if got, err := parseJAAS(`M required password="` + quoted + `" username=u;`); utf8.ValidString(text) && (got["password"] != text || got["username"] != "u") {
			t.Fatalf("%q is read as %q, %v", text, got, err)
		}
		if push, m, err := readPushRecord(&kgo.Record{Key: []byte(text), Value: []byte("{}")}); err == nil {
			pushAgain, again, err := readPushRecord(&kgo.Record{Key: appendPushKey(nil, &push, &m), Value: m.Value})
			if err != nil || !reflect.DeepEqual(pushAgain, push) || !reflect.DeepEqual(again, m) || m.Size < 0 || m.Offset < 0 {
				t.Fatalf("%+v, %+v became %+v, %+v, %v", push, m, pushAgain, again, err)
			}
		}
	})
}
