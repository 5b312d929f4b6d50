package main

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

// A vault is a folder with a certificate, its key and credentials.
type vault struct {
	*testing.T
	dir   string
	roots *x509.CertPool // only the latest certificate
}

func newVault(t *testing.T) *vault {
	v := &vault{T: t, dir: t.TempDir()}
	v.renew()
	v.put("credentials", "user ana read first")
	return v
}

func (v *vault) flags() []string {
	return []string{"--tls-cert", v.dir + "/cert", "--tls-key", v.dir + "/key", "--credentials-file", v.dir + "/credentials"}
}

func (v *vault) put(name, text string) {
	if err := os.WriteFile(filepath.Join(v.dir, name), []byte(text), 0o600); err != nil {
		v.Fatal(err)
	}
}

func (v *vault) renew() {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		v.Fatal(err)
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	signed, errSigning := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, errKey := x509.MarshalPKCS8PrivateKey(key)
	if err := errors.Join(errSigning, errKey); err != nil {
		v.Fatal(err)
	}
	chain := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	v.put("cert", string(chain))
	v.put("key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	v.roots = x509.NewCertPool()
	v.roots.AppendCertsFromPEM(chain)
}

func (v *vault) want(url, password string, status int, text string) {
	v.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: v.roots}}}
	reply, err := client.Get(strings.Replace(url, "://", "://ana:"+password+"@", 1))
	if err != nil {
		v.Fatal(err)
	}
	defer reply.Body.Close()
	if got, _ := io.ReadAll(reply.Body); reply.StatusCode != status || !strings.Contains(string(got), text) {
		v.Errorf("%s: got %d %.300s, want %d %s", url, reply.StatusCode, got, status, text)
	}
}

func TestTLSAndCredentialsHoldOnBothPortsAndAreRenewed(t *testing.T) {
	t.Parallel()
	v := newVault(t)
	p := startProgram(t, t.TempDir(), v.flags()...)
	for _, url := range []string{p.URL, p.BrokerURL} {
		v.want(url+"/tables", "first", 200, "tables")
		v.want(url+"/tables", "second", 401, "not valid")
		v.want(strings.Replace(url, "https", "http", 1)+"/health", "", 400, "HTTPS")
	}
	v.renew()
	v.put("credentials", "user ana read second")
	p.awaitLog(t, "took up a changed file")
	p.awaitLog(t, "took up a changed file")
	v.want(p.URL+"/tables", "first", 401, "not valid")
	v.want(p.BrokerURL+"/metrics", "second", 200, `gamay_file_reload_failed{file="tls"} 0`)
}

func TestTheQuickstartTakesTLSAndCredentials(t *testing.T) {
	t.Parallel()
	v := newVault(t)
	cmd := program(t, t.TempDir(), v.flags()...)
	cmd.Args[1] = "quickstart"
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it removes its folder
	welcome, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(welcome); lines.Scan(); {
		if found := regexp.MustCompile(`curl -u NAME (https://\S+)`).FindStringSubmatch(lines.Text()); found != nil {
			v.want(found[1]+"?sql=SELECT+count(*)>0+FROM+orders", "first", 200, "[[true]]")
			v.want(found[1], "wrong", 401, "")
			return
		}
	}
	t.Error("the welcome has no command that logs in")
}

// No case listens: each stops where serve would go on to.
func TestWhatMayBeServed(t *testing.T) {
	for _, c := range []struct{ flags, credentials, want, allowed, refused string }{
		{flags: "--listen localhost:1 --broker-listen [::1]:2", refused: "gamay"},
		{flags: "--allowed-hosts A.example,*.b.example --advertise c.example:80", allowed: "a.example x.b.example c.example", refused: "d.example"},
		{flags: "--listen 0.0.0.0:1", want: "--listen 0.0.0.0:1 is open to other machines"},
		{flags: "--broker-listen :1", want: "--broker-listen :1 is open to other machines"},
		{flags: "--listen :1 --insecure-no-auth", want: "whoever can reach this address is an admin", allowed: "gamay", refused: "d.example"},
		{flags: "--listen :1", credentials: "user a admin hunter2; user b read hunter2", want: "there is no TLS", allowed: "gamay"},
		{credentials: "user a admin hunter2; hunter2", want: "GAMAY_CREDENTIALS: line 2: expected four words"},
		{flags: "--credentials-file x", credentials: "user a admin hunter2", want: "not both"},
		{flags: "--credentials-file missing", want: "--credentials-file: open missing"},
		{flags: "--tls-cert x", want: "must be given together"},
		{flags: "--tls-cert main.go --tls-key main.go", want: "main.go and main.go: tls: failed to find any PEM data"},
		{flags: "--tls-cert x --tls-key=-----BEGINhunter2", want: "--tls-key takes the path of a file"},
		{flags: "--allowed-hosts a.example:9000", want: "without a scheme or a port"},
	} {
		t.Setenv(credentialsVariable, c.credentials)
		var said strings.Builder
		cmd := &cobra.Command{SilenceErrors: true, SilenceUsage: true}
		o := addServeFlags(cmd)
		cmd.RunE = func(*cobra.Command, []string) error {
			addresses, errAddresses := o.addresses()
			secure, errFiles := o.load()
			if err := errors.Join(errAddresses, errFiles); err != nil {
				return err
			}
			hosts, err := secure.admit(o, addresses, slog.New(slog.NewTextHandler(&said, nil)))
			for host := range strings.FieldsSeq(c.allowed + " " + c.refused) {
				if hosts.Allow(host) != (host != c.refused) {
					t.Errorf("%s: the host %s was mistaken", c.flags, host)
				}
			}
			return err
		}
		cmd.SetArgs(append([]string{}, strings.Fields(c.flags)...))
		if err := cmd.Execute(); err != nil {
			fmt.Fprint(&said, err)
		}
		if got := said.String(); !strings.Contains(got, c.want) || c.want == "" && got != "" || strings.Contains(got+cmd.UsageString(), "hunter2") {
			t.Errorf("%s: got %q, want %q", c.flags, got, c.want)
		}
	}
}
