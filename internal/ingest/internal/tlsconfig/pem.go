package tlsconfig

import (
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/youmark/pkcs8"
)

var (
	errNoCertificate  = errors.New("holds no certificate")
	errBadCertificate = errors.New("holds a certificate that cannot be read")
	errNoKey          = errors.New("holds no private key that can be read")
	errKeyPassword    = errors.New("the private key cannot be decrypted: ssl.key.password is wrong, or the encryption is not PBES2")
	errStrangers      = errors.New("the private key belongs to none of the certificates")
)

// Kafka takes PEM with spaces for line breaks, as a properties file leaves it. encoding/pem does not.
var pemBlock = regexp.MustCompile(`-----BEGIN ([A-Z0-9 ]+)-----([^-]*)-----END`)

// blocks returns the contents of the PEM blocks whose label ends as given. A damaged one is nil.
func blocks(text, label string) (found [][]byte) {
	for _, block := range pemBlock.FindAllStringSubmatch(text, -1) {
		if strings.HasSuffix(block[1], label) {
			found = append(found, unbase64(block[2]))
		}
	}
	return found
}

func unbase64(text string) []byte {
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		return nil
	}
	return data
}

// inlineBlocks also takes what Pinot's stream.kafka.ssl.* keys hold: PEM or DER, in base64.
func inlineBlocks(text, label string) [][]byte {
	decoded := unbase64(text)
	switch {
	case len(decoded) == 0:
		return blocks(text, label)
	case pemBlock.Match(decoded):
		return blocks(string(decoded), label)
	}
	return [][]byte{decoded}
}

func inlineCertificates(text string) ([]*x509.Certificate, error) {
	return parseCertificates(inlineBlocks(text, "CERTIFICATE"))
}

func parseCertificates(encoded [][]byte) (certificates []*x509.Certificate, err error) {
	for _, der := range encoded {
		c, err := x509.ParseCertificate(der)
		if err != nil {
			return nil, errBadCertificate
		}
		certificates = append(certificates, c)
	}
	if len(certificates) == 0 {
		return nil, errNoCertificate
	}
	return certificates, nil
}

func trust(certificates []*x509.Certificate, err error) (*x509.CertPool, error) {
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	for _, c := range certificates {
		pool.AddCert(c)
	}
	return pool, nil
}

// parseKey reads the first of some encoded keys.
func parseKey(encoded [][]byte, password string) (crypto.PrivateKey, error) {
	if len(encoded) == 0 {
		return nil, errNoKey
	}
	der := encoded[0]
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		return key, nil
	} else if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	} else if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	} else if password == "" {
		return nil, errors.New(errNoKey.Error() + " without ssl.key.password")
	}
	return guarded(errKeyPassword, func() (crypto.PrivateKey, error) { return pkcs8.ParsePKCS8PrivateKey(der, []byte(password)) })
}

// guarded runs a library's parser, and gives fault for its errors and for the panics that damaged input can cause.
func guarded[T any](fault error, parse func() (T, error)) (result T, err error) {
	defer func() {
		if recover() != nil || err != nil {
			err = fault
		}
	}()
	return parse()
}

func inlineIdentity(chain, key Setting, password string) (*tls.Certificate, error) {
	certificates, err := inlineCertificates(chain.Value)
	if err != nil {
		return nil, chain.Errorf("%w", err)
	}
	private, err := parseKey(inlineBlocks(key.Value, "PRIVATE KEY"), password)
	if err != nil {
		return nil, key.Errorf("%w", err)
	}
	identity, err := pair(private, certificates)
	if err != nil {
		return nil, key.Errorf("%w", err)
	}
	return identity, nil
}

// pair puts a key's own certificate first, since stores keep no order.
func pair(key crypto.PrivateKey, certificates []*x509.Certificate) (*tls.Certificate, error) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, errNoKey
	}
	public, ok := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	own := slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return ok && public.Equal(c.PublicKey) })
	if own < 0 {
		return nil, errStrangers
	}
	identity := &tls.Certificate{PrivateKey: key, Leaf: certificates[own]}
	for _, c := range slices.Concat(certificates[own:own+1], certificates[:own], certificates[own+1:]) {
		identity.Certificate = append(identity.Certificate, c.Raw)
	}
	return identity, nil
}
