package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/schema"
)

// Options is what the server's flags say about a stream.
type Options struct {
	MessageBytes int
	Rewrite      map[string]string // from a broker's host:port to the one to dial
	Paused       bool
	Replica

	dial dialer // nil for the system's; tests have a network of their own
}

type dialer func(ctx context.Context, network, address string) (net.Conn, error)

// A cluster is the connections to a stream's brokers. Its user closes the client.
type cluster struct {
	stream   *schema.Stream
	security *security
	rewrite  map[string]string
	open     dialer
	client   *kgo.Client
	replica  Replica

	messageBytes int
}

// connect opens nothing yet: connections are made when they are needed, and again when they break.
func connect(stream *schema.Stream, o Options, clientID string, more ...kgo.Opt) (*cluster, error) {
	security, err := readSecurity(stream)
	if err != nil {
		return nil, err
	}
	c := &cluster{stream: stream, security: security, rewrite: map[string]string{}, open: o.dial, replica: o.Replica, messageBytes: o.MessageBytes}
	if c.open == nil {
		c.open = new(net.Dialer).DialContext
	}
	for from, to := range o.Rewrite {
		c.rewrite[strings.ToLower(from)] = to
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(stream.Brokers...), kgo.ClientID(clientID), kgo.DisableClientMetrics(),
		kgo.Dialer(c.dial), kgo.RequestRetries(len(stream.Brokers)),
		kgo.RetryBackoffFn(func(int) time.Duration { return firstPause }),
		// A message over the limit must still arrive, to be rejected.
		kgo.BrokerMaxReadBytes(int32(min(max(4*int64(o.MessageBytes), 256<<20), 1<<30))),
	}
	if security.sasl != nil {
		options = append(options, kgo.SASL(security.sasl))
	}
	if c.client, err = kgo.NewClient(append(options, more...)...); err != nil {
		return nil, fmt.Errorf("the Kafka settings are not valid: %w", err)
	}
	return c, nil
}

// A dialError already says what a person needs to know.
type dialError struct {
	text  string
	cause error // franz-go looks at it to decide whether to try another broker
}

func (e *dialError) Error() string { return e.text }
func (e *dialError) Unwrap() error { return e.cause }

func (c *cluster) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	var config *tls.Config
	if c.security.tls != nil {
		// The stores are read for each connection, so a renewed certificate needs no restart. The name that is
		// verified is the broker's own, wherever a rewrite finds it.
		if config, err = c.security.tls.Config(host); err != nil {
			return nil, &dialError{text: err.Error()}
		}
	}
	target, rewritten := c.rewrite[strings.ToLower(address)]
	if !rewritten {
		target = address
	}
	conn, err := c.open(ctx, network, target)
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && !rewritten {
		return nil, &dialError{fmt.Sprintf("the host %q does not resolve (%s); if only Kafka's own network knows that name, "+
			"map it with --kafka-rewrite %s=HOST:PORT", host, lookup.Err, address), err}
	} else if err != nil && rewritten {
		return nil, &dialError{fmt.Sprintf("--kafka-rewrite maps %s to %s: %v", address, target, err), err}
	} else if err != nil {
		return nil, err
	}
	if conn = (&patientConn{Conn: conn}); config == nil {
		return conn, nil
	}
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, &dialError{fmt.Sprintf("the TLS handshake with %s failed: %s", address, explainHandshake(err)), err}
	}
	return secure, nil
}

func explainHandshake(err error) string {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); {
	case untrusted:
		return err.Error() + "; check ssl.truststore.* and the broker's name"
	case notTLS || isHangUp(err) || isTimeout(err):
		return "the broker does not answer in TLS; check security.protocol and the port"
	}
	return err.Error()
}

func isHangUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func isTimeout(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return ok && timeout.Timeout()
}

// explain words a request's failure so that a person can act on it.
func (c *cluster) explain(err error) error {
	if worded, ok := errors.AsType[*dialError](err); ok {
		return errors.New(worded.text)
	}
	// franz-go has no type for an answer that is a TLS alert, nor crypto/tls for one that it receives.
	switch text := err.Error(); {
	case isTimeout(err):
		return errors.New("no answer in time; it may be down, or the address may not be a Kafka listener")
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return errors.New("SASL authentication failed; check the user name and password in sasl.jaas.config")
	case errors.Is(err, kerr.UnsupportedSaslMechanism):
		return errors.New("the broker does not offer this sasl.mechanism")
	case errors.Is(err, kerr.IllegalSaslState) && c.security.sasl != nil:
		return errors.New("the broker does not expect SASL on this port; check security.protocol")
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return fmt.Errorf("%w The user needs Describe and Read on the topic", err)
	case strings.Contains(text, "tls alert record"):
		return errors.New("the broker speaks TLS on this port; set security.protocol to SSL or SASL_SSL")
	case strings.Contains(text, "remote error: tls:"):
		return fmt.Errorf("the broker refused the TLS connection (%w); check the client certificate in ssl.keystore.*", err)
	case isHangUp(err):
		return errors.New("the broker closed the connection; it may be restarting, or " + c.security.suspicion())
	}
	return err
}
