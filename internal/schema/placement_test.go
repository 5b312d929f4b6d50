package schema

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestReplicationAndShards(t *testing.T) {
	for _, c := range []struct {
		kind, config        string
		replication, shards int
		err                 string
	}{
		{"REALTIME", ``, 1, 1, ""},
		{"REALTIME", `"replication":"3","shards":4`, 3, 4, ""},
		{"REALTIME", `"replication":3,"replicasPerPartition":"2","shards":"2"`, 2, 2, ""},
		{"OFFLINE", `"replication":3,"replicasPerPartition":"2"`, 3, 1, ""},
		{"REALTIME", `"replication":"","replicasPerPartition":"0"`, 1, 1, ""},
		{"REALTIME", `"shards":0`, 0, 0, "segmentsConfig.shards: expected a whole number from 1 to 1024"},
		{"REALTIME", `"replication":"many"`, 0, 0, "segmentsConfig.replication: expected a whole number"},
	} {
		table, err := ParseTable([]byte(`{"tableName":"t","tableType":"` + c.kind + `","segmentsConfig":{` + c.config + `}}`))
		switch {
		case err != nil || c.err != "":
			if err == nil || c.err == "" || !strings.Contains(err.Error(), c.err) {
				t.Errorf("%s: %v; want %q", c.config, err, c.err)
			}
		case max(table.replication, 1) != c.replication || max(table.shards, 1) != c.shards:
			t.Errorf("%s: %d replicas of %d shards", c.config, max(table.replication, 1), max(table.shards, 1))
		case !strings.Contains(string(table.JSON()), c.config) || len(table.Notes().Unrecognized) > 0:
			t.Errorf("%s is stored as %s", c.config, table.JSON())
		}
	}
}

func TestConnectionProperties(t *testing.T) {
	t.Setenv("GAMAY_SECRET_STORE", "hunter2")
	stream, ignored, err := ParseConnection("SSL://a:1,b:2", []byte("# a comment \\\n\nsecurity.protocol : SASL_SSL\r\nacks=1\nbootstrap.servers=c:3\n"+
		"sasl.jaas.config=Module required \\\n  username=\"a\\\\b\" \\\n  password=\"x=y\";\nssl.key.password ${GAMAY_SECRET_STORE}\nssl.endpoint.identification.algorithm="))
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"bootstrap.servers": "SSL://a:1,b:2", "security.protocol": "SASL_SSL", "sasl.jaas.config": `Module required username="a\b" password="x=y";`,
		"ssl.key.password": "hunter2", "ssl.endpoint.identification.algorithm": "",
	}
	if !maps.Equal(stream.Properties, want) || !slices.Equal(stream.Brokers, []string{"a:1", "b:2"}) || !slices.Equal(ignored, []string{"acks"}) {
		t.Errorf("got %+v, without %q", stream, ignored)
	}
	if _, _, err := ParseConnection("a:1", []byte("ssl.key.password=a\nhunter2")); err == nil || err.Error() != "line 2 of the properties: expected key=value" {
		t.Errorf("a stray line gave %v", err)
	}
	if _, _, err := ParseConnection("a", nil); err == nil || !strings.Contains(err.Error(), "expected host:port") {
		t.Errorf("a broker without a port gave %v", err)
	}
}

// Java writes every character outside ASCII in this way when it saves properties.
func TestPropertiesTakeJavasEscapes(t *testing.T) {
	got, err := parseProperties(`ssl.key.password=s\u00e9same \uD83C\uDF47\:\=\\u0041\t\f\é`)
	if want := "sésame 🍇:=\\u0041\t\fé"; err != nil || got["ssl.key.password"] != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
