package web

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"

	"github.com/gamay-db/gamay/internal/service"
)

// An Identity is what the server says of itself. Every field may be left out.
type Identity struct {
	Version string
	Host    string         // for clients to connect to; else the one that a request names
	Port    uint16         // likewise; else one that the request shows to be within reach
	Broker  netip.AddrPort // the second address, which stands for Pinot's broker
}

// An instance is how Pinot describes a broker.
type instance struct {
	InstanceName string `json:"instanceName"`
	Host         string `json:"host"`
	Port         uint16 `json:"port"`
	GRPCPort     int    `json:"grpcPort"`
}

// localAddress returns the address on which a request came in.
func localAddress(r *http.Request) netip.AddrPort {
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok {
		return local.AddrPort()
	}
	return netip.AddrPort{}
}

// brokerFor returns where the sender of a request should send its queries. Every route is on both addresses, so the
// broker's port is given only where it is as reachable as the one that was used: not past a proxy or a mapped port,
// and not when it listens on another interface.
func (a *api) brokerFor(r *http.Request) instance {
	local, asked := localAddress(r), url.URL{Host: r.Host}
	host, port := cmp.Or(a.identity.Host, asked.Hostname()), local.Port()
	if host == "" {
		host = local.Addr().Unmap().String()
	}
	askedPort, _ := strconv.ParseUint(asked.Port(), 10, 16) // 0 if there is none
	switch second := a.identity.Broker; {
	case a.identity.Port != 0:
		port = a.identity.Port
	case a.identity.Host == "" && uint16(askedPort) != port:
		port = cmp.Or(uint16(askedPort), usualPort(r))
	case second.IsValid() && (second.Addr().Unmap().IsUnspecified() || second.Addr().Unmap() == local.Addr().Unmap()):
		port = second.Port()
	}
	return brokerAt(host, port)
}

func brokerAt(host string, port uint16) instance {
	return instance{InstanceName: "Broker_" + host + "_" + strconv.Itoa(int(port)), Host: host, Port: port, GRPCPort: -1}
}

// brokersFor returns the brokers that are running. With none known, this member will do: it answers queries too.
func (a *api) brokersFor(r *http.Request) (brokers []instance) {
	if a.cluster == nil {
		return []instance{a.brokerFor(r)}
	}
	self := a.cluster.Standing().Member
	for _, member := range a.cluster.Members() {
		address, err := url.Parse(member.BrokerURL)
		if !member.Live || !member.Is(service.BrokerRole) || err != nil {
			continue
		}
		port, _ := strconv.ParseUint(address.Port(), 10, 16) // a member always gives one
		broker := brokerAt(address.Hostname(), uint16(port))
		if member.ID == self {
			broker = a.brokerFor(r)
		}
		if !slices.Contains(brokers, broker) { // all may advertise one load balancer
			brokers = append(brokers, broker)
		}
	}
	if len(brokers) == 0 {
		return []instance{a.brokerFor(r)}
	}
	return brokers
}

// brokerNames returns the instance names of brokersFor.
func (a *api) brokerNames(r *http.Request) (names []string) {
	for _, broker := range a.brokersFor(r) {
		names = append(names, broker.InstanceName)
	}
	return names
}

// usualPort is the port of a request whose Host names none.
func usualPort(r *http.Request) uint16 {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		return 443
	}
	return 80
}

// cameToBroker reports whether a request came in on the broker's address.
func (a *api) cameToBroker(r *http.Request) bool {
	return a.identity.Broker.IsValid() && localAddress(r).Port() == a.identity.Broker.Port()
}
