package web

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/vector"
)

// openBody returns what a request carries: its body or the one part of its form, decompressed, and bounded by limit.
// Every error of the reader but io.EOF is an *errorReply.
func openBody(r *http.Request, limit bodyLimit) (io.Reader, error) {
	if r.ContentLength > limit.bytes {
		return nil, limit.exceeded()
	}
	var body io.Reader = http.MaxBytesReader(nil, r.Body, limit.bytes)
	switch encoding := r.Header.Get("Content-Encoding"); strings.ToLower(encoding) {
	case "", "identity":
	case "gzip", "x-gzip":
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil, limit.unreadable(fmt.Errorf("it is not gzip: %w", err))
		}
		body = http.MaxBytesReader(nil, unzipped, limit.bytes)
	default:
		return nil, refuse(http.StatusUnsupportedMediaType, "Content-Encoding %s is not supported; use gzip or none", vector.Excerpt(encoding))
	}
	if boundary := formBoundary(r.Header.Get("Content-Type")); boundary != "" {
		form := multipart.NewReader(body, boundary)
		part, err := form.NextPart()
		if err != nil {
			return nil, limit.unreadable(fmt.Errorf("the form has no part: %w", err))
		}
		body = &onlyPart{form: form, part: part}
	}
	return clientReader{body, limit}, nil
}

// formBoundary returns "" unless the body is a form. Some clients label a plain body as one, but give no boundary.
func formBoundary(contentType string) string {
	if !strings.Contains(contentType, ";") {
		return ""
	}
	if kind, parameters, _ := mime.ParseMediaType(contentType); strings.HasPrefix(kind, "multipart/") {
		return parameters["boundary"]
	}
	return ""
}

// shortBody is how much of a body any request may hold without asking.
const shortBody = 32 << 10

// readStart reads a body that is short, or so much of another.
func readStart(r *http.Request, body io.Reader) (start []byte, isWhole bool, err error) {
	// Most bodies are short and say so. One byte more lets the first read see the end.
	start = make([]byte, 0, min(max(r.ContentLength, 511), shortBody)+1)
	for len(start) <= shortBody && err == nil {
		var n int
		start = slices.Grow(start, 1)
		n, err = body.Read(start[len(start):cap(start)])
		start = start[:len(start)+n]
	}
	if err == io.EOF { // only the bare EOF is a proper end
		return start, true, nil
	}
	return start, false, err
}

// readBody returns a whole body. One that is not short first waits for its memory, which it has until the request ends.
func readBody(r *http.Request, limit bodyLimit) ([]byte, error) {
	body, err := openBody(r, limit)
	if err != nil {
		return nil, err
	}
	start, isWhole, err := readStart(r, body)
	if isWhole || err != nil {
		return start, err
	}
	size := limit.bytes
	if r.ContentLength > 0 && r.Header.Get("Content-Encoding") == "" {
		size = r.ContentLength
	}
	raw := r.Body.(*requestBody)
	if err := raw.awaitMemory(r.Context(), limit.weight*int(size)); err != nil {
		return nil, err
	}
	defer raw.response.hurrySender(raw.budget.IsWanted)()
	return io.ReadAll(io.MultiReader(bytes.NewReader(start), body))
}

func (l bodyLimit) unreadable(err error) error {
	switch {
	case errors.As(err, new(*http.MaxBytesError)), errors.Is(err, ingest.ErrFileTooLarge):
		return l.exceeded()
	case errors.Is(err, errTooSlow):
		return refuse(http.StatusRequestTimeout, "The request body arrived too slowly while other requests waited for it")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refuse(http.StatusRequestTimeout, "The request body stopped arriving")
	}
	return refuse(http.StatusBadRequest, "Cannot read the request body: %v", err)
}

// A clientReader marks its errors as the client's.
type clientReader struct {
	io.Reader
	limit bodyLimit
}

func (c clientReader) Read(dst []byte) (int, error) {
	n, err := c.Reader.Read(dst)
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare EOF is a proper end
		err = c.limit.unreadable(err)
	}
	return n, err
}

// An onlyPart reads the first part of a form, and fails at its end if another follows.
type onlyPart struct {
	form *multipart.Reader
	part io.Reader
	end  error
}

func (o *onlyPart) Read(dst []byte) (int, error) {
	if o.end != nil {
		return 0, o.end
	}
	n, err := o.part.Read(dst)
	if err == io.EOF {
		if _, o.end = o.form.NextPart(); o.end == nil {
			o.end = errors.New("the form has more than one part")
		}
		err = o.end
	}
	return n, err
}

// boolParameter reads a query parameter that is true or false.
func boolParameter(r *http.Request, name string, fallback bool) (bool, error) {
	switch value := r.URL.Query().Get(name); strings.ToLower(value) {
	case "":
		return fallback, nil
	case "true":
		return true, nil
	case "false":
		return false, nil
	default:
		return false, refuse(http.StatusBadRequest, "%s: expected true or false, found %s", name, vector.Excerpt(value))
	}
}

// countParameter reads a query parameter that is a whole number from 1 to most.
func countParameter(r *http.Request, name string, fallback, most int) (int, error) {
	asked := cmp.Or(r.URL.Query().Get(name), strconv.Itoa(fallback))
	n, err := strconv.Atoi(asked)
	if err != nil || n < 1 || n > most {
		return 0, refuse(http.StatusBadRequest, "%s: expected a whole number from 1 to %d, found %s", name, most, vector.Excerpt(asked))
	}
	return n, nil
}
