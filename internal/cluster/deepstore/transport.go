package deepstore

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// newTransport trusts the authorities in caFile, or the system's if that is empty. It limits silence and not the time
// of a request, so a slow link works and a dead one is noticed.
func newTransport(caFile string, timeout time.Duration) (*http.Transport, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fmt.Errorf("ca-file: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ca-file %s holds no certificate in PEM form", caFile)
		}
	}
	dialer := &net.Dialer{Timeout: timeout}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &impatientConn{Conn: conn, timeout: timeout}, nil
		},
		TLSClientConfig:     config,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     timeout / 2, // so that no request starts on a connection that is about to fail
		DisableCompression:  true,
	}, nil
}

// An impatientConn fails once no bytes have moved, either way, for its timeout.
type impatientConn struct {
	net.Conn
	timeout time.Duration
	expired atomic.Bool
}

func (c *impatientConn) Read(data []byte) (int, error) { return c.move(c.Conn.Read, data) }

func (c *impatientConn) Write(data []byte) (int, error) { return c.move(c.Conn.Write, data) }

// move gives the timeout as the cause in both directions: the first to meet it has the connection closed under the other.
func (c *impatientConn) move(transfer func([]byte) (int, error), data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // it fails only if the transfer does too
	n, err := transfer(data)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		c.expired.Store(true)
	} else if err != nil && c.expired.Load() {
		err = os.ErrDeadlineExceeded
	}
	return n, err
}
