package kv

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

func TestConnections(t *testing.T) {
	checks := map[string]func(*testing.T){"bad settings": checkBadSettings, "nobody there": checkNobodyThere}
	if *etcdProgram != "" {
		checks["restart"], checks["expiry"], checks["no leader"] = checkRestart, checkExpiry, checkNoLeader
		checks["certificates"], checks["passwords"] = checkCertificates, checkPasswords
	}
	for name, check := range checks {
		t.Run(name, check)
	}
}

// awaitFailure reads with a short deadline until the error has some words, which takes a connection attempt.
func awaitFailure(t *testing.T, s Store, words string) {
	t.Helper()
	for patience := patient(t); ; {
		ctx, cancel := context.WithTimeout(patience, 100*time.Millisecond)
		_, _, err := s.Get(ctx, "a")
		<-ctx.Done()
		cancel()
		if !errors.Is(err, ErrUnavailable) || patience.Err() != nil {
			t.Fatalf("got %v, want it unavailable with %q", err, words)
		}
		if strings.Contains(err.Error(), words) {
			return
		}
	}
}

func checkBadSettings(t *testing.T) {
	cert, key := selfSigned(t)
	plain, secure := []string{"http://127.0.0.1:1"}, []string{"127.0.0.1:1"}
	for want, config := range map[string]Config{
		"no address":               {},
		"address 2 of etcd is not": {Endpoints: []string{plain[0], "http://root:secret@127.0.0.1:1"}},
		"address 1 of etcd is not": {Endpoints: []string{"127.0.0.1"}},
		"mix http and https":       {Endpoints: []string{plain[0], "https://127.0.0.1:1"}},
		"is http and not https":    {Endpoints: plain, CAFile: cert},
		"a password go together":   {Endpoints: plain, Password: "secret"},
		"its key go together":      {Endpoints: secure, CertFile: cert},
		"holds no PEM certificate": {Endpoints: secure, CAFile: key},
		"read the client":          {Endpoints: secure, CertFile: key, KeyFile: cert},
	} {
		if _, err := Dial(config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func checkNobodyThere(t *testing.T) {
	absent := &etcdServer{url: "http://" + freeAddress()}
	awaitFailure(t, absent.dial(t, Config{User: "u", Password: "p"}), "refused")
}

func checkRestart(t *testing.T) {
	server, ctx := startEtcd(t, "http"), patient(t)
	s := server.dial(t, Config{})
	lease := must(s.Grant(ctx, time.Minute))
	write(ctx, t, s, Op{Key: "a", Value: []byte("1"), Lease: lease})
	server.kill()
	awaitFailure(t, s, "refused")
	server.start()
	wantKeys(ctx, t, s, "a=1")
	if err := s.Renew(ctx, lease); err != nil {
		t.Fatal(err)
	}
}

func checkExpiry(t *testing.T) {
	s, ctx := startEtcd(t, "http").dial(t, Config{}), patient(t)
	revision := write(ctx, t, s, Op{Key: "a", Lease: must(s.Grant(ctx, 3*time.Second))})
	if seen, err := watchFor(ctx, s, revision); err != nil || describe(seen) != "-a" {
		t.Fatalf("saw %q, %v", describe(seen), err)
	}
}

// checkNoLeader adds a member that never starts, which costs the first its quorum.
func checkNoLeader(t *testing.T) {
	s, ctx := startEtcd(t, "http", "--strict-reconfig-check=false").dial(t, Config{}), patient(t)
	revision := write(ctx, t, s, put("a", "1"))
	must(s.client.MemberAdd(ctx, []string{"http://" + freeAddress()}))
	if _, err := watchFor(ctx, s, revision); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "no leader") {
		t.Fatalf("a watch without a leader: %v", err)
	}
	awaitFailure(t, s, "no leader")
}

func checkCertificates(t *testing.T) {
	serverCert, serverKey := selfSigned(t)
	cert, key := selfSigned(t)
	server := startEtcd(t, "https", "--cert-file", serverCert, "--key-file", serverKey, "--client-cert-auth", "--trusted-ca-file", cert)
	write(patient(t), t, server.dial(t, Config{CAFile: serverCert, CertFile: cert, KeyFile: key}), put("a", "1"))
	awaitFailure(t, server.dial(t, Config{CAFile: cert, CertFile: cert, KeyFile: key}), "unknown authority")
	awaitFailure(t, server.dial(t, Config{CAFile: serverCert}), "certificate")
}

func checkPasswords(t *testing.T) {
	server, ctx := startEtcd(t, "http", "--bcrypt-cost", "4", "--auth-token-ttl", "1"), patient(t)
	s := server.dial(t, Config{User: "gamay", Password: "right"})
	revision := write(ctx, t, s, put("a", "1")) // before etcd asks for a password
	admin := s.client
	for _, name := range []string{"root", "gamay"} {
		must(admin.UserAdd(ctx, name, "right"))
		must(admin.RoleAdd(ctx, name))
		must(admin.UserGrantRole(ctx, name, name))
	}
	must(admin.RoleGrantPermission(ctx, "gamay", defaultPrefix, clientv3.GetPrefixRangeEnd(defaultPrefix), clientv3.PermissionType(clientv3.PermReadWrite)))
	must(admin.AuthEnable(ctx))

	write(ctx, t, s, put("b", "2"))
	// A token lives on while it is used, so each look at it comes later than the one before.
	expire := func() {
		for wait := 2 * time.Second; ; wait *= 2 {
			time.Sleep(wait)
			if _, err := admin.Get(ctx, defaultPrefix); err != nil {
				return
			}
		}
	}
	expire()
	if seen, err := watchFor(ctx, s, revision); err != nil || describe(seen) != "b=2" {
		t.Fatalf("with an expired token, a watch saw %q, %v", describe(seen), err)
	}
	expire()
	checkLeases(ctx, t, subject{Store: server.dial(t, Config{Prefix: defaultPrefix + "leases", User: "gamay", Password: "right"})})
	write(ctx, t, s, put("c", "3"))

	for want, config := range map[string]Config{
		"asks for a user":       {},
		"authentication failed": {User: "gamay", Password: "wrong"},
		"permission denied":     {User: "gamay", Password: "right", Prefix: "/other"},
	} {
		if _, _, err := server.dial(t, config).Get(ctx, "a"); err == nil || errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
