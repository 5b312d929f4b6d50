package peer

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"math/big"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/flight"
	"go.uber.org/goleak"
	"google.golang.org/grpc/metadata"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/query"
	"github.com/gamay-db/gamay/internal/refusal"
	"github.com/gamay-db/gamay/internal/sql"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A hostFunc takes requests. Fragments are tested with the router, which can make them.
type hostFunc func(context.Context, Request) (Reply, error)

func (h hostFunc) Do(ctx context.Context, request Request) (Reply, error) { return h(ctx, request) }

func (hostFunc) Execute(context.Context, *Fragment, []Target) (*query.Part, []Position, error) {
	return nil, nil, errors.New("a fragment got through")
}

func echo(_ context.Context, request Request) (Reply, error) {
	return Reply{Position: request.Target.Least, Statistics: make([]byte, request.Most)}, nil
}

func serve(t *testing.T, security Security, host hostFunc) (*Server, state.Member) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := NewServer("m", host, query.NewEngine(1<<20, 1), security, slog.New(slog.DiscardHandler))
	var serving sync.WaitGroup
	serving.Go(func() {
		if err := s.Serve(listener); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() {
		s.Stop(t.Context())
		serving.Wait()
	})
	return s, state.Member{ID: "m", Peer: listener.Addr().String()}
}

func newPool(t *testing.T, security Security) *Pool {
	pool := NewPool(security)
	t.Cleanup(pool.Close)
	return pool
}

func call(t *testing.T, security Security, member state.Member) error {
	_, err := newPool(t, security).Host(member, func() {}).Do(t.Context(), Request{Action: Status})
	return err
}

func wantError(t *testing.T, err, class error, part string) {
	t.Helper()
	if err == nil || !errors.Is(ClassOf(err), class) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v of class %v, want %q of class %v", err, ClassOf(err), part, class)
	}
}

func TestALargeReplyArrivesAndIsCounted(t *testing.T) {
	_, member := serve(t, Security{}, echo)
	pool, least := newPool(t, Security{}), Position{Step: 3, Offsets: state.Offsets{Stream: map[int32]int64{1: 1 << 62}}, Floor: state.Floor{Known: true, Low: 1<<64 - 1}}
	const size = 5 << 20 // more than gRPC takes by default
	reply, err := pool.Host(member, func() {}).Do(t.Context(), Request{Action: Statistics, Most: size, Target: Target{Least: least}})
	if err != nil || len(reply.Statistics) != size || pool.Received() < size || !reply.Position.Covers(least) || !least.Covers(reply.Position) {
		t.Errorf("got %d bytes, counted %d, at %+v: %v", len(reply.Statistics), pool.Received(), reply.Position, err)
	}
}

func TestErrorsKeepTheirMeaning(t *testing.T) {
	failures := []error{
		NotNow("behind"), Unable(errors.New("stopped")), fmt.Errorf("newer: %w", query.ErrUnfit), errors.New("plain"),
		refusal.New(refusal.ErrInvalid, "no such key"), sql.Errorf(sql.Runtime, sql.Span{From: 1, To: 2}, "overflow"),
	}
	_, member := serve(t, Security{}, func(_ context.Context, request Request) (Reply, error) { return Reply{}, failures[request.Most] })
	host := newPool(t, Security{}).Host(member, func() {})
	for i, want := range failures {
		_, err := host.Do(t.Context(), Request{Most: i})
		if err.Error() != want.Error() || !errors.Is(ClassOf(err), ClassOf(want)) || refusal.KindName(err) != refusal.KindName(want) ||
			errors.As(err, new(*sql.Error)) != errors.As(want, new(*sql.Error)) {
			t.Errorf("%#v came as %#v", want, err)
		}
	}
	if _, err := host.Do(t.Context(), Request{Most: len(failures)}); !errors.As(err, new(*bug.Error)) {
		t.Errorf("a panic came as %v", err)
	}
}

