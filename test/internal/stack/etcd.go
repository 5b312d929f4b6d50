package stack

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
)

// EtcdPassword is that of the user whom a secure etcd allows the keys under /gamay, and no others.
const EtcdPassword = "etcd-password-only-for-tests"

// Etcd is a cluster of one node.
type Etcd struct {
	*program
	address string
	scheme  string
	// identity serves, and is asked of clients. It is zero unless the cluster is secure.
	identity Identity
}

func (c *Cluster) startEtcd(ctx context.Context) (err error) {
	binary, err := exec.LookPath("etcd")
	if err != nil {
		return err
	}
	e := &Etcd{address: freeAddress(), scheme: "http://"}
	if e.program, err = c.add("etcd", false); err != nil {
		return err
	}
	c.Etcd = e
	peers, client := "http://"+freeAddress(), http.DefaultClient
	e.args = []string{
		binary, "--data-dir", "data", "--logger", "zap", "--log-level", "warn", "--bcrypt-cost", "4",
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default=" + peers,
	}
	if c.options.Secure {
		if e.identity, err = c.NewIdentity("etcd"); err != nil {
			return err
		}
		if client, err = e.identity.client(); err != nil {
			return err
		}
		e.scheme = "https://"
		e.args = append(e.args, "--cert-file", e.identity.Certificate, "--key-file", e.identity.Key,
			"--client-cert-auth", "--trusted-ca-file", e.identity.Certificate)
	}
	url := e.scheme + e.address
	e.args = append(e.args, "--listen-client-urls", url, "--advertise-client-urls", url)
	e.ready = func(ctx context.Context) error {
		_, err := fetch(ctx, client, http.MethodGet, url+"/health", "")
		return err
	}
	if err := e.Start(ctx); err != nil || !c.options.Secure {
		return err
	}
	key := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for _, call := range [][2]string{
		{"user/add", `{"name": "root", "password": "nobody-uses-it"}`},
		{"role/add", `{"name": "root"}`},
		{"user/grant", `{"user": "root", "role": "root"}`},
		{"user/add", `{"name": "gamay", "password": "` + EtcdPassword + `"}`},
		{"role/add", `{"name": "gamay"}`},
		{"role/grant", `{"name": "gamay", "perm": {"permType": "READWRITE", "key": "` + key("/gamay/") + `", "range_end": "` + key("/gamay0") + `"}}`},
		{"user/grant", `{"user": "gamay", "role": "gamay"}`},
		{"enable", `{}`},
	} {
		if _, err := fetch(ctx, client, http.MethodPost, url+"/v3/auth/"+call[0], call[1]); err != nil {
			return err
		}
	}
	return nil
}

// fetch returns the body of an answer that reports success.
func fetch(ctx context.Context, client *http.Client, method, url, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s %s: %s: %s", method, url, response.Status, answer)
	}
	return answer, err
}
