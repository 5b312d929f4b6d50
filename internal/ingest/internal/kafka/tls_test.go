package kafka

import (
	"bytes"
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

type identity struct {
	*x509.Certificate
	key *ecdsa.PrivateKey
}

// issue makes a certificate for a host, or with no issuer an authority.
func issue(host string, issuer *identity) *identity {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: host}, NotAfter: time.Now().Add(time.Hour), IsCA: issuer == nil, BasicConstraintsValid: true,
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	id := &identity{template, must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	issuer = cmp.Or(issuer, id)
	id.Certificate = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, issuer.Certificate, id.key.Public(), issuer.key))))
	return id
}

func asPEM(label string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
}

func (id *identity) pem() string    { return asPEM("CERTIFICATE", id.Raw) }
func (id *identity) keyDER() []byte { return must(x509.MarshalPKCS8PrivateKey(id.key)) }

// serve returns a listener's settings. With an authority it demands a client's certificate.
func (id *identity) serve(clients *identity) kfake.Opt {
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{id.Raw}, PrivateKey: id.key}}}
	if clients != nil {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, x509.NewCertPool()
		config.ClientCAs.AddCert(clients.Certificate)
	}
	return kfake.TLS(config)
}

// jks returns a store that trusts an authority and holds a key, under a password of its own.
func jks(authority, client *identity) []byte {
	store, out := keystore.New(), &bytes.Buffer{}
	chain := []keystore.Certificate{{Type: "X.509", Content: client.Raw}, {Type: "X.509", Content: authority.Raw}}
	return must(out, errors.Join(
		store.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: chain[1]}),
		store.SetPrivateKeyEntry("me", keystore.PrivateKeyEntry{PrivateKey: client.keyDER(), CertificateChain: chain}, []byte(secret+"key")),
		store.Store(out, []byte(secret)))).Bytes()
}

func file[T string | []byte](t *testing.T, data T) string {
	path := filepath.Join(t.TempDir(), secret)
	return must(path, os.WriteFile(path, []byte(data), 0o600))
}

var overTLS = props{"security.protocol": "SSL"}

func TestEveryKindOfStore(t *testing.T) {
	ca := issue("ca", nil)
	client := issue("client", ca)
	brokers := newCluster(t, issue("127.0.0.1", ca).serve(ca)).ListenAddrs()
	key, locked := asPEM("PRIVATE KEY", client.keyDER()), asPEM("ENCRYPTED PRIVATE KEY", must(pkcs8.MarshalPrivateKey(client.key, []byte(secret), nil)))
	inline := props{"ssl.truststore.certificates": ca.pem(), "ssl.keystore.certificate.chain": client.pem(), "ssl.keystore.key": key}
	files := func(trust, keys string) props {
		return props{"ssl.truststore.location": trust, "ssl.truststore.password": secret, "ssl.keystore.location": keys, "ssl.keystore.password": secret}
	}
	keysP12 := file(t, must(pkcs12.Modern.Encode(client.key, client.Certificate, []*x509.Certificate{ca.Certificate}, secret)))
	p12 := files(file(t, must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{ca.Certificate}, secret))), keysP12)
	wholeJKS := jks(ca, client)
	java := files(file(t, wholeJKS), file(t, wholeJKS))
	java["ssl.key.password"] = secret + "key"
	encode := base64.StdEncoding.EncodeToString
	for name, c := range map[string]struct {
		settings, changes props
		want              string
	}{
		"inline":           {inline, nil, ""},
		"on one line":      {inline, props{"ssl.keystore.key": strings.ReplaceAll(key, "\n", " ")}, ""},
		"an encrypted key": {inline, props{"ssl.keystore.key": locked, "ssl.key.password": secret}, ""},
		"PEM files":        {files(file(t, ca.pem()), file(t, key+ca.pem()+client.pem())), nil, ""},
		"PKCS12":           {p12, nil, ""},
		"one PKCS12":       {files(keysP12, keysP12), nil, ""},
		"JKS":              {java, nil, ""},
		"JKS, no password": {java, props{"ssl.truststore.password": ""}, ""},
		"Pinot's": {files("made-by-pinot", "made-by-pinot"), props{
			"stream.kafka.ssl.server.certificate": encode([]byte(ca.pem())), "stream.kafka.ssl.certificate.type": "X.509",
			"stream.kafka.ssl.client.certificate": encode(client.Raw), "stream.kafka.ssl.client.key": encode(client.keyDER()),
		}, ""},

		"a wrong passphrase":  {inline, props{"ssl.keystore.key": locked, "ssl.key.password": secret + "!"}, "ssl.key.password is wrong"},
		"another's key":       {inline, props{"ssl.keystore.key": asPEM("PRIVATE KEY", ca.keyDER())}, "belongs to none"},
		"PKCS12's password":   {p12, props{"ssl.keystore.password": secret + "!"}, `["ssl.keystore.location"]: the store's password is wrong`},
		"JKS's password":      {java, props{"ssl.truststore.password": secret + "!"}, `["ssl.truststore.location"]: the JKS store`},
		"JKS's key password":  {java, props{"ssl.key.password": ""}, "ssl.key.password is wrong"},
		"half a JKS":          {java, props{"ssl.keystore.location": file(t, wholeJKS[:len(wholeJKS)/2])}, "damaged"},
		"no file":             {p12, props{"ssl.truststore.location": filepath.Join(t.TempDir(), secret)}, "no such file"},
		"a directory":         {p12, props{"ssl.truststore.location": t.TempDir()}, "not a regular file"},
		"some other file":     {p12, props{"ssl.truststore.location": file(t, secret)}, "not a PEM, JKS or PKCS12"},
		"no client's":         {props{"ssl.truststore.certificates": ca.pem()}, nil, "ssl.keystore.*"},
		"the system's roots":  {inline, props{"ssl.truststore.certificates": ""}, "unknown authority"},
		"another's authority": {inline, props{"ssl.truststore.certificates": issue("other", nil).pem()}, "unknown authority"},
	} {
		t.Run(name, func(t *testing.T) { probe(t, streamAt(brokers, overTLS, c.settings, c.changes), Options{}, c.want) })
	}
}

