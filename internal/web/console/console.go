package console

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	_ "embed" // for the bundle
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// policy lets the page use its own files and its own server's API, and nothing else. Styles come last, for the nonce.
const policy = "default-src 'none'; script-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
	"form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; style-src 'self'"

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
	routes.HandleFunc("GET /{$}", servePage)
	routes.Handle("GET /console/{$}", http.RedirectHandler("/", http.StatusFound))
	routes.Handle("GET /console/console.js", file("text/javascript; charset=utf-8", script))
	routes.Handle("GET /console/console.css", file("text/css; charset=utf-8", styles))
	routes.Handle("GET /console/icon.svg", file("image/svg+xml", icon))
	return routes
}

func describe(header http.Header, contentType, policy string) {
	header.Set("Content-Type", contentType)
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
}

// servePage gives each load a new nonce, which admits the one style element that the editor adds.
func servePage(w http.ResponseWriter, _ *http.Request) {
	nonce := rand.Text()
	describe(w.Header(), "text/html; charset=utf-8", policy+" 'nonce-"+nonce+"'")
	w.Header().Set("Cache-Control", "no-store")
	_, _ = w.Write(bytes.Replace(page, []byte("{{nonce}}"), []byte(nonce), 1)) // only a client that has gone can fail this
}

// file serves fixed content. Browsers revalidate it on every load, so that an upgrade shows at once.
func file(contentType string, content []byte) http.Handler {
	digest := sha256.Sum256(content)
	compressed := sync.OnceValue(func() []byte { return compress(content) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header, body, etag := w.Header(), content, fmt.Sprintf("%x", digest[:12])
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			body, etag = compressed(), etag+"-gzip"
			header.Set("Content-Encoding", "gzip")
		}
		describe(header, contentType, policy)
		header.Set("Cache-Control", "no-cache")
		header.Set("Vary", "Accept-Encoding")
		header.Set("ETag", `"`+etag+`"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	})
}

func compress(content []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write(content) // a Buffer takes everything
	_ = writer.Close()
	return out.Bytes()
}
