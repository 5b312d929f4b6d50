package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// An Error is the server's refusal of a request.
type Error struct {
	Status  int    `json:"code"`
	Message string `json:"error"`
	Counts         // of a push that failed part-way
}

func (e *Error) Error() string { return e.Message }

// Counts says what became of the messages in a push.
type Counts struct{ Accepted, Rejected int64 }

// HasStatus reports whether err is a refusal with this HTTP status.
func HasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Status == status
}

func (c *Client) refusal(response *http.Response, method, path string) error {
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // the status speaks even without its text
	refusal := new(Error)
	var query struct{ Exceptions []QueryError }
	isOurs := json.Unmarshal(text, refusal) == nil && refusal.Status == response.StatusCode && refusal.Message != ""
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized:
		return &Error{Status: status, Message: c.URL() + c.whyUnknown()}
	case status == http.StatusForbidden && isOurs:
		return &Error{Status: status, Message: c.URL() + " does not allow this: " + refusal.Message}
	case isOurs:
		return refusal
	case json.Unmarshal(text, &query) == nil && len(query.Exceptions) > 0:
		return &query.Exceptions[0]
	case status == http.StatusRequestEntityTooLarge:
		return &Error{Status: status, Message: "the request is too large for a proxy in front of " + c.URL()}
	case status == http.StatusBadRequest && c.base.Scheme == "http" && bytes.Contains(text, []byte("HTTPS")): // in Go's words, and nginx's
		return fmt.Errorf("%s speaks TLS; write https:// in --server", c.base.Host)
	}
	return c.stranger(response.Status, method, path)
}

func (c *Client) whyUnknown() string {
	switch {
	case c.token != "":
		return " does not accept the token; check --token or GAMAY_TOKEN"
	case c.login != nil:
		return " does not accept the user and password; check --user and --password, or GAMAY_USER and GAMAY_PASSWORD"
	}
	return " needs credentials; give --user and --password, or --token"
}

func (c *Client) stranger(status, method, path string) error {
	return fmt.Errorf("%s does not answer as Gamay does (%s to %s %s); check --server", c.URL(), status, method, path)
}

func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	switch distrust, isTLS := errors.AsType[*tls.CertificateVerificationError](err); {
	case errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("%s does not speak TLS; write http:// in --server", c.base.Host)
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("the certificate of %s is not trusted; give --ca-file the certificate of the authority that signed it, "+
			"or the server's own if it is self-signed", c.URL())
	case isTLS:
		return fmt.Errorf("the certificate of %s is not valid: %w", c.URL(), distrust.Err)
	}
	return fmt.Errorf("no answer from %s (%w); start gamay serve, or name the server with --server", c.URL(), err)
}
