package stack

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// An Identity is the PEM files of a self-signed certificate for loopback, which is its own authority.
type Identity struct {
	Certificate string
	Key         string // holds the certificate too
}

// NewIdentity makes one in the group's folder.
func (g *group) NewIdentity(name string) (Identity, error) {
	id := Identity{filepath.Join(g.dir, name+".crt"), filepath.Join(g.dir, name+".key")}
	// Without a common name, which etcd would take for a user's.
	return id, writeCertificate(pkix.Name{Organization: []string{name}}, id.Certificate, id.Key)
}

// client returns an HTTP client that trusts only this identity, and presents it.
func (id Identity) client() (*http.Client, error) {
	pair, err := tls.LoadX509KeyPair(id.Certificate, id.Key)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{pair}}
	config.RootCAs.AddCert(pair.Leaf)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}, nil
}

// writeCertificate makes a self-signed certificate for loopback. The keystore holds it with its key.
func writeCertificate(subject pkix.Name, certificatePath, keystorePath string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject: subject, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	keystore := append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), public...)
	return errors.Join(os.WriteFile(certificatePath, public, 0o600), os.WriteFile(keystorePath, keystore, 0o600))
}
