package deepstore

import (
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestHTTPSTrustsOnlyWhatItIsTold(t *testing.T) {
	server := httptest.NewUnstartedServer(newMock(t))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	url := "s3://bucket?region=here-1&path-style=true&endpoint=" + server.URL
	wantError(t, Check(t.Context(), mustOpen(t, url)), "certificate")
	check(t, Check(t.Context(), mustOpen(t, url+"&ca-file="+ca)))
	t.Setenv("AWS_CA_BUNDLE", ca)
	check(t, Check(t.Context(), mustOpen(t, url)))
}

func TestRefusalsAreExplainedWithoutSecrets(t *testing.T) {
	m := newMock(t)
	_, err := mustOpen(t, strings.Replace(m.start(t, ""), "bucket", "other", 1)).Get(t.Context(), "a", 1)
	if wantError(t, err, "create the bucket first"); errors.Is(err, ErrNotFound) {
		t.Error("a missing bucket passes for a missing object")
	}
	m = &mock{instead: func(w http.ResponseWriter, r *http.Request) {
		refuse(w, http.StatusForbidden, "AccessDenied", fmt.Sprint(r.Header, testSecret))
	}}
	store := mustOpen(t, m.start(t, "/deep"))
	err = store.Put(t.Context(), "a", []byte("x"))
	wantError(t, err, "deep store s3://bucket/deep at http://127.0.0.1:")
	wantError(t, err, "write a: HTTP 403, AccessDenied")
	_, err = store.List(t.Context(), "a")
	wantError(t, err, "the keys must be allowed")
}

func TestASilentBucketIsGivenUp(t *testing.T) {
	m, over := newMock(t), make(chan struct{})
	m.instead = func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "half") {
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			w.Header().Set("Content-Length", "8")
			fmt.Fprint(w, "half")
			_ = http.NewResponseController(w).Flush()
		}
		<-over
	}
	store := mustOpen(t, m.start(t, "")+"&timeout=30ms")
	defer close(over)
	wantError(t, store.Put(t.Context(), "large", make([]byte, 16<<20)), "no answer for 30ms")
	for _, key := range []string{"nothing", "half"} {
		_, err := store.Get(t.Context(), key, 8)
		wantError(t, err, "no answer for 30ms")
	}
}

func TestKeysComeFromOneSource(t *testing.T) {
	m := newMock(t)
	url := m.start(t, "")
	signs := func(store Store, want string) {
		t.Helper()
		check(t, Check(t.Context(), store))
		if got := m.signature(); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("signed as %q, want %q", got, want)
		}
	}
	signs(mustOpen(t, url), testID+"/")
	signs(mustOpen(t, url), "/here-1/s3/")
	signs(mustOpen(t, url+"&credentials=anonymous"), "")

	// With this variable, a role's credentials are asked for here and nowhere else.
	var asked atomic.Int32
	roles := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		fmt.Fprintf(w, `{"AccessKeyId": "of-the-role", "SecretAccessKey": "secret", "Expiration": %q}`, time.Now().Add(time.Hour).Format(time.RFC3339))
	}))
	defer roles.Close()
	clearEnvironment(t)
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", roles.URL)
	_, err := Open(url)
	wantError(t, err, "no keys: set AWS_ACCESS_KEY_ID")

	file := filepath.Join(t.TempDir(), "credentials")
	write := func(text string) { check(t, os.WriteFile(file, []byte(text), 0o600)) }
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", file)
	write("[default]\n" + testSecret + "\n")
	_, err = Open(url)
	wantError(t, err, "malformed")
	write("[default]\naws_access_key_id = first\naws_secret_access_key = secret\n")
	store := mustOpen(t, url)
	signs(store, "first/")
	write("[default]\naws_access_key_id = second\naws_secret_access_key = secret\n")
	signs(store, "second/")

	t.Setenv("AWS_SECRET_ACCESS_KEY", testSecret)
	_, err = Open(url)
	wantError(t, err, "only one of")
	if asked.Load() != 0 {
		t.Fatal("a role was asked for, though the URL did not say so")
	}
	signs(mustOpen(t, url+"&credentials=role"), "of-the-role/")
}