func TestSkippingTheHostNameKeepsTheChain(t *testing.T) {
	ca := issue("ca", nil)
	brokers := newCluster(t, issue("elsewhere.test", ca).serve(nil)).ListenAddrs()
	trusted, anyHost := props{"ssl.truststore.certificates": ca.pem()}, props{"ssl.endpoint.identification.algorithm": ""}
	probe(t, streamAt(brokers, overTLS, trusted), Options{}, "cannot validate certificate for 127.0.0.1")
	probe(t, streamAt(brokers, overTLS, trusted, anyHost), Options{}, "")
	probe(t, streamAt(brokers, overTLS, anyHost), Options{}, "unknown authority")
	probe(t, streamAt(brokers, overTLS, anyHost, props{"ssl.truststore.certificates": issue("other", nil).pem()}), Options{}, "unknown authority")
}

// hangUp listens, and answers a client's first bytes with a last word.
func hangUp(t *testing.T, word string) []string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Read(make([]byte, 4096))
			_, _ = conn.Write([]byte(word))
			conn.Close()
		}
	}()
	return []string{listener.Addr().String()}
}

func TestTLSOnOneSideOnly(t *testing.T) {
	probe(t, streamAt(newCluster(t, issue("127.0.0.1", nil).serve(nil)).ListenAddrs()), Options{}, "TLS (security.protocol)")
	// Java answers plain text with an alert, and takes a TLS hello for a request that is too long.
	probe(t, streamAt(hangUp(t, "\x15\x03\x03\x00\x02\x02\x50")), Options{}, "speaks TLS on this port")
	probe(t, streamAt(hangUp(t, ""), overTLS), Options{}, "does not answer in TLS")
}

// A container is a listener that advertises a name from another network.
type container struct{ net.Listener }

func (c container) Addr() net.Addr { return &net.UnixAddr{Name: "kafka.test:9092"} }

func TestRewrite(t *testing.T) {
	resolver := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = resolver })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.New("no name server")
	}}
	ca := issue("ca", nil)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	newCluster(t, issue("kafka.test", ca).serve(nil), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "ann", secret),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return container{listener}, nil }))
	address := listener.Addr().String()
	seed := func(address string) props { return props{"stream.kafka.broker.list": "SASL_SSL://" + address} }
	settings := login("SCRAM-SHA-512", "ann", secret)
	settings["security.protocol"], settings["ssl.truststore.certificates"] = "", ca.pem()
	o := Options{Rewrite: props{"Kafka.test:9092": address, "kafka.test:1": address, "other.test:9092": address}}

	probe(t, streamAt([]string{"kafka.test:9092"}, settings, seed("kafka.test:9092")), o, "")
	probe(t, streamAt([]string{"other.test:9092"}, settings, seed("other.test:9092")), o, "valid for kafka.test, not other.test")
	delete(o.Rewrite, "Kafka.test:9092")
	for _, want := range []string{`the address that it advertises: the host "kafka.test" does not resolve`, "--kafka-rewrite kafka.test:9092=HOST:PORT"} {
		probe(t, streamAt([]string{"kafka.test:1"}, settings, seed("kafka.test:1")), o, want)
	}
}
