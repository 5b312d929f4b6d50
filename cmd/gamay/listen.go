package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// gracePeriod is how long running requests get to finish at a shutdown.
const gracePeriod = 5 * time.Second

// A frontDoor serves one handler on all of a server's addresses, and answers 503 until it has one.
type frontDoor struct {
	urls    []string
	broker  netip.AddrPort // the second address, if there is one
	failed  chan error     // why an address stopped accepting
	handler atomic.Pointer[http.Handler]
	server  *http.Server
	serving sync.WaitGroup
	unused  sync.Map // the connections that have not sent a request yet
}

func listen(o *serveOptions, log *slog.Logger) (*frontDoor, error) {
	addresses := [][2]string{{"--listen", o.listen}}
	if o.brokerListen != "" && o.brokerListen != "none" && (o.brokerListen != o.listen || strings.HasSuffix(o.listen, ":0")) {
		addresses = append(addresses, [2]string{"--broker-listen", o.brokerListen})
	}
	f := &frontDoor{failed: make(chan error, len(addresses))}
	f.server = &http.Server{
		Handler: f, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn), ConnState: f.track,
	}
	f.server.RegisterOnShutdown(f.dropUnused)
	for i, address := range addresses {
		listener, err := bind(address[0], address[1])
		if err != nil {
			f.close()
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
		if !bound.IP.IsLoopback() {
			log.Warn("the API has no authentication, and is open to whoever can reach this address", "address", bound)
		}
		f.urls = append(f.urls, "http://"+net.JoinHostPort(host, strconv.Itoa(bound.Port)))
		f.serving.Go(func() { f.failed <- f.server.Serve(listener) })
	}
	return f, nil
}

func bind(flag, address string) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("%s: expected host:port, such as 127.0.0.1:9000, found %q", flag, address)
	}
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("the address %s is already in use; stop what listens there, or choose another with %s", address, flag)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}

func (f *frontDoor) open(handler http.Handler) { f.handler.Store(&handler) }

func (f *frontDoor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if handler := f.handler.Load(); handler != nil {
		(*handler).ServeHTTP(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After", "1")
	w.WriteHeader(http.StatusServiceUnavailable)
	_, _ = io.WriteString(w, `{"code":503,"error":"The server is opening its tables"}`+"\n") // only a client that has gone can fail this
}

func (f *frontDoor) track(conn net.Conn, state http.ConnState) {
	if state == http.StateNew {
		f.unused.Store(conn, nil)
	} else {
		f.unused.Delete(conn)
	}
}

// dropUnused closes the connections that browsers open in advance. Shutdown would wait five seconds for them.
func (f *frontDoor) dropUnused() {
	for conn := range f.unused.Range {
		_ = conn.(net.Conn).Close()
	}
}

// close stops accepting, and cuts the requests that outlast the grace period.
func (f *frontDoor) close() {
	ctx, cancel := context.WithTimeout(context.Background(), gracePeriod)
	defer cancel()
	if f.server.Shutdown(ctx) != nil {
		_ = f.server.Close()
	}
	f.serving.Wait()
}
