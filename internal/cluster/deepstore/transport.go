package deepstore

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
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
			return impatientConn{conn, timeout}, nil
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
}

func (c impatientConn) Read(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // it fails only if the read does too
	return c.Conn.Read(data)
}

func (c impatientConn) Write(data []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(data)
}
