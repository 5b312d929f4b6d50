package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	stdlog "log"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gamay-db/gamay/internal/access"
)

// An address is where a flag says to listen.
type address struct {
	flag, given string
	*net.TCPAddr
}

// addresses resolves the one or two addresses, so that what is checked is what is bound.
func (o *serveOptions) addresses() ([]address, error) {
	first, err := resolve("--listen", o.listen)
	if err != nil || o.brokerListen == "" || o.brokerListen == "none" || o.brokerListen == o.listen && !strings.HasSuffix(o.listen, ":0") {
		return []address{first}, err
	}
	second, err := resolve("--broker-listen", o.brokerListen)
	return []address{first, second}, err
}

func resolve(flag, given string) (address, error) {
	if _, _, err := net.SplitHostPort(given); err != nil {
		return address{}, fmt.Errorf("%s: expected host:port, such as 127.0.0.1:9000, found %q", flag, given)
	}
	resolved, err := net.ResolveTCPAddr("tcp", given)
	if err != nil {
		return address{}, fmt.Errorf("%s: %w", flag, err)
	}
	return address{flag, given, resolved}, nil
}

func (a address) bind() (net.Listener, error) {
	listener, err := net.ListenTCP("tcp", a.TCPAddr)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("the address %s is already in use; stop what listens there, or choose another with %s", a.given, a.flag)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", a.flag, err)
	}
	return listener, nil
}

// A frontDoor serves one handler on all of a server's addresses.
type frontDoor struct {
	scheme  string
	bound   []*net.TCPAddr
	urls    []string
	broker  netip.AddrPort // the second address, if there is one
	failed  chan error     // why an address stopped accepting
	server  *http.Server
	serving sync.WaitGroup
}

// listen serves HTTPS if there is a certificate. No time bounds a whole request or answer, since a push or a backup
// may take hours: the handler gives up on a client that stalls.
func listen(addresses []address, certificate *access.Watched[tls.Certificate], handler http.Handler, mostConnections int, log *slog.Logger) (*frontDoor, error) {
	f := &frontDoor{scheme: "http://", failed: make(chan error, len(addresses))}
	clients := &connections{most: cmp.Or(mostConnections, defaultConnections()), log: log, open: map[net.Conn]*connection{}}
	f.server = &http.Server{
		Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: mostHeaderBytes,
		ErrorLog: stdlog.New(connectionLog{log}, "", 0), ConnState: clients.track,
	}
	f.server.RegisterOnShutdown(clients.dropUnused)
	for i, address := range addresses {
		listener, err := address.bind()
		if err != nil {
			f.close(0)
			return nil, err
		}
		bound := listener.Addr().(*net.TCPAddr)
		if i > 0 {
			f.broker = bound.AddrPort()
		}
		host := bound.IP.String()
		if bound.IP.IsUnspecified() {
			host = "localhost"
		}
		if certificate != nil {
			f.scheme, listener = "https://", tls.NewListener(listener, access.ServerTLS(certificate))
		}
		f.bound = append(f.bound, bound)
		f.urls = append(f.urls, f.scheme+net.JoinHostPort(host, strconv.Itoa(bound.Port)))
		f.serving.Go(func() { f.failed <- f.server.Serve(listener) })
	}
	return f, nil
}

// A connectionLog takes what net/http has to say. A probe that only opens a connection is no cause for a warning.
type connectionLog struct{ *slog.Logger }

func (c connectionLog) Write(line []byte) (int, error) {
	text, level := strings.TrimSpace(string(line)), slog.LevelWarn
	for _, ending := range []string{": EOF", syscall.ECONNRESET.Error(), net.ErrClosed.Error()} {
		if strings.HasSuffix(text, ending) {
			level = slog.LevelDebug
		}
	}
	c.Log(context.Background(), level, "a connection failed", "cause", text)
	return len(line), nil
}

// close stops accepting, and cuts the requests that outlast the grace period. It reports whether there were any.
func (f *frontDoor) close(grace time.Duration) (cut bool) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if cut = f.server.Shutdown(ctx) != nil; cut {
		_ = f.server.Close()
	}
	f.serving.Wait()
	return cut
}
