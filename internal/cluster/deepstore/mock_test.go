package deepstore

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const testID, testSecret, testToken = "the-access-key", "the-secret-key", "the-session-token"

// clearEnvironment keeps the machine's own AWS settings out of a test.
func clearEnvironment(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", t.TempDir())
}

func setKeys(t *testing.T) {
	clearEnvironment(t)
	t.Setenv("AWS_ACCESS_KEY_ID", testID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", testSecret)
	t.Setenv("AWS_SESSION_TOKEN", testToken)
}

// A mock is as much of S3 as a store uses, with one bucket, in pages of two. The cluster tests use a real one.
type mock struct {
	instead http.HandlerFunc // if set, it answers

	mu       sync.Mutex
	objects  map[string][]byte
	signedBy string // the last request's Authorization
}

func newMock(t *testing.T) *mock {
	setKeys(t)
	return &mock{objects: map[string][]byte{}}
}

// start returns the URL of a store.
func (m *mock) start(t *testing.T, prefix string) string {
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	return "s3://bucket" + prefix + "?region=here-1&endpoint=" + server.URL
}

func (m *mock) signature() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.signedBy
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if m.instead != nil {
		m.instead(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.signedBy = r.Header.Get("Authorization")
	key, ours := strings.CutPrefix(r.URL.Path, "/bucket/")
	data, found := m.objects[key]
	switch {
	case !ours:
		refuse(w, http.StatusNotFound, "NoSuchBucket", "The bucket does not exist")
	case key == "":
		m.list(w, r.FormValue("prefix"), r.FormValue("continuation-token"))
	case r.Method == http.MethodPut:
		data, _ = io.ReadAll(r.Body)
		if m.signedBy != "" && r.Header.Get("X-Amz-Content-Sha256") != fmt.Sprintf("%x", sha256.Sum256(data)) {
			refuse(w, http.StatusBadRequest, "XAmzContentSHA256Mismatch", "The body is not signed")
			return
		}
		m.objects[key] = data
	case !found:
		refuse(w, http.StatusNotFound, "NoSuchKey", "The key does not exist")
	case r.Method == http.MethodDelete:
		delete(m.objects, key)
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
		_, _ = w.Write(data)
	}
}

func (m *mock) list(w io.Writer, prefix, after string) {
	entries := map[string]string{}
	for key, data := range m.objects {
		if strings.HasPrefix(key, prefix) && key > after {
			entries[key] = fmt.Sprintf("<Contents><Key>%s</Key><Size>%d</Size></Contents>", key, len(data))
		}
	}
	fmt.Fprint(w, "<ListBucketResult>")
	keys := slices.Sorted(maps.Keys(entries))
	if len(keys) > 2 {
		keys = keys[:2]
		fmt.Fprintf(w, "<IsTruncated>true</IsTruncated><NextContinuationToken>%s</NextContinuationToken>", keys[1])
	}
	for _, key := range keys {
		fmt.Fprint(w, entries[key])
	}
	fmt.Fprint(w, "</ListBucketResult>")
}
