package main

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

func TestMirrorLogsInAndShowsNoSecret(t *testing.T) {
	const password = `hunter2 "x";\y`
	issuer := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	issuer.Close()
	s := newStack(t,
		[]kfake.Opt{kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "app", password), kfake.TLS(&tls.Config{Certificates: issuer.TLS.Certificates})},
		kgo.SASL(scram.Auth{User: "app", Pass: password}.AsSha256Mechanism()), kgo.DialTLSConfig(issuer.Client().Transport.(*http.Transport).TLSClientConfig))
	s.produce("t", idKey(1), event("t", idKey(1)))
	ca := writeFiles(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw})))
	login := []string{"--kafka-ca", filepath.Join(ca, "ca.pem"), "--kafka-sasl", "scram-sha-256", "--kafka-user", "app", "--kafka-password"}

	s.mirror("t", append(login, password, "--dry-run")...).succeeds("SASL_SSL", `"sasl.jaas.config": "*****"`).without("hunter2")
	s.mirror("t", append(login, password)...).succeeds().without("hunter2")
	s.wantQuery("SELECT id FROM t", "id LONG", "[[1]]")

	s.mirror("t", append(login, "hunter2")...).fails("SASL").without("hunter2")
	s.mirror("t", "--kafka-password", password).fails("go together").without("hunter2")
	s.mirror("t", "--stream-config", password).fails("KEY=VALUE").without("hunter2")
	s.mirror("t", "--stream-config", "securty.protocol="+password).fails("securty.protocol is not recognized").without("hunter2")
	s.mirror("t", password).fails("found 2 arguments").without("hunter2")
	s.gamay("mirror", "kafka://app:hunter2@"+s.broker, "--topics", "t").fails("--kafka-user").without("hunter2")
}

func TestMirrorChoosesADecoderForEachTopic(t *testing.T) {
	s := newStack(t, nil)
	schemas := map[string]string{
		"/schemas/ids/1": `{"type":"record","name":"Key","fields":[{"name":"id","type":"int"}]}`,
		"/schemas/ids/2": `{"type":"record","name":"Value","fields":[{"name":"id","type":"int"},
			{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":2}}]}`,
	}
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]string{"schema": schemas[r.URL.Path]})
	}))
	t.Cleanup(registry.Close)
	s.produce("avro", "\x00\x00\x00\x00\x01\x0e", "\x00\x00\x00\x00\x02\x0e\x04\x07\xcf")
	s.produce("plain", idKey(1), idKey(1))
	s.mirror("avro").fails("--schema-registry")
	address := strings.Replace(registry.URL, "://", "://me:hunter2@", 1)
	s.mirror("*", "--schema-registry", address, "--dry-run").succeeds().without("hunter2")
	s.mirror("*", "--schema-registry", address).succeeds()
	s.wantQuery("SELECT * FROM avro", "id INT, price BIG_DECIMAL", `[[7,"19.99"]]`)
	s.wantQuery("SELECT * FROM plain", "id LONG", "[[1]]")
}
