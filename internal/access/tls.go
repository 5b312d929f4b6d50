package access

import "crypto/tls"

// WatchCertificate reads a certificate chain and its key, both in PEM.
func WatchCertificate(chainPath, keyPath string) (*Watched[tls.Certificate], error) {
	return watch(func(contents [][]byte) (*tls.Certificate, error) {
		pair, err := tls.X509KeyPair(contents[0], contents[1])
		return &pair, err
	}, chainPath, keyPath)
}

// ServerTLS returns settings that give each new connection the current certificate.
func ServerTLS(certificate *Watched[tls.Certificate]) *tls.Config {
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate.Current(), nil },
		// Under HTTP/2, the deadline that is meant for a client who has stopped reading would also cut an answer that
		// pauses between two writes.
		NextProtos: []string{"http/1.1"},
	}
}
