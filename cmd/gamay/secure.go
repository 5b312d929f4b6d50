package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/gamay-db/gamay/internal/access"
	"github.com/gamay-db/gamay/internal/metrics"
)

// credentialsVariable has no flag, since every user of a machine can read a command line.
const credentialsVariable = "GAMAY_CREDENTIALS"

type securityOptions struct {
	credentialsFile, tlsCert, tlsKey string
	allowedHosts                     hostList
	noAuth                           bool
}

func (o *securityOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.credentialsFile, "credentials-file", "", "a `file` of lines such as \"user ana admin PASSWORD\" and \"token ci read TOKEN\"; "+
		credentialsVariable+" can hold the lines instead")
	flags.StringVar(&o.tlsCert, "tls-cert", "", "a PEM `file` with the certificate chain, to serve HTTPS on every address")
	flags.StringVar(&o.tlsKey, "tls-key", "", "a PEM `file` with the certificate's private key")
	flags.Var(&o.allowedHosts, "allowed-hosts", "more host names that requests may use, such as gamay.example.com,*.example.org, or * for any")
	flags.BoolVar(&o.noAuth, "insecure-no-auth", false, "listen beyond loopback without credentials, which makes everyone who can connect an admin")
}

// security is what the options name, once it has been read. Each may be nil.
type security struct {
	credentials     *access.Watched[access.Keyring]
	certificate     *access.Watched[tls.Certificate]
	peerCertificate *access.Watched[tls.Certificate]
}

func (o *securityOptions) load() (s security, err error) {
	for flag, path := range map[string]string{"--credentials-file": o.credentialsFile, "--tls-cert": o.tlsCert, "--tls-key": o.tlsKey} {
		// The failure to open it would repeat it.
		if strings.Contains(path, "\n") || strings.Contains(path, "-----BEGIN") || strings.HasPrefix(path, "user ") || strings.HasPrefix(path, "token ") {
			return s, fmt.Errorf("%s takes the path of a file, not what the file holds", flag)
		}
	}
	if s.credentials, err = o.loadCredentials(); err != nil {
		return s, err
	}
	if (o.tlsCert == "") != (o.tlsKey == "") {
		return s, errors.New("--tls-cert and --tls-key must be given together")
	}
	if o.tlsCert != "" {
		if s.certificate, err = access.WatchCertificate(o.tlsCert, o.tlsKey); err != nil {
			return s, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	}
	return s, nil
}

func (o *securityOptions) loadCredentials() (*access.Watched[access.Keyring], error) {
	switch lines := os.Getenv(credentialsVariable); {
	case lines != "" && o.credentialsFile != "":
		return nil, errors.New("give --credentials-file or " + credentialsVariable + ", not both")
	case lines != "":
		keyring, err := access.ParseKeyring(strings.ReplaceAll(lines, ";", "\n"))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", credentialsVariable, err)
		}
		return access.Fixed(keyring), nil
	case o.credentialsFile != "":
		keyring, err := access.WatchKeyring(o.credentialsFile)
		if err != nil {
			return nil, fmt.Errorf("--credentials-file: %w", err)
		}
		return keyring, nil
	}
	return nil, nil
}

// admit refuses to listen beyond loopback without credentials, unless that was asked for. It returns the names to
// answer to on those addresses.
func (s security) admit(o *serveOptions, addresses []address, log *slog.Logger) (access.Hosts, error) {
	hosts := access.Hosts{Names: append([]string{strings.ToLower(o.advertise.host), strings.ToLower(o.member.peerAdvertise.host)}, o.allowedHosts...), Certificate: s.certificate}
	for _, a := range addresses {
		name, _, _ := net.SplitHostPort(a.given) // it has been resolved
		if hosts.Names = append(hosts.Names, strings.ToLower(name)); a.IP.IsLoopback() {
			continue
		}
		switch hosts.Private = true; {
		case s.credentials == nil && !o.noAuth:
			return hosts, fmt.Errorf("%s %s is open to other machines, and the server has no credentials; "+
				"give --credentials-file or %s, or --insecure-no-auth to make everyone who can connect an admin", a.flag, a.given, credentialsVariable)
		case s.credentials == nil:
			log.Warn("there are no credentials, so whoever can reach this address is an admin", "address", a.given)
		case s.certificate == nil:
			log.Warn("there is no TLS, so credentials and rows reach this address in clear", "address", a.given)
		}
	}
	if own, err := os.Hostname(); err == nil && hosts.Private {
		hosts.Names = append(hosts.Names, strings.ToLower(own))
	}
	return hosts, nil
}

// follow takes up changes to the files until stop is called.
func (s security) follow(m *metrics.Metrics, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var following sync.WaitGroup
	if s.credentials != nil {
		m.WatchFile("credentials", s.credentials.IsStale)
		following.Go(func() { s.credentials.Follow(ctx, log) })
	}
	if s.certificate != nil {
		m.WatchFile("tls", s.certificate.IsStale)
		m.WatchCertificate("tls", func() time.Time { return s.certificate.Current().Leaf.NotAfter })
		following.Go(func() { s.certificate.Follow(ctx, log) })
	}
	if s.peerCertificate != nil {
		m.WatchFile("peer_tls", s.peerCertificate.IsStale)
		m.WatchCertificate("peer_tls", func() time.Time { return s.peerCertificate.Current().Leaf.NotAfter })
		following.Go(func() { s.peerCertificate.Follow(ctx, log) })
	}
	return func() {
		cancel()
		following.Wait()
	}
}

// A hostList holds host names, separated by commas or given in several flags.
type hostList []string

func (l *hostList) Type() string   { return "names" }
func (l *hostList) String() string { return strings.Join(*l, ",") }

func (l *hostList) Set(text string) error {
	for name := range strings.SplitSeq(strings.ToLower(text), ",") {
		name = strings.TrimSuffix(strings.TrimSpace(name), ".")
		if name != "*" && !hostName.MatchString(strings.TrimPrefix(name, "*.")) {
			return errors.New("expected names without a scheme or a port, such as gamay.example.com,*.example.org, or *")
		}
		*l = append(*l, name)
	}
	return nil
}
