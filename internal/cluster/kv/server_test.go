package kv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"flag"
	"math/big"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

var etcdProgram = flag.String("etcd", "", "the etcd program, which adds the tests that need one")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// An etcdServer is a process that the test has started.
type etcdServer struct {
	t       *testing.T
	url     string
	args    []string
	process *exec.Cmd
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

func startEtcd(t *testing.T, scheme string, args ...string) *etcdServer {
	s, peers := &etcdServer{t: t, url: scheme + "://" + freeAddress()}, "http://"+freeAddress()
	s.args = append([]string{
		"--data-dir", t.TempDir(), "--listen-client-urls", s.url, "--advertise-client-urls", s.url,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default=" + peers,
	}, args...)
	s.start()
	t.Cleanup(s.kill)
	return s
}

func (s *etcdServer) start() {
	s.process = exec.Command(*etcdProgram, s.args...)
	if err := s.process.Start(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *etcdServer) kill() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
}

func (s *etcdServer) dial(t *testing.T, config Config) *etcd {
	config.Endpoints = []string{s.url}
	store := must(Dial(config))
	t.Cleanup(func() {
		if err := store.Close(); err != nil {
			t.Error(err)
		}
	})
	return store.(*etcd)
}

// subject gives each test a prefix of its own, beside a neighbour whose prefix begins alike.
func (s *etcdServer) subject(t *testing.T) subject {
	store, ctx := s.dial(t, Config{Prefix: t.Name()}), patient(t)
	write(ctx, t, s.dial(t, Config{Prefix: t.Name() + "2"}), put("foreign", ""))
	return subject{store, func() {
		must(store.client.Compact(ctx, must(store.client.Get(ctx, "any")).Header.Revision))
	}}
}

// selfSigned writes a certificate for loopback that is its own authority, and its key.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: rand.Text()}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	save := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	return save("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))),
		save("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key)))
}
