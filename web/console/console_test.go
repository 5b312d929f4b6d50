package console

import (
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
		if again := get(path, response.Header().Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s: status %d for an unchanged file", path, again.Code)
		}
	}
}

func TestServesNothingElse(t *testing.T) {
	for _, path := range []string{"/tables", "/console/main.tsx", "/console/dist/"} {
		if response := get(path, ""); response.Code != http.StatusNotFound {
			t.Errorf("%s: status %d", path, response.Code)
		}
	}
}
