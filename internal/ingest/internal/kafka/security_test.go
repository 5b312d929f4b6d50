package kafka

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"go.uber.org/goleak"

	"github.com/gamay-db/gamay/internal/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// secret is in every password of these tests, and must be in no error.
const secret = "hunter2"

type props = map[string]string

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func newCluster(t *testing.T, options ...kfake.Opt) *kfake.Cluster {
	c := kfake.MustCluster(append(options, kfake.NumBrokers(1), kfake.SeedTopics(1, "events"))...)
	t.Cleanup(c.Close)
	return c
}

func streamAt(brokers []string, settings ...props) *schema.Stream {
	s := &schema.Stream{Brokers: brokers, Topic: "events", Properties: props{}, ConfigKey: "streamConfigs"}
	for _, more := range settings {
		maps.Copy(s.Properties, more)
	}
	return s
}

// wantError wants no error if want is empty.
func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret)) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// probe goes both to the seed and to the address that the broker advertises.
func probe(t *testing.T, stream *schema.Stream, o Options, want string) {
	t.Helper()
	_, err := Peek(t.Context(), stream, o, 1, 0)
	wantError(t, err, want)
}

func login(mechanism, user, password string) props {
	return props{
		"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": mechanism,
		"sasl.jaas.config": `org.apache.kafka.common.security.scram.ScramLoginModule required username="` + user + `" password="` + password + `";`,
	}
}

func TestSASL(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			brokers := newCluster(t, kfake.EnableSASL(), kfake.Superuser(mechanism, "ann", secret+`";\`)).ListenAddrs()
			right, prefixed := login(mechanism, "ann", secret+`\";\\`), props{}
			for key, value := range right {
				prefixed["stream.kafka.consumer.prop."+key] = value
			}
			probe(t, streamAt(brokers, right), Options{}, "")
			probe(t, streamAt(brokers, prefixed), Options{}, "")
			probe(t, streamAt(brokers, right, props{"security.protocol": "", "stream.kafka.broker.list": "sasl_plaintext://" + brokers[0]}), Options{}, "")
			probe(t, streamAt(brokers, login(mechanism, "ann", secret)), Options{}, "sasl.jaas.config")
			probe(t, streamAt(brokers), Options{}, "expect SASL")
		})
	}
}

func TestAuthorization(t *testing.T) {
	brokers := newCluster(t, kfake.EnableSASL(), kfake.EnableACLs(), kfake.User("PLAIN", "bob", secret)).ListenAddrs()
	probe(t, streamAt(brokers, login("PLAIN", "bob", secret)), Options{}, "needs Describe and Read")
}

func TestCheckNamesTheKey(t *testing.T) {
	good := login("PLAIN", "ann", secret)
	for _, c := range []struct {
		settings props
		want     string
	}{
		{props{"sasl.mechanism": "GSSAPI"}, `streamConfigs["sasl.mechanism"]: the SASL mechanism GSSAPI is not supported`},
		{props{"sasl.mechanism": "AWS_MSK_IAM"}, "AWS_MSK_IAM"},
		{props{"sasl.mechanism": ""}, `["sasl.mechanism"]: is missing`},
		{props{"sasl.mechanism": "OAUTHBEARER", "security.protocol": "PLAINTEXT"}, ""},
		{props{"sasl.mechanism": secret}, "not a SASL mechanism"},
		{props{"security.protocol": secret}, `["security.protocol"]: expected PLAINTEXT`},
		{props{"sasl.jaas.config": secret}, `["sasl.jaas.config"]: does not begin`},
		{props{"sasl.jaas.config": `M required username="a" password="` + secret}, "not closed"},
		{props{"sasl.jaas.config": `M required password="` + secret + `";`}, "no username"},
		{props{"sasl.jaas.config": good["sasl.jaas.config"] + good["sasl.jaas.config"]}, "more than one"},
		{props{"stream.kafka.broker.list": "SASL_SSL://a:1"}, "contradicts security.protocol"},
		{props{"stream.kafka.broker.list": "PLAINTEXT://a:1"}, ""},
		{props{"stream.kafka.broker.list": "SSL://a:1,PLAINTEXT://b:1", "security.protocol": ""}, "different protocols"},
		{props{"stream.kafka.ssl.server.certificate": "AAAA"}, "would not be used"},
		{props{"security.protocol": "SSL", "stream.kafka.ssl.server.certificate": secret}, `["stream.kafka.ssl.server.certificate"]: holds no certificate`},
		{props{"security.protocol": "SSL", "ssl.keystore.key": secret}, `["ssl.keystore.certificate.chain"]`},
		{props{"security.protocol": "SSL", "ssl.keystore.type": "PKCS11"}, `["ssl.keystore.type"]`},
		{props{"security.protocol": "SSL", "ssl.enabled.protocols": "TLSv1.1"}, `["ssl.enabled.protocols"]`},
		{props{"security.protocol": "SSL", "ssl.endpoint.identification.algorithm": "none"}, "identification"},
		{props{"security.protocol": "SSL", "ssl.truststore.location": "not-there-yet"}, ""},
	} {
		wantError(t, Check(streamAt(nil, good, c.settings)), c.want)
	}
}

func TestJAAS(t *testing.T) {
	for text, want := range map[string]string{
		`M required password="a b";`:                           "a b",
		`a.b.M$N REQUIRED password = 'say "hi"' ; `:            `say "hi"`,
		`M required password="\"\\\t\101\q;=//x"`:              "\"\\\tAq;=//x",
		`M required username=ann password=bare-word_1;`:        "bare-word_1",
		"/* c */ M required // password=\"no\"\npassword='é';": "é",
	} {
		if options, err := parseJAAS(text); err != nil || options["password"] != want {
			t.Errorf("%s: got %q, %v", text, options, err)
		}
	}
}

func TestTopics(t *testing.T) {
	c := newCluster(t)
	if err := c.CreateTopic("a", 1, nil); err != nil {
		t.Fatal(err)
	}
	stream := streamAt(c.ListenAddrs())
	if got := must(Topics(t.Context(), stream, Options{})); !slices.Equal(got, []string{"a", "events"}) {
		t.Errorf("got %q", got)
	}
}

func TestEmptyKeyHidesNoOther(t *testing.T) {
	const prefix = "stream.kafka.consumer.prop."
	s := must(readSecurity(streamAt(nil, props{
		"security.protocol": "", prefix + "security.protocol": "SSL",
		"ssl.truststore.location": "", prefix + "ssl.truststore.location": t.TempDir(),
	})))
	if s.tls == nil {
		t.Fatal("the connection is in plain text")
	}
	_, err := s.tls.Config("broker")
	wantError(t, err, "not a regular file")
}
