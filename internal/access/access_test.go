package access

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/text/encoding/unicode"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func basic(pair string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair)) }

const token = "0123456789abcdef"

func newKeyring() *Keyring {
	hash := string(must(bcrypt.GenerateFromPassword([]byte("two words"), bcrypt.MinCost)))
	return must(ParseKeyring(fmt.Sprintf("\uFEFF# people\r\nuser ana admin p:w#é\r\n\nUSER\tbo  Read %s # hashed\n"+
		"token ci write %s\ntoken scraper read sha256:%x\nuser long read %s",
		strings.Replace(hash, "$2a$", "$2y$", 1), token, sha256.Sum256([]byte("hashed-"+token)), strings.Repeat("x", 300))))
}

func TestIdentify(t *testing.T) {
	k := newKeyring()
	for _, c := range []struct {
		header string
		want   Caller
	}{
		{basic("ana:p:w#é"), Caller{"ana", Admin}},
		{strings.TrimRight(basic("ana:p:w#é"), "="), Caller{"ana", Admin}},
		{basic("bo:wrong"), Caller{}},
		{basic("bo:two words"), Caller{"bo", Read}},
		{basic("bo:wrong"), Caller{}},
		{basic("long:" + strings.Repeat("x", 300)), Caller{"long", Read}},
		{basic("long:" + strings.Repeat("x", 299)), Caller{}},
		{"bearer  " + token, Caller{"ci", Write}},
		{basic("ci:" + token), Caller{"ci", Write}},
		{"Bearer hashed-" + token, Caller{"scraper", Read}},
		{fmt.Sprintf("Bearer sha256:%x", sha256.Sum256([]byte("hashed-"+token))), Caller{}},
		{"Bearer p:w#é", Caller{}},
		{basic("ana:" + token), Caller{}},
		{basic("Ana:p:w#é"), Caller{}},
		{basic("ana:"), Caller{}},
		{basic("ana"), Caller{}},
		{basic("ana:p:w#é") + "!", Caller{}},
		{"Digest " + token, Caller{}},
		{"Bearer", Caller{}},
		{"", Caller{}},
	} {
		if got := k.Identify(t.Context(), c.header); got != c.want {
			t.Errorf("%q: got %v, want %v", c.header, got, c.want)
		}
	}
}

func TestBcryptRunsOnceAndOneAtATime(t *testing.T) {
	k, right, wrong := newKeyring(), basic("bo:two words"), basic("bo:wrong")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	hashing <- struct{}{}
	if got := k.Identify(ended, right); got.Role != None {
		t.Errorf("got %v while another hash was running", got)
	}
	<-hashing
	k.Identify(t.Context(), right)
	hashing <- struct{}{} // another hash would now wait for ever
	defer func() { <-hashing }()
	if allocations := testing.AllocsPerRun(10, func() {
		if k.Identify(t.Context(), right).Role != Read || k.Identify(t.Context(), wrong).Role != None || k.Identify(t.Context(), "Bearer "+token).Role != Write {
			t.Error("a caller was mistaken")
		}
	}); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestMistakesAreNamedAndNotRepeated(t *testing.T) {
	for text, want := range map[string]string{
		"# nobody\n":                   "there is no credential",
		"ana:hunter2":                  "line 1: expected four words",
		"user ana read hunter2 more":   "must be hashed",
		"hunter2 ana read x":           "user or token",
		"user ana:hunter2 read x":      "the name",
		"user ana hunter2 read":        "read, write or admin",
		"user ana none hunter2":        "read, write or admin",
		"token ci read hunter2":        "at least 16 characters",
		"user a read sha256:hunter2":   "64 hex digits",
		`user a read "hunter2"`:        "without quotes",
		"user a read hunter2\xe9":      "line 1: the text is not UTF-8",
		"user a read $apr1$hunter2":    "looks like a hash",
		"user a read {SHA}hunter2":     "looks like a hash",
		"user a read $2y$10$hunter2":   "looks like a hash",
		"user a read a:$2y$10$hunter2": "looks like a hash",

		"user a read hunter2\n\nuser a admin x":                  "line 3: an earlier line has the same name",
		"token a read " + token + "\ntoken b admin " + token:     "line 2: an earlier line has the same token",
		"token a read $2y$05$" + strings.Repeat("x", 53):         "cannot be hashed with bcrypt",
		"user a read $2y$99$" + strings.Repeat("x", 53):          "cost",
		fmt.Sprintf("user a read sha256:%x", sha256.Sum256(nil)): "empty secret",
	} {
		if _, err := ParseKeyring(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestChangesAreTakenUpWholeOrNotAtAll(t *testing.T) {
	path := filepath.Join(t.TempDir(), "credentials")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("user ana read first")
	w := must(WatchKeyring(path))
	var logged strings.Builder
	wantAfter := func(looks int, password string, stale bool) {
		t.Helper()
		for range looks {
			w.look(slog.New(slog.NewTextHandler(&logged, nil)))
		}
		if w.Current().Identify(t.Context(), basic("ana:"+password)).Role != Read || w.IsStale() != stale {
			t.Errorf("want the password %s, and stale %v", password, stale)
		}
	}
	write("user ana read sec")
	wantAfter(1, "first", false)
	write("user ana read second")
	wantAfter(1, "first", false)
	wantAfter(1, "second", false)
	write("")
	wantAfter(5, "second", true)
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	wantAfter(5, "second", true)
	write("user ana read third")
	wantAfter(5, "third", false)
	if got := logged.String(); strings.Count(got, "level=ERROR") != 2 || strings.Count(got, "level=INFO") != 2 {
		t.Errorf("each change should be logged once:\n%s", got)
	}
}

func TestHosts(t *testing.T) {
	certificate := Fixed(&tls.Certificate{Leaf: &x509.Certificate{DNSNames: []string{"*.db.example.com"}}})
	for _, c := range []struct {
		hosts            Hosts
		allowed, refused string
	}{
		{Hosts{}, "localhost LOCALHOST.:9000 a.localhost 127.0.0.1:9000 10.0.0.5 [::1] [::1]:9000 :9000",
			"other.example gamay:9000 gamay.internal localhost.other.example 127.0.0.1.other.example notlocalhost 1.example.1 [x]"},
		{Hosts{Private: true}, "gamay:9000 gamay.shop.svc gamay.shop.svc.cluster.local host.docker.internal", "other.example gamay.internal.example"},
		{Hosts{Names: []string{"gamay.example.com", "*.example.org"}}, "Gamay.example.com:443 a.b.example.org", "a.gamay.example.com example.org badexample.org"},
		{Hosts{Names: []string{"*"}}, "other.example", ""},
		{Hosts{Certificate: certificate}, "gamay.db.example.com:9000", "db.example.com"},
	} {
		for want, headers := range map[bool]string{true: c.allowed, false: c.refused} {
			for header := range strings.FieldsSeq(headers) {
				if c.hosts.Allow(header) != want {
					t.Errorf("%+v allows %s: want %v", c.hosts, header, want)
				}
			}
		}
	}
}

func TestCredentialsAsEditorsSaveThem(t *testing.T) {
	const text = "user ana admin pé # first\nuser bo read x\n"
	wide := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
	for _, saved := range []string{wide, strings.ReplaceAll(text, "\n", "\r"), "# caf\xe9\n" + text} {
		k := must(ParseKeyring(saved))
		if k.Identify(t.Context(), basic("ana:pé")).Role != Admin || k.Identify(t.Context(), basic("bo:x")).Role != Read {
			t.Errorf("%q is misread", saved)
		}
	}
}