func TestAServerAtWorkIsHeardUntilTheCallIsCancelled(t *testing.T) {
	ended := make(chan struct{})
	_, member := serve(t, Security{}, func(ctx context.Context, _ Request) (Reply, error) {
		<-ctx.Done()
		close(ended)
		return Reply{}, ctx.Err()
	})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	beats := 0
	_, err := newPool(t, Security{}).Host(member, func() {
		if beats++; beats == 2 {
			cancel()
		}
	}).Do(ctx, Request{})
	if <-ended; !errors.Is(err, context.Canceled) || ClassOf(err) != nil {
		t.Error(err)
	}
}

func TestStoppingLetsCallsFinishAndTurnsOthersAway(t *testing.T) {
	began, release := make(chan struct{}), make(chan struct{})
	s, member := serve(t, Security{}, func(_ context.Context, request Request) (Reply, error) {
		if request.Action == Seal {
			close(began)
			<-release
		}
		return Reply{}, nil
	})
	var running sync.WaitGroup
	running.Go(func() {
		if _, err := newPool(t, Security{}).Host(member, func() {}).Do(t.Context(), Request{Action: Seal}); err != nil {
			t.Error(err)
		}
	})
	<-began
	running.Go(func() { s.Stop(t.Context()) })
	var err error
	for err == nil {
		err = call(t, Security{}, member)
	}
	wantError(t, err, ErrUnreachable, "")
	close(release)
	running.Wait()
}

func TestOnlyTheSameSecretAndMemberAreServed(t *testing.T) {
	security := Security{Secret: "sixteen or more characters"}
	_, member := serve(t, security, echo)
	if err := call(t, security, member); err != nil {
		t.Fatal(err)
	}
	for _, secret := range []string{"", "sixteen or more character"} {
		wantError(t, call(t, Security{Secret: secret}, member), ErrUnable, "another peer secret")
	}
	member.ID = "its predecessor"
	wantError(t, call(t, security, member), ErrUnreachable, "another member, m, has its address")
}

// flightTo returns a plain Flight client.
func flightTo(t *testing.T, member state.Member) flight.Client {
	conn, err := newPool(t, Security{}).connect(member.Peer)
	if err != nil {
		t.Fatal(err)
	}
	return flight.NewClientFromConn(conn, nil)
}

func TestAnotherVersionIsRefusedByName(t *testing.T) {
	_, member := serve(t, Security{}, echo)
	stream, err := flightTo(t, member).DoAction(metadata.AppendToOutgoingContext(t.Context(), versionHeader, "2", memberHeader, "m"), &flight.Action{})
	if err == nil {
		_, err = stream.Recv()
	}
	wantError(t, explain(t.Context(), err), ErrUnable, `version 1 of the protocol between members, and the caller version "2"`)
}

func TestABadTicketFailsItsCall(t *testing.T) {
	_, member := serve(t, Security{}, echo)
	client := flightTo(t, member)
	for _, ticket := range []string{"", "\xff\xff\xff\xff[]", "\x01\x00\x00\x00[", "\x02\x00\x00\x00[]no fragment"} {
		stream, err := client.DoGet(Security{}.introduce(t.Context(), "m"), &flight.Ticket{Ticket: []byte(ticket)})
		if err == nil {
			_, err = awaitOutcome(func() ([]byte, error) {
				data, err := stream.Recv()
				return data.GetAppMetadata(), err
			})
		}
		wantError(t, err, ErrUnable, "")
	}
}

// selfSigned returns a certificate for loopback that is its own authority.
func selfSigned(t *testing.T) (tls.Certificate, *x509.CertPool) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AddCert(parsed)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, roots
}

func TestMutualTLSServesOnlyWhomBothEndsTrust(t *testing.T) {
	own, roots := selfSigned(t)
	other, otherRoots := selfSigned(t)
	security := Security{TLS: &tls.Config{Certificates: []tls.Certificate{own}, RootCAs: roots, ClientCAs: roots, ClientAuth: tls.RequireAndVerifyClientCert}}
	_, member := serve(t, security, echo)
	if err := call(t, security, member); err != nil {
		t.Fatal(err)
	}
	for _, config := range []*tls.Config{
		nil, {RootCAs: roots}, {RootCAs: roots, Certificates: []tls.Certificate{other}}, {RootCAs: otherRoots, Certificates: []tls.Certificate{own}},
	} {
		wantError(t, call(t, Security{TLS: config}, member), ErrUnreachable, "")
	}
}
