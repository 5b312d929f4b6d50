package main

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

var hostName = regexp.MustCompile(`^\w[\w.-]*$`)

// A hostPort is a host's name or IP address, with a port or without.
type hostPort struct {
	host string
	port uint16
}

func (h *hostPort) Type() string { return "host" }

func (h *hostPort) String() string {
	if h.port == 0 {
		return h.host
	}
	return net.JoinHostPort(h.host, strconv.Itoa(int(h.port)))
}

func (h *hostPort) Set(text string) error {
	malformed := errors.New("expected a host that clients can reach, such as gamay.example.com or 10.0.0.5:8099")
	read := hostPort{host: strings.Trim(text, "[]")}
	if host, digits, err := net.SplitHostPort(text); err == nil {
		port, err := strconv.ParseUint(digits, 10, 16)
		if err != nil || port == 0 {
			return malformed
		}
		read = hostPort{host, uint16(port)}
	}
	if ip, err := netip.ParseAddr(read.host); ip.IsUnspecified() || err != nil && !hostName.MatchString(read.host) {
		return malformed
	}
	*h = read
	return nil
}
