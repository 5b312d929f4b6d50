package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/gamay-db/gamay/internal/cluster/kv"
	"github.com/gamay-db/gamay/internal/service"
)

// The variables that hold a secret itself, which a flag must not.
const (
	etcdPasswordVariable = "GAMAY_ETCD_PASSWORD"
	peerSecretVariable   = "GAMAY_PEER_SECRET"
)

// memberOptions make a server a member of a cluster.
type memberOptions struct {
	roles                         roleList
	name                          string
	deepStore, kafka, kafkaConfig string

	etcd, etcdPrefix           string
	etcdCA, etcdCert, etcdKey  string
	etcdUser, etcdPasswordFile string

	peerListen    string
	peerAdvertise hostPort
	peerSecurityOptions

	leaseTime, replaceAfter, checkpointInterval period

	flags *pflag.FlagSet // these alone
	dial  func(kv.Config) (kv.Store, error)
}

func (o *memberOptions) addFlags(to *pflag.FlagSet) {
	o.leaseTime, o.replaceAfter, o.checkpointInterval = period(10*time.Second), period(5*time.Minute), period(5*time.Minute)
	o.flags = pflag.NewFlagSet("member", pflag.ContinueOnError)
	o.dial = kv.Dial
	flags := o.flags
	flags.SortFlags = false
	flags.Var(&o.roles, "roles", "run as a member of a cluster, in some of the roles controller, broker and server")
	flags.StringVar(&o.etcd, "etcd", "", "the `URLs` of the cluster's etcd, separated by commas")
	flags.StringVar(&o.deepStore, "deep-store", "", "where checkpoints are kept: a `URL` such as s3://bucket/prefix or file:///mnt/shared")
	flags.StringVar(&o.kafka, "kafka", "", "the `brokers` that carry pushes to a cluster's replicas; without them pushes are refused")
	flags.StringVar(&o.kafkaConfig, "kafka-config", "", "a `file` of Java properties with TLS and credentials for --kafka")
	flags.StringVar(&o.name, "member-name", "", "the `name` that the member is shown by (default its host and port)")
	flags.StringVar(&o.peerListen, "peer-listen", "127.0.0.1:8098", "the `address` on which a server answers other members")
	flags.Var(&o.peerAdvertise, "peer-advertise", "the `host`, or host:port, at which other members reach it (default that of --peer-listen, or this machine's name)")
	o.peerSecurityOptions.addFlags(flags)
	flags.StringVar(&o.etcdPrefix, "etcd-prefix", "/gamay", "the `prefix` of the cluster's keys in etcd")
	flags.StringVar(&o.etcdCA, "etcd-ca", "", "a PEM `file` of the authorities that etcd is trusted by, in place of the system's")
	flags.StringVar(&o.etcdCert, "etcd-cert", "", "a PEM `file` with a client certificate for etcd")
	flags.StringVar(&o.etcdKey, "etcd-key", "", "a PEM `file` with that certificate's private key")
	flags.StringVar(&o.etcdUser, "etcd-user", "", "the `name` to log in to etcd with")
	flags.StringVar(&o.etcdPasswordFile, "etcd-password-file", "", "a `file` with that user's password; "+etcdPasswordVariable+" can hold it instead")
	flags.Var(&o.leaseTime, "lease-time", "how long the member may be silent before it counts as absent")
	flags.Var(&o.replaceAfter, "replace-after", "how long a controller waits for an absent server before it replaces its replicas")
	flags.Var(&o.checkpointInterval, "checkpoint-interval", "how often a server copies a shard that has changed to the deep store")
	to.AddFlagSet(flags)
}

func (o *memberOptions) has(role string) bool { return slices.Contains(o.roles, role) }

// takesQueries is also true of a standalone server.
func (o *memberOptions) takesQueries() bool {
	return !slices.Equal(o.roles, roleList{service.ServerRole})
}

// check finds the flags that are missing, or make no sense together. It reads no file.
func (o *memberOptions) check() error {
	if len(o.roles) == 0 {
		return o.checkAlone()
	}
	switch {
	case o.etcd == "":
		return errors.New("--roles needs --etcd, such as http://127.0.0.1:2379; without --roles this is a standalone server, which needs no etcd")
	case o.deepStore == "" && (o.has(service.ServerRole) || o.has(service.ControllerRole)):
		return errors.New("a server or a controller needs --deep-store, the same on every member: s3://bucket/prefix, or file:///path for a folder that they all share")
	case o.flags.Changed("peer-listen") && !o.has(service.ServerRole):
		return errors.New("--peer-listen is for a member with the server role, and --roles has none")
	case o.kafkaConfig != "" && o.kafka == "":
		return errors.New("--kafka-config needs --kafka")
	case time.Duration(o.leaseTime) < time.Second:
		return errors.New("--lease-time must be at least 1s, since etcd counts leases in seconds")
	case strings.Contains(o.name, "/"):
		return errors.New("--member-name must not hold a slash, since it goes into paths")
	}
	return nil
}

// checkAlone keeps a process that was meant for a cluster from starting empty beside it.
func (o *memberOptions) checkAlone() (err error) {
	if o.flags == nil {
		return nil
	}
	o.flags.VisitAll(func(flag *pflag.Flag) {
		if err == nil && flag.Value.String() != flag.DefValue {
			err = fmt.Errorf("--%s is for a member of a cluster; add --roles, such as controller,broker or server, or leave it out", flag.Name)
		}
	})
	return err
}

// reachedAt returns the host:port at which others reach an address that has been bound.
func reachedAt(bound *net.TCPAddr, advertised hostPort) string {
	if advertised.port == 0 {
		advertised.port = bound.AddrPort().Port()
	}
	if advertised.host == "" && bound.IP.IsUnspecified() {
		advertised.host, _ = os.Hostname() // without one, the address below at least shows what is wrong
	}
	if advertised.host == "" {
		advertised.host = bound.IP.String()
	}
	return advertised.String()
}

// A roleList holds roles, separated by commas or given in several flags, each once and in a fixed order.
type roleList []string

func (l *roleList) Type() string   { return "roles" }
func (l *roleList) String() string { return strings.Join(*l, ",") }

func (l *roleList) Set(text string) error {
	given := slices.Concat(*l, strings.Split(strings.ToLower(strings.ReplaceAll(text, " ", "")), ","))
	if slices.ContainsFunc(given, func(role string) bool { return !slices.Contains(service.Roles, role) }) {
		return errors.New("expected some of controller, broker and server, separated by commas")
	}
	*l = slices.DeleteFunc(slices.Clone(service.Roles), func(role string) bool { return !slices.Contains(given, role) })
	return nil
}
