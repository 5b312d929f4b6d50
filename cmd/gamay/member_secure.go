package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gamay-db/gamay/internal/access"
)

const shortestPeerSecret = 16

// peerSecurityOptions guard the calls between members, which can read or erase every row.
type peerSecurityOptions struct {
	peerCA, peerCert, peerKey, peerSecretFile string
	mutual                                    bool
}

func (o *peerSecurityOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.peerSecretFile, "peer-secret-file", "", "a `file` with a secret that all members share; "+peerSecretVariable+" can hold it instead")
	flags.StringVar(&o.peerCA, "peer-tls-ca", "", "a PEM `file` of the authorities that members trust each other by; it turns on TLS between them")
	flags.StringVar(&o.peerCert, "peer-tls-cert", "", "a PEM `file` with the member's certificate chain, for its --peer-advertise host")
	flags.StringVar(&o.peerKey, "peer-tls-key", "", "a PEM `file` with that certificate's private key")
	flags.BoolVar(&o.mutual, "peer-mutual-tls", false, "make a member that calls another show its certificate too")
}

// peerSecurity is what the options name, once it has been read. Every field may be empty.
type peerSecurity struct {
	secret      string
	certificate *access.Watched[tls.Certificate]
	tls         *tls.Config // for both ends
}

func (o *peerSecurityOptions) load(isServer bool) (s peerSecurity, err error) {
	if s.secret, err = readSecret("--peer-secret-file", o.peerSecretFile, peerSecretVariable); err != nil {
		return s, err
	}
	switch {
	case s.secret != "" && (len(s.secret) < shortestPeerSecret || strings.ContainsFunc(s.secret, func(r rune) bool { return r < ' ' || r > '~' })):
		return s, fmt.Errorf("the secret between members must be one line of at least %d ASCII characters; openssl rand -hex 32 makes one", shortestPeerSecret)
	case (o.peerCert == "") != (o.peerKey == ""):
		return s, errors.New("--peer-tls-cert and --peer-tls-key must be given together")
	case o.peerCA == "" && (o.peerCert != "" || o.mutual):
		return s, errors.New("TLS between members needs --peer-tls-ca, the authority that has signed their certificates")
	case o.peerCA == "":
		return s, nil
	case o.peerCert == "" && (isServer || o.mutual):
		return s, errors.New("with --peer-tls-ca, a server needs --peer-tls-cert and --peer-tls-key, and with --peer-mutual-tls every member does")
	}
	roots, err := readAuthorities("--peer-tls-ca", o.peerCA)
	if err != nil {
		return s, err
	}
	s.tls = &tls.Config{MinVersion: tls.VersionTLS13, RootCAs: roots}
	if o.peerCert == "" {
		return s, nil
	}
	if s.certificate, err = access.WatchCertificate(o.peerCert, o.peerKey); err != nil {
		return s, fmt.Errorf("--peer-tls-cert and --peer-tls-key: %w", err)
	}
	s.tls.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.certificate.Current(), nil }
	s.tls.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return s.certificate.Current(), nil }
	if o.mutual {
		s.tls.ClientAuth, s.tls.ClientCAs = tls.RequireAndVerifyClientCert, roots
	}
	return s, nil
}

// admit refuses to answer members beyond loopback without knowing them, unless that was asked for.
func (s peerSecurity) admit(a address, noAuth bool, log *slog.Logger) error {
	switch isGuarded := s.secret != "" || s.tls != nil && s.tls.ClientAuth == tls.RequireAndVerifyClientCert; {
	case a.IP.IsLoopback():
	case !isGuarded && !noAuth:
		return fmt.Errorf("%s %s is open to other machines, and members have no secret; give --peer-secret-file or %s, or --peer-mutual-tls, "+
			"or --insecure-no-auth to let everyone who can connect read or erase every row", a.flag, a.given, peerSecretVariable)
	case !isGuarded:
		log.Warn("members have no secret, so whoever can reach this address can read or erase every row", "address", a.given)
	case s.tls == nil:
		log.Warn("there is no TLS between members, so their secret and rows reach this address in clear", "address", a.given)
	}
	return nil
}

// readSecret returns what a file or a variable holds. No error repeats the path, which may be the secret by mistake.
func readSecret(flag, path, variable string) (string, error) {
	secret := os.Getenv(variable)
	if path == "" {
		return strings.TrimSpace(secret), nil
	}
	if secret != "" {
		return "", fmt.Errorf("give %s or %s, not both", flag, variable)
	}
	text, err := readPrivately(flag, path)
	if secret = strings.TrimSpace(string(text)); err == nil && secret == "" {
		err = fmt.Errorf("%s: the file is empty", flag)
	}
	return secret, err
}

func readPrivately(flag, path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		err = fmt.Errorf("%s takes the path of a file, and that cannot be read: %w", flag, failure.Err)
	}
	return text, err
}

func readAuthorities(flag, path string) (*x509.CertPool, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s: %s holds no certificate in PEM form", flag, path)
	}
	return roots, nil
}
