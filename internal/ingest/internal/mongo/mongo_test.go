package mongo

import (
	"strconv"
	"strings"
	"testing"
)

func TestDocumentsAndKeysAgree(t *testing.T) {
	for extended, want := range map[string]string{
		`{"$oid": "5f1d7f3e9c4b"}`:                               `"5f1d7f3e9c4b"`,
		`{ "$numberLong" : "9223372036854775807"}`:               `9223372036854775807`,
		`{"$numberInt": "-4"}`:                                   `-4`,
		`{"$numberDouble": "-Infinity"}`:                         `"-Infinity"`,
		`{"$numberDecimal": "1.10E+3"}`:                          `1.10E+3`,
		`{"$date": 1500}`:                                        `1500`,
		`{"$date": {"$numberLong": "-1500"}}`:                    `-1500`,
		`{"$date": "1970-01-01T01:00:01.5+01:00"}`:               `1500`,
		`{"$binary": "B88=", "$type": "00"}`:                     `"07cf"`,
		`{"$type": "00", "$binary": ""}`:                         `""`,
		`{"$binary": {"base64": "B88=", "subType": "0"}}`:        `"07cf"`,
		`{"$binary": "AAECAwQFBgcICQoLDA0ODw==", "$type": "04"}`: `"00010203-0405-0607-0809-0a0b0c0d0e0f"`,
		`{"$undefined": true}`:                                   `null`,
		`{"$ref": "a", "$id": {"$oid": "b"}}`:                    `{"$ref":"a","$id":"b"}`,
		`[{"n": {"$numberLong": "1"}}, "$5", {}]`:                `[{"n":1},"$5",{}]`,
		`"text"`: `"text"`,
		`1004`:   `1004`,
	} {
		message := `{"schema":{"type":"struct"},"payload":{"before":null,"after":` + strconv.Quote(`{"_id": `+extended+`}`) + `,"op":"c"}}`
		got, err := Rewrite(nil, []byte(message))
		if string(got) != `{"schema":null,"payload":{"before":null,"after":{"_id":`+want+`},"op":"c"}}` {
			t.Errorf("%s gives %s, %v", extended, got, err)
		}
		if again, _ := Rewrite(nil, got); string(again) != string(got) {
			t.Errorf("%s gives %s the second time", extended, again)
		}
		key := `{"id":` + strconv.Quote(extended) + `}`
		for _, key := range []string{key, `{"schema":{},"payload":` + key + `}`} {
			if got, _ := RewriteKey(nil, []byte(key)); string(got) != `{"_id":`+want+`}` {
				t.Errorf("the key %s gives %s", key, got)
			}
		}
	}
}

func TestRejections(t *testing.T) {
	for message, want := range map[string]string{
		`{"op":"u","after":null,"updateDescription":{}}`:         "capture.mode",
		`{"op":"c","after":"{\"a\":"}`:                           "document in after",
		`{"op":"d","before":"{} x"}`:                             "followed by",
		`{"op":"c","after":"{\"a\":{\"$numberLong\":\"1,2\"}}"}`: "not valid extended JSON",
		`{"op":"c","after":"{\"a\":{\"$date\":\"soon\"}}"}`:      "not valid extended JSON",
		`{"op":"c","after":"` + strings.Repeat("[", 1000) + `"}`: "128",
	} {
		if _, err := Rewrite(nil, []byte(message)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", message, err, want)
		}
	}
}

func TestOtherKeysStay(t *testing.T) {
	for _, key := range []string{``, `7`, `{"id":7}`, `{"id":"abc"}`, `{"id":`} {
		if got, ok := RewriteKey(nil, []byte(key)); ok || len(got) > 0 {
			t.Errorf("%s gives %s", key, got)
		}
	}
}
