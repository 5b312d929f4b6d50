package tlsconfig

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

const storeBytes = 8 << 20

var (
	errPassword = errors.New("the store's password is wrong")
	errJKS      = errors.New("the JKS store is damaged, or its password is wrong")
	errFormat   = errors.New("the file is not a PEM, JKS or PKCS12 store of the kind that this setting takes")
)

// A store's format is told by its content. Java, too, reads PKCS12 where the type says JKS, which is the default.
func isJKS(data []byte) bool { return bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}) }

func readStore(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > storeBytes) {
		return nil, fmt.Errorf("is not a regular file of at most %d MiB", storeBytes>>20)
	}
	data, err := os.ReadFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read the file: %w", failure.Err)
	}
	return data, err
}

func loadCertificates(path, password string) ([]*x509.Certificate, error) {
	data, err := readStore(path)
	switch {
	case err != nil:
		return nil, err
	case pemBlock.Match(data):
		return parseCertificates(blocks(string(data), "CERTIFICATE"))
	case isJKS(data):
		return jksCertificates(data, password)
	}
	certificates, err := pkcs12.DecodeTrustStore(data, password)
	if err == nil {
		return certificates, nil
	}
	// One file often serves as both stores.
	_, leaf, rest, err := pkcs12.DecodeChain(data, password)
	return append(rest, leaf), wordPKCS12(err)
}

func loadIdentity(path, storePassword, keyPassword string) (*tls.Certificate, error) {
	data, err := readStore(path)
	switch {
	case err != nil:
		return nil, err
	case pemBlock.Match(data):
		certificates, chainErr := parseCertificates(blocks(string(data), "CERTIFICATE"))
		key, keyErr := parseKey(blocks(string(data), "PRIVATE KEY"), keyPassword)
		if err := cmp.Or(chainErr, keyErr); err != nil {
			return nil, err
		}
		return pair(key, certificates)
	case isJKS(data):
		return jksIdentity(data, storePassword, cmp.Or(keyPassword, storePassword))
	}
	key, first, rest, err := pkcs12.DecodeChain(data, storePassword)
	if err != nil {
		return nil, wordPKCS12(err)
	}
	return pair(key, append([]*x509.Certificate{first}, rest...))
}

func wordPKCS12(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, pkcs12.ErrIncorrectPassword), errors.Is(err, pkcs12.ErrDecryption):
		return errPassword
	}
	return errFormat
}

func openJKS(data []byte, password string) (keystore.KeyStore, error) {
	return guarded(errJKS, func() (keystore.KeyStore, error) {
		store := keystore.New(keystore.WithOrderedAliases(), keystore.WithCaseExactAliases())
		err := store.Load(bytes.NewReader(data), []byte(password))
		if password == "" && len(store.Aliases()) > 0 {
			err = nil // as in Java, the password only adds a check of the digest, which comes after the entries
		}
		return store, err
	})
}

func jksCertificates(data []byte, password string) ([]*x509.Certificate, error) {
	store, err := openJKS(data, password)
	if err != nil {
		return nil, err
	}
	var encoded [][]byte
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			encoded = append(encoded, entry.Certificate.Content)
		} else if chain, _ := store.GetPrivateKeyEntryCertificateChain(alias); len(chain) > 0 {
			encoded = append(encoded, chain[0].Content) // Java trusts a key's own certificate too
		}
	}
	return parseCertificates(encoded)
}

// jksIdentity takes the first key, by alias.
func jksIdentity(data []byte, storePassword, keyPassword string) (*tls.Certificate, error) {
	store, err := openJKS(data, storePassword)
	if err != nil {
		return nil, err
	}
	for _, alias := range store.Aliases() {
		if !store.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := guarded(errors.New("the private key cannot be decrypted: ssl.key.password is wrong"), func() (keystore.PrivateKeyEntry, error) {
			return store.GetPrivateKeyEntry(alias, []byte(keyPassword))
		})
		if err != nil {
			return nil, err
		}
		var encoded [][]byte
		for _, c := range entry.CertificateChain {
			encoded = append(encoded, c.Content)
		}
		certificates, chainErr := parseCertificates(encoded)
		key, keyErr := parseKey([][]byte{entry.PrivateKey}, "")
		if err := cmp.Or(chainErr, keyErr); err != nil {
			return nil, err
		}
		return pair(key, certificates)
	}
	return nil, errNoKey
}
