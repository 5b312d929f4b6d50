package web

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/gamay-db/gamay/internal/vector"
)

// openBody returns what a request carries: its body or the one part of its form, decompressed, and bounded by limit.
// Every error of the reader but io.EOF is an *errorReply.
func openBody(r *http.Request, limit int64) (io.Reader, error) {
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	var body io.Reader = http.MaxBytesReader(nil, r.Body, limit)
	switch encoding := r.Header.Get("Content-Encoding"); strings.ToLower(encoding) {
	case "", "identity":
	case "gzip", "x-gzip":
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil, unreadable(fmt.Errorf("it is not gzip: %w", err))
		}
		body = http.MaxBytesReader(nil, unzipped, limit)
	default:
		return nil, refuse(http.StatusUnsupportedMediaType, "Content-Encoding %s is not supported; use gzip or none", vector.Excerpt(encoding))
	}
	if boundary := formBoundary(r.Header.Get("Content-Type")); boundary != "" {
		form := multipart.NewReader(body, boundary)
		part, err := form.NextPart()
		if err != nil {
			return nil, unreadable(fmt.Errorf("the form has no part: %w", err))
		}
		body = &onlyPart{form: form, part: part}
	}
	return clientReader{body}, nil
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

func readBody(r *http.Request, limit int64) ([]byte, error) {
	body, err := openBody(r, limit)
	if err != nil {
		return nil, err
	}
	// Most bodies are short and say so. One byte more lets the first read see the end.
	text := make([]byte, min(max(r.ContentLength, 0), 4096)+1)
	n, err := body.Read(text)
	if err == io.EOF { //nolint:errorlint // only the bare EOF is a proper end
		return text[:n], nil
	} else if err != nil {
		return nil, err
	}
	return io.ReadAll(io.MultiReader(bytes.NewReader(text[:n]), body))
}

func unreadable(err error) error {
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(over.Limit)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refuse(http.StatusRequestTimeout, "The request body stopped arriving")
	}
	return refuse(http.StatusBadRequest, "Cannot read the request body: %v", err)
}

// A clientReader marks its errors as the client's.
type clientReader struct{ io.Reader }

func (c clientReader) Read(dst []byte) (int, error) {
	n, err := c.Reader.Read(dst)
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare EOF is a proper end
		err = unreadable(err)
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
