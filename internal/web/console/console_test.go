package console

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

func get(path, etag string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	Handler().ServeHTTP(response, request)
	return response
}

func TestServesThePageAndAllThatItNames(t *testing.T) {
	paths := []string{"/"}
	for _, link := range regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(get("/", "").Body.String(), -1) {
		paths = append(paths, "/"+link[1])
	}
	if len(paths) != 4 {
		t.Fatalf("got %v, want the page, an icon, styles and a script", paths)
	}
	for _, path := range paths {
		response := get(path, "")
		if response.Code != http.StatusOK || response.Body.Len() < 100 {
			t.Errorf("%s: status %d, %d bytes", path, response.Code, response.Body.Len())
		}
		if got := response.Header().Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none'") || strings.Contains(got, "unsafe") {
			t.Errorf("%s: policy %q", path, got)
		}
		if again := get(path, response.Header().Get("ETag")); path != "/" && again.Code != http.StatusNotModified {
			t.Errorf("%s: status %d for an unchanged file", path, again.Code)
		}
	}
}

func TestEachLoadOfThePageHasItsOwnNonceForStylesAlone(t *testing.T) {
	seen := map[string]bool{}
	for range 2 {
		response := get("/", "")
		nonce := regexp.MustCompile(`nonce="(\w{20,})"`).FindStringSubmatch(response.Body.String())
		if nonce == nil || seen[nonce[1]] {
			t.Fatalf("the nonce is %q, after %v", nonce, seen)
		}
		seen[nonce[1]] = true
		got := response.Header().Get("Content-Security-Policy")
		if !strings.Contains(got, "script-src 'self';") || !strings.HasSuffix(got, "style-src 'self' 'nonce-"+nonce[1]+"'") {
			t.Errorf("policy %q for the nonce %s", got, nonce[1])
		}
	}
}

func TestCompressesForAClientThatAsks(t *testing.T) {
	server := httptest.NewServer(Handler())
	defer server.Close()
	response, err := server.Client().Get(server.URL + "/console/console.js")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || !response.Uncompressed || !bytes.Equal(body, script) {
		t.Errorf("got %d of %d bytes, compressed %t: %v", len(body), len(script), response.Uncompressed, err)
	}
}

func TestServesNothingElse(t *testing.T) {
	for _, path := range []string{"/tables", "/console/main.tsx", "/console/dist/"} {
		if response := get(path, ""); response.Code != http.StatusNotFound {
			t.Errorf("%s: status %d", path, response.Code)
		}
	}
}
