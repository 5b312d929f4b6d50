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
	"strings"
	"time"
)

// A Client calls one server. It is safe for concurrent use.
type Client struct {
	base  *url.URL // without credentials
	http  *http.Client
	login *url.Userinfo
	token string
	roots *x509.CertPool
}

// An Option changes how a client reaches its server.
type Option func(*Client)

// WithLogin sends Basic credentials, in place of any in the URL.
func WithLogin(user, password string) Option {
	return func(c *Client) { c.login = url.UserPassword(user, password) }
}

// WithToken sends a Bearer token, in place of a login.
func WithToken(token string) Option { return func(c *Client) { c.token = token } }

// WithAuthorities trusts these certificates instead of the system's.
func WithAuthorities(roots *x509.CertPool) Option { return func(c *Client) { c.roots = roots } }

// WithTransport sends requests through transport, which then decides whom to trust.
func WithTransport(transport http.RoundTripper) Option {
	return func(c *Client) { c.http.Transport = transport }
}

// New returns a client of the server at a URL. Without a scheme that is http, or https if authorities are given.
func New(server string, options ...Option) (*Client, error) {
	// Following a redirect would turn a POST into a GET, and its answer would pass for success.
	c := &Client{http: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	for _, option := range options {
		option(c)
	}
	if !strings.Contains(server, "://") && c.roots != nil {
		server = "https://" + server
	} else if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	base, err := url.Parse(strings.TrimRight(server, "/"))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" || base.RawQuery != "" || base.Fragment != "" ||
		strings.Contains(base.Path, "@") {
		return nil, errors.New("expected a URL such as http://127.0.0.1:9000") // the text may hold a password
	}
	if c.roots != nil && base.Scheme == "http" {
		return nil, errors.New("--ca-file is for a URL that starts with https://; over http:// nothing would be encrypted")
	}
	if c.login == nil {
		c.login = base.User
	}
	c.base, base.User = base, nil
	if c.http.Transport == nil {
		c.http.Transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: c.roots},
			TLSHandshakeTimeout: 30 * time.Second, ExpectContinueTimeout: time.Second,
		}
	}
	return c, nil
}

// URL returns the server's URL without its credentials.
func (c *Client) URL() string { return c.base.String() }

// Stream sends a body, which may be nil, as it is read, and returns the answer's as it arrives. The caller closes that.
// The parts of path are already escaped. Any status but 200 is an error, and the server's refusal is an *Error.
func (c *Client) Stream(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL()+path, body)
	if err != nil {
		return nil, err
	}
	if request.ContentLength > 0 {
		request.Header.Set("Content-Type", "application/json")
	}
	// A server that refuses a long body unread closes the connection, and its reason would be lost with it.
	if isUnsized := request.ContentLength == 0 && body != nil && request.Body != http.NoBody; isUnsized || request.ContentLength > 64<<10 {
		request.Header.Set("Expect", "100-continue")
	}
	if password, _ := c.login.Password(); c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	} else if c.login != nil {
		request.SetBasicAuth(c.login.Username(), password)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, c.refusal(response, method, path)
	}
	return &answerBody{response.Body, ctx, c}, nil
}

// An answerBody names the server when it breaks off.
type answerBody struct {
	io.ReadCloser
	ctx    context.Context
	client *Client
}

func (b *answerBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	switch {
	case err == nil || err == io.EOF:
		return n, err
	case b.ctx.Err() != nil:
		return n, b.ctx.Err()
	}
	return n, fmt.Errorf("the answer from %s broke off: %w", b.client.URL(), err)
}

// call sends one request and decodes its answer. The parts of path are already escaped.
func call[T any](ctx context.Context, c *Client, method, path string, body []byte) (T, error) {
	return upload[T](ctx, c, method, path, bytes.NewReader(body))
}

// upload is call for a body that is streamed.
func upload[T any](ctx context.Context, c *Client, method, path string, body io.Reader) (answer T, err error) {
	reply, err := c.Stream(ctx, method, path, body)
	if err != nil {
		return answer, err
	}
	defer reply.Close()
	text, err := io.ReadAll(reply)
	if err == nil && json.Unmarshal(text, &answer) != nil {
		err = c.stranger("200 OK", method, path)
	}
	return answer, err
}
