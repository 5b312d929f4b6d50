package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/gamay-db/gamay/internal/ingest/internal/tlsconfig"
	"github.com/gamay-db/gamay/internal/schema"
)

const (
	prefix         = "stream.kafka.decoder.prop."
	clientPrefix   = prefix + "schema.registry."
	urlKey         = clientPrefix + "rest.url"
	requestTimeout = 10 * time.Second
)

// New checks a stream's settings, and reads no file and no network. Its error names a key and never a value.
func New(stream *schema.Stream) (*Client, error) {
	s := settings{stream}
	addresses, user, err := s.addresses()
	if err != nil {
		return nil, err
	}
	options, err := s.credentials(user)
	if err != nil {
		return nil, err
	}
	transport, err := s.transport()
	if err != nil {
		return nil, err
	}
	remote, err := sr.NewClient(append(options, sr.URLs(addresses...), sr.UserAgent("gamay"),
		sr.HTTPClient(&http.Client{Transport: guard{transport}, Timeout: requestTimeout}))...)
	if err != nil {
		return nil, s.fail(urlKey, err.Error())
	}
	return &Client{remote: remote, address: strings.Join(addresses, ", "), fetching: make(chan struct{}, 1), known: map[uint32]entry{}}, nil
}

type settings struct{ *schema.Stream }

func (s settings) fail(key, cause string) error {
	return fmt.Errorf("%s[%q]: %s", s.ConfigKey, key, cause)
}

// get finds a setting of Confluent's client, which takes each with or without "schema.registry." before it.
func (s settings) get(name string) (value, key string) {
	if value := s.Properties[clientPrefix+name]; value != "" {
		return value, clientPrefix + name
	}
	return s.Properties[prefix+name], prefix + name
}

// addresses takes the user and password out of the URLs, so that no error can show them.
func (s settings) addresses() (addresses []string, user *url.Userinfo, err error) {
	if s.Properties[urlKey] == "" {
		return nil, nil, s.fail(urlKey, "the decoder needs the URL of the schema registry")
	}
	for text := range strings.SplitSeq(s.Properties[urlKey], ",") {
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" || u.Fragment != "" ||
			strings.Contains(u.Path, "@") {
			return nil, nil, s.fail(urlKey, "expected URLs such as http://registry:8081, with commas between them and any password percent-encoded")
		}
		user, u.User = cmp.Or(user, u.User), nil
		addresses = append(addresses, strings.TrimRight(u.String(), "/"))
	}
	return addresses, user, nil
}

func (s settings) credentials(inURL *url.Userinfo) ([]sr.ClientOpt, error) {
	if source, key := s.get("bearer.auth.credentials.source"); source != "" && source != "STATIC_TOKEN" {
		return nil, s.fail(key, "only STATIC_TOKEN is supported")
	}
	if token, _ := s.get("bearer.auth.token"); token != "" {
		return []sr.ClientOpt{sr.BearerToken(token)}, nil
	}
	info, infoKey := s.get("basic.auth.user.info")
	switch source, key := s.get("basic.auth.credentials.source"); {
	case source != "" && source != "URL" && source != "USER_INFO":
		return nil, s.fail(key, "only USER_INFO and URL are supported")
	case source == "USER_INFO" || source == "" && info != "":
		user, password, ok := strings.Cut(info, ":")
		if !ok {
			return nil, s.fail(infoKey, "expected user:password")
		}
		return []sr.ClientOpt{sr.BasicAuth(user, password)}, nil
	case inURL != nil:
		password, _ := inURL.Password()
		return []sr.ClientOpt{sr.BasicAuth(inURL.Username(), password)}, nil
	}
	return nil, nil
}

// transport keeps no connection: a schema is fetched once, and so a Client needs no closing.
func (s settings) transport() (*http.Transport, error) {
	stores, err := tlsconfig.Read(s.Stream, clientPrefix)
	if err != nil {
		return nil, err
	}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, splitErr := net.SplitHostPort(address)
		config, err := stores.Config(host)
		if err = errors.Join(splitErr, err); err != nil {
			return nil, err
		}
		return (&tls.Dialer{NetDialer: &net.Dialer{Timeout: requestTimeout}, Config: config}).DialContext(ctx, network, address)
	}
	return &http.Transport{DisableKeepAlives: true, DialTLSContext: dial}, nil
}
