package console

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the bundle
	"fmt"
	"net/http"
	"time"
)

// policy lets the page use its own files and its own server's API, and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

var (
	//go:embed dist/index.html
	page []byte
	//go:embed dist/console.js
	script []byte
	//go:embed dist/console.css
	styles []byte
	//go:embed dist/icon.svg
	icon []byte
)

// Handler serves the page at / and its files under /console/. It wants the request's whole path.
func Handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", file("text/html; charset=utf-8", page))
	routes.Handle("GET /console/{$}", http.RedirectHandler("/", http.StatusFound))
	routes.Handle("GET /console/console.js", file("text/javascript; charset=utf-8", script))
	routes.Handle("GET /console/console.css", file("text/css; charset=utf-8", styles))
	routes.Handle("GET /console/icon.svg", file("image/svg+xml", icon))
	return routes
}

// file serves fixed content. Browsers revalidate it on every load, so that an upgrade shows at once.
func file(contentType string, content []byte) http.Handler {
	digest := sha256.Sum256(content)
	etag := fmt.Sprintf(`"%x"`, digest[:12])
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", contentType)
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-cache")
		header.Set("ETag", etag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	})
}
