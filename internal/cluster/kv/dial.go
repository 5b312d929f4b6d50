package kv

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
)

// defaultPrefix is where a cluster keeps its keys unless told otherwise.
const defaultPrefix = "/gamay/"

// Config says how to reach etcd.
type Config struct {
	Endpoints []string // URLs, all http or all https; a bare host:port is https if any of the files below is given
	Prefix    string   // clusters with different prefixes can share an etcd

	CAFile            string // in place of the system's authorities
	CertFile, KeyFile string // a client certificate, which is read again for each connection
	User, Password    string
}

// Dial returns a store on etcd 3.4 or later. It does not wait for etcd, and connects again whenever it must.
func Dial(config Config) (Store, error) {
	if (config.User == "") != (config.Password == "") {
		return nil, errors.New("a user of etcd and a password go together")
	}
	endpoints, secure, err := config.endpoints()
	if err != nil {
		return nil, err
	}
	e := &etcd{
		prefix: strings.TrimSuffix(cmp.Or(config.Prefix, defaultPrefix), "/") + "/",
		login:  &login{user: config.User, password: config.Password},
	}
	settings := clientv3.Config{
		Endpoints: endpoints, Logger: zap.NewNop(), MaxUnaryRetries: 1,
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 5 * time.Second,
		DialOptions: []grpc.DialOption{
			grpc.WithPerRPCCredentials(e.login),
			grpc.WithChainUnaryInterceptor(noteCause),
			// By default the pauses grow to two minutes, and a lease would lapse long after etcd was back.
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
				MinConnectTimeout: 5 * time.Second,
			}),
		},
	}
	if secure {
		if settings.TLS, err = config.tls(); err != nil {
			return nil, err
		}
	}
	if e.client, err = clientv3.New(settings); err != nil {
		return nil, fmt.Errorf("connect to etcd: %w", err)
	}
	return e, nil
}

func (c Config) endpoints() (urls []string, secure bool, err error) {
	if len(c.Endpoints) == 0 {
		return nil, false, errors.New("no address of etcd is given")
	}
	hasFiles := c.CAFile != "" || c.CertFile != "" || c.KeyFile != ""
	for i, endpoint := range c.Endpoints {
		if endpoint = strings.TrimSpace(endpoint); !strings.Contains(endpoint, "://") {
			if endpoint = "://" + endpoint; hasFiles {
				endpoint = "s" + endpoint
			}
			endpoint = "http" + endpoint
		}
		// The address is not repeated, since it may hold a password.
		u, err := url.Parse(endpoint)
		switch {
		case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Port() == "" || u.User != nil || len(u.Path) > 1:
			return nil, false, fmt.Errorf("address %d of etcd is not of the form http://host:port or https://host:port", i+1)
		case i > 0 && secure != (u.Scheme == "https"):
			return nil, false, errors.New("the addresses of etcd mix http and https")
		case hasFiles && u.Scheme == "http":
			return nil, false, errors.New("certificates for etcd are given, but its address is http and not https")
		}
		urls, secure = append(urls, u.Scheme+"://"+u.Host), u.Scheme == "https"
	}
	return urls, secure, nil
}

func (c Config) tls() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.CAFile != "" {
		text, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, fmt.Errorf("read the authority of etcd: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("read the authority of etcd: %s holds no PEM certificate", c.CAFile)
		}
	}
	switch {
	case c.CertFile == "" && c.KeyFile == "":
		return config, nil
	case c.CertFile == "" || c.KeyFile == "":
		return nil, errors.New("a client certificate for etcd and its key go together")
	}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("read the client certificate for etcd: %w", err)
		}
		return &pair, nil
	}
	_, err := config.GetClientCertificate(nil)
	return config, err
}

// causeKey leads from a call's context to where its error is kept as gRPC gave it.
type causeKey struct{}

// noteCause keeps why a call could not connect, which etcd's client replaces with "context deadline exceeded".
func noteCause(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	if cause, wanted := ctx.Value(causeKey{}).(*error); wanted {
		*cause = err
	}
	return err
}
