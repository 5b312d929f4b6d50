package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gamay-db/gamay/internal/mirror"
)

// kafkaOptions are short ways to write a table's stream settings. No error repeats a value that may be secret.
type kafkaOptions struct {
	user, password, mechanism string
	tls                       bool
	ca, certificate, key      string
	registry                  string
	settings                  []string
	rewrite                   addressMap
}

// kafkaFlags are those that only a kafka:// address takes.
var kafkaFlags = []string{
	"topics", "messages", "kafka-user", "kafka-password", "kafka-sasl", "kafka-tls", "kafka-ca", "kafka-cert", "kafka-key",
	"kafka-rewrite", "schema-registry", "stream-config",
}

func addKafkaFlags(flags *pflag.FlagSet) *kafkaOptions {
	o := new(kafkaOptions)
	flags.StringVar(&o.user, "kafka-user", "", "the `name` to log in to Kafka with")
	flags.StringVar(&o.password, "kafka-password", "", "its `password`; better given as GAMAY_KAFKA_PASSWORD")
	flags.StringVar(&o.mechanism, "kafka-sasl", "PLAIN", "the login's `mechanism`: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
	flags.BoolVar(&o.tls, "kafka-tls", false, "connect with TLS; implied by --kafka-ca and --kafka-cert")
	flags.StringVar(&o.ca, "kafka-ca", "", "a PEM `file` of the CA certificates to trust, in place of the system's")
	flags.StringVar(&o.certificate, "kafka-cert", "", "a PEM `file` with the client's certificate")
	flags.StringVar(&o.key, "kafka-key", "", "a PEM `file` with that certificate's private key")
	flags.Var(&o.rewrite, "kafka-rewrite", "dial another address for a broker, as in kafka:9092=localhost:29092")
	flags.StringVar(&o.registry, "schema-registry", "", "the `URL` of a Confluent schema registry, for topics in Avro")
	flags.StringArrayVar(&o.settings, "stream-config", nil, "any other stream setting, as `KEY=VALUE`; may be repeated")
	return o
}

func (o *kafkaOptions) source(address string) (mirror.Source, error) {
	brokers := strings.TrimSuffix(strings.ReplaceAll(address, "kafka://", ""), "/")
	switch {
	case !strings.HasPrefix(address, "kafka://"):
		return mirror.Source{}, errors.New("the address must start with kafka:// or postgres://, as in kafka://localhost:9092")
	case strings.ContainsAny(brokers, "@?/"):
		return mirror.Source{}, errors.New("the address takes only HOST:PORT, separated by commas; a login goes in --kafka-user and --kafka-password")
	}
	settings, err := o.streamSettings()
	return mirror.Source{Brokers: brokers, Settings: settings, Registry: o.registry, Rewrite: o.rewrite}, err
}

func (o *kafkaOptions) streamSettings() (map[string]string, error) {
	settings := map[string]string{}
	if (o.user == "") != (o.password == "") {
		return nil, errors.New("--kafka-user and --kafka-password go together")
	}
	if (o.certificate == "") != (o.key == "") {
		return nil, errors.New("--kafka-cert and --kafka-key go together")
	}
	// The files' contents go into the config, since the server may be on another machine.
	for _, file := range []struct{ flag, path, store, key string }{
		{"--kafka-ca", o.ca, "ssl.truststore.", "certificates"},
		{"--kafka-cert", o.certificate, "ssl.keystore.", "certificate.chain"},
		{"--kafka-key", o.key, "ssl.keystore.", "key"},
	} {
		if file.path == "" {
			continue
		}
		text, err := os.ReadFile(file.path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.flag, errors.Unwrap(err)) // without the path, which may be the key itself
		}
		settings[file.store+"type"], settings[file.store+file.key] = "PEM", string(text)
	}
	transport := "PLAINTEXT"
	if o.tls || len(settings) > 0 {
		transport, settings["security.protocol"] = "SSL", "SSL"
	}
	if o.user != "" {
		mechanism, module := strings.ToUpper(o.mechanism), "plain.PlainLoginModule"
		if mechanism != "PLAIN" {
			module = "scram.ScramLoginModule"
		}
		escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
		settings["security.protocol"], settings["sasl.mechanism"] = "SASL_"+transport, mechanism
		settings["sasl.jaas.config"] = fmt.Sprintf(`org.apache.kafka.common.security.%s required username="%s" password="%s";`,
			module, escape(o.user), escape(o.password))
	}
	for _, setting := range o.settings {
		key, value, found := strings.Cut(setting, "=")
		if !found {
			return nil, errors.New("--stream-config: expected KEY=VALUE")
		}
		settings[strings.TrimSpace(key)] = value
	}
	return settings, nil
}
