package registry

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
)

const maxAnswerBytes = 16 << 20

// A guard fails the exchanges that the library would take as they come. Failing is also what makes it try the next URL.
type guard struct{ next http.RoundTripper }

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	// net/http sends the credentials along to the same host, whatever the scheme.
	if redirect := request.Response; redirect != nil && redirect.Request.URL.Scheme == "https" && request.URL.Scheme != "https" {
		return nil, errors.New("it redirects to an address without TLS")
	}
	response, err := g.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return nil, errors.New(wordStatus(response.StatusCode))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	if err != nil {
		return nil, err
	} else if len(body) > maxAnswerBytes {
		return nil, fmt.Errorf("its answer has more than %d MiB", maxAnswerBytes>>20)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

func wordStatus(code int) string { return fmt.Sprintf("it answers %d %s", code, http.StatusText(code)) }
