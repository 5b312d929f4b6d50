package kafka

import (
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/gamay-db/gamay/internal/ingest/internal/tlsconfig"
	"github.com/gamay-db/gamay/internal/schema"
)

// clientPrefixes is what may stand before a key of Kafka's client. The bare key comes first, as only it counts in Pinot.
var clientPrefixes = []string{"", "stream.kafka.consumer.prop.", "stream.kafka."}

type protocol struct{ sasl, tls bool }

var protocols = map[string]protocol{"PLAINTEXT": {}, "SSL": {tls: true}, "SASL_PLAINTEXT": {sasl: true}, "SASL_SSL": {sasl: true, tls: true}}

// security is how connections are protected. What is not in use is nil.
type security struct {
	sasl sasl.Mechanism
	tls  *tlsconfig.Settings
}

// Check reads a stream's SASL and TLS settings, but not the files that they name.
func Check(stream *schema.Stream) error {
	_, err := readSecurity(stream)
	return err
}

func readSecurity(stream *schema.Stream) (*security, error) {
	s := &security{}
	p, err := readProtocol(stream)
	if err == nil && p.sasl {
		s.sasl, err = readSASL(stream)
	}
	if err == nil && p.tls {
		s.tls, err = tlsconfig.Read(stream, clientPrefixes...)
	}
	return s, err
}

// readProtocol takes security.protocol, or else the brokers' prefix. It never gives less than a prefix asks for.
func readProtocol(stream *schema.Stream) (protocol, error) {
	written := tlsconfig.Find(stream, "security.protocol", clientPrefixes)
	p, settled := protocols[strings.ToUpper(written.Value)]
	if written.Value != "" && !settled {
		return p, written.Errorf("expected PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL")
	}
	brokers := tlsconfig.Find(stream, "", []string{"stream.kafka.broker.list", "bootstrap.servers"})
	for _, address := range strings.FieldsFunc(brokers.Value, func(r rune) bool { return r == ',' || r == ' ' }) {
		scheme, _, _ := strings.Cut(address, "://")
		switch asked, known := protocols[strings.ToUpper(scheme)]; {
		case !known:
		case !settled:
			p, settled = asked, true
		case written.Value == "" && asked != p:
			return p, brokers.Errorf("the brokers' prefixes name different protocols")
		case asked.sasl && !p.sasl || asked.tls && !p.tls:
			return p, brokers.Errorf("the prefix %s:// contradicts security.protocol", scheme)
		}
	}
	if inline := tlsconfig.Find(stream, "", []string{"stream.kafka.ssl.server.certificate", "stream.kafka.ssl.client.certificate"}); inline.Value != "" && !p.tls {
		return p, inline.Errorf("would not be used; set security.protocol to SSL or SASL_SSL")
	}
	return p, nil
}

func readSASL(stream *schema.Stream) (sasl.Mechanism, error) {
	const supported = "use PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512"
	mechanism, jaas := tlsconfig.Find(stream, "sasl.mechanism", clientPrefixes), tlsconfig.Find(stream, "sasl.jaas.config", clientPrefixes)
	name := strings.ToUpper(mechanism.Value)
	switch name {
	case "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512":
	case "":
		return nil, mechanism.Errorf("is missing, and Kafka's default, GSSAPI, is not supported; %s", supported)
	case "GSSAPI", "OAUTHBEARER", "AWS_MSK_IAM":
		return nil, mechanism.Errorf("the SASL mechanism %s is not supported; %s", name, supported)
	default: // not quoted, since any value may have come from a secret variable
		return nil, mechanism.Errorf("is not a SASL mechanism that Gamay knows; %s", supported)
	}
	options, err := parseJAAS(jaas.Value)
	if err == nil && (options["username"] == "" || options["password"] == "") {
		err = errNoCredentials
	}
	if err != nil {
		return nil, jaas.Errorf(`%w; expected LoginModule required username="..." password="...";`, err)
	}
	auth := scram.Auth{User: options["username"], Pass: options["password"], IsToken: strings.EqualFold(options["tokenauth"], "true")}
	switch name {
	case "SCRAM-SHA-256":
		return auth.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return auth.AsSha512Mechanism(), nil
	}
	return plain.Auth{User: auth.User, Pass: auth.Pass}.AsMechanism(), nil
}

// suspicion names the settings that make a broker hang up without a word.
func (s *security) suspicion() string {
	var causes []string
	if s.tls == nil {
		causes = append(causes, "expect TLS (security.protocol)")
	} else {
		causes = append(causes, "expect another client certificate (ssl.keystore.*)")
	}
	if s.sasl == nil {
		causes = append(causes, "expect SASL (security.protocol)")
	} else {
		causes = append(causes, "refuse the SASL credentials (sasl.mechanism, sasl.jaas.config)")
	}
	return strings.Join(causes, ", or ")
}
