package tlsconfig

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	"github.com/gamay-db/gamay/internal/schema"
)

// A Setting is one of a stream's settings, which may be absent.
type Setting struct {
	Value   string
	written bool
	path    string
}

// Find returns the setting of that name under the first prefix that gives it a value. An empty one hides no other,
// since that would quietly switch protection off.
func Find(stream *schema.Stream, name string, prefixes []string) Setting {
	at := func(prefix string) Setting {
		value, written := stream.Properties[prefix+name]
		return Setting{value, written, fmt.Sprintf("%s[%q]", stream.ConfigKey, prefix+name)}
	}
	found := at(prefixes[0])
	for _, prefix := range prefixes {
		if s := at(prefix); s.Value != "" {
			return s
		} else if s.written && !found.written {
			found = s
		}
	}
	return found
}

// Errorf returns an error that names the setting's key.
func (s Setting) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", s.path, fmt.Errorf(format, args...))
}

// Settings say whom a client trusts and who it is.
type Settings struct {
	trustFile, trustPassword         Setting
	keyFile, keyPassword, passphrase Setting

	roots    *x509.CertPool   // from inline settings, which come before files
	identity *tls.Certificate // the same
	anyHost  bool
	versions []uint16
}

// Read reads the ssl.* settings, each under the first prefix that has it.
func Read(stream *schema.Stream, prefixes ...string) (*Settings, error) {
	get := func(names ...string) Setting {
		for _, name := range names {
			if s := Find(stream, "ssl."+name, prefixes); s.Value != "" {
				return s
			}
		}
		return Find(stream, "ssl."+names[0], prefixes)
	}
	s := &Settings{
		trustFile: get("truststore.location"), trustPassword: get("truststore.password"),
		keyFile: get("keystore.location"), keyPassword: get("keystore.password"), passphrase: get("key.password"),
	}
	identification := get("endpoint.identification.algorithm")
	s.anyHost = identification.written && identification.Value == ""
	err := cmp.Or(oneOf(identification, "https"), oneOf(get("certificate.type"), "X.509", "X509"),
		oneOf(get("truststore.type"), "JKS", "PKCS12", "PEM"), oneOf(get("keystore.type"), "JKS", "PKCS12", "PEM"),
		s.readVersions(get("enabled.protocols")))
	if err != nil {
		return nil, err
	}
	if trusted := get("truststore.certificates", "server.certificate"); trusted.Value != "" {
		if s.roots, err = trust(inlineCertificates(trusted.Value)); err != nil {
			return nil, trusted.Errorf("%w", err)
		}
	}
	if chain, key := get("keystore.certificate.chain", "client.certificate"), get("keystore.key", "client.key"); chain.Value != "" || key.Value != "" {
		if s.identity, err = inlineIdentity(chain, key, s.passphrase.Value); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func oneOf(s Setting, allowed ...string) error {
	if s.Value == "" || slices.ContainsFunc(allowed, func(a string) bool { return strings.EqualFold(a, s.Value) }) {
		return nil
	}
	return s.Errorf("this value is not supported; expected %s", strings.Join(allowed, " or "))
}

func (s *Settings) readVersions(enabled Setting) error {
	known := map[string]uint16{"TLSv1.2": tls.VersionTLS12, "TLSv1.3": tls.VersionTLS13}
	for name := range strings.SplitSeq(cmp.Or(enabled.Value, "TLSv1.2,TLSv1.3"), ",") {
		if version, ok := known[strings.TrimSpace(name)]; ok {
			s.versions = append(s.versions, version)
		}
	}
	if len(s.versions) == 0 {
		return enabled.Errorf("only TLSv1.2 and TLSv1.3 are supported")
	}
	return nil
}

// Config reads the stores, and returns the configuration for a connection to a host. Without a trust store it
// trusts the system's roots.
func (s *Settings) Config(host string) (*tls.Config, error) {
	config := &tls.Config{ServerName: host, RootCAs: s.roots, MinVersion: slices.Min(s.versions), MaxVersion: slices.Max(s.versions)}
	var err error
	if s.roots == nil && s.trustFile.Value != "" {
		if config.RootCAs, err = trust(loadCertificates(s.trustFile.Value, s.trustPassword.Value)); err != nil {
			return nil, s.trustFile.Errorf("%w", err)
		}
	}
	identity := s.identity
	if identity == nil && s.keyFile.Value != "" {
		if identity, err = loadIdentity(s.keyFile.Value, s.keyPassword.Value, s.passphrase.Value); err != nil {
			return nil, s.keyFile.Errorf("%w", err)
		}
	}
	if identity != nil {
		config.Certificates = []tls.Certificate{*identity}
	}
	if s.anyHost {
		// crypto/tls has one switch for the name and the chain, so the chain is verified here.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error { return verifyChain(state.PeerCertificates, config.RootCAs) }
	}
	return config, nil
}

func verifyChain(chain []*x509.Certificate, roots *x509.CertPool) error {
	// A handshake does not get this far without a certificate.
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
	for _, c := range chain[1:] {
		options.Intermediates.AddCert(c)
	}
	if _, err := chain[0].Verify(options); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}
