package access

import (
	"crypto/tls"
	"net/netip"
	"slices"
	"strings"
)

// Hosts are the names that a server answers to. A page that has its own name resolve to the server's address (DNS
// rebinding) passes every check of origin, but still sends that name as its Host. An IP address and localhost cannot
// be rebound, so even the zero value allows them.
type Hosts struct {
	// Names are in lower case. One that starts with * stands for all that end as it does.
	Names []string
	// Private allows the names that containers and clusters use, which nobody can register in the public DNS.
	Private bool
	// Certificate, if there is one, allows the names that it is valid for.
	Certificate *Watched[tls.Certificate]
}

var privateSuffixes = []string{".internal", ".local", ".svc", ".home.arpa"}

// Allow reports whether a Host header names this server. The port does not count, since proxies and containers map it.
func (h *Hosts) Allow(header string) bool {
	name := header
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, ']') {
		name = name[:colon]
	}
	if name == "localhost" || name == "" || isAddress(name) { // no browser leaves the header out
		return true
	}
	name = strings.ToLower(strings.TrimSuffix(name, "."))
	endsIn := func(suffix string) bool { return strings.HasSuffix(name, suffix) }
	matches := func(pattern string) bool {
		return pattern == name || strings.HasPrefix(pattern, "*") && endsIn(pattern[1:])
	}
	return name == "localhost" || endsIn(".localhost") || slices.ContainsFunc(h.Names, matches) ||
		h.Private && (!strings.Contains(name, ".") || slices.ContainsFunc(privateSuffixes, endsIn)) ||
		h.Certificate != nil && h.Certificate.Current().Leaf.VerifyHostname(name) == nil
}

func isAddress(name string) bool {
	if last := name[len(name)-1]; last != ']' && last-'0' > 9 { // a failure to parse would allocate
		return false
	}
	_, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(name, "["), "]"))
	return err == nil
}
