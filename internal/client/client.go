package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// A Client calls one server. It is safe for concurrent use.
type Client struct {
	base *url.URL
	http *http.Client
}

// New returns a client of the server at a URL, whose http:// may be left out.
func New(server string) (*Client, error) {
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	base, err := url.Parse(strings.TrimRight(server, "/"))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" || base.RawQuery != "" || base.Fragment != "" {
		return nil, errors.New("expected a URL such as http://127.0.0.1:9000") // the text may hold a password
	}
	return &Client{base: base, http: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		// Following a redirect would turn a POST into a GET, and its answer would pass for success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// URL returns the server's URL without its credentials.
func (c *Client) URL() string {
	shown := *c.base
	shown.User = nil
	return shown.String()
}

// An Error is the server's refusal of a request.
type Error struct {
	Status  int    `json:"code"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// HasStatus reports whether err is a refusal with this HTTP status.
func HasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Status == status
}

// call sends one request and decodes its answer. The parts of path are already escaped.
func call[T any](ctx context.Context, c *Client, method, path string, body []byte) (answer T, err error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base.String()+path, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return answer, c.unreachable(ctx, err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return answer, c.unreachable(ctx, err)
	}
	if response.StatusCode == http.StatusOK && json.Unmarshal(text, &answer) == nil {
		return answer, nil
	}
	refusal := new(Error)
	if json.Unmarshal(text, refusal) == nil && refusal.Status == response.StatusCode && refusal.Message != "" {
		return answer, refusal
	}
	return answer, fmt.Errorf("%s does not answer as Gamay does (%s to %s %s); check --server", c.URL(), response.Status, method, path)
}

func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("no answer from %s (%w); start gamay serve, or name the server with --server", c.URL(), err)
}
