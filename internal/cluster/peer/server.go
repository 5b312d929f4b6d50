package peer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/apache/arrow/go/v17/arrow/flight"
	flightgen "github.com/apache/arrow/go/v17/arrow/flight/gen/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"github.com/gamay-db/gamay/internal/bug"
	"github.com/gamay-db/gamay/internal/query"
)

// A Server offers a member's replicas to the others.
type Server struct{ grpc *grpc.Server }

// NewServer returns the server of a member. The engine decodes fragments, and lends them their memory.
func NewServer(member string, host Host, engine *query.Engine, security Security, log *slog.Logger) *Server {
	admit := func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
		defer bug.Contain(&err)
		if err := security.admit(stream.Context(), member); err != nil {
			return err
		}
		return handle(service, stream)
	}
	s := &Server{grpc.NewServer(
		grpc.Creds(security.credentials()), grpc.StreamInterceptor(admit), grpc.WaitForHandlers(true), grpc.ConnectionTimeout(pingPatience),
		grpc.MaxRecvMsgSize(maxRequestBytes), grpc.MaxSendMsgSize(maxAnswerBytes),
		grpc.StaticStreamWindowSize(streamWindow), grpc.StaticConnWindowSize(connectionWindow),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingEvery, Timeout: pingPatience}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingEvery / 2, PermitWithoutStream: true}),
	)}
	// Flight's unary methods are left out, since gRPC reads their whole bodies before anything can admit them.
	streams := flightgen.FlightService_ServiceDesc
	streams.Methods = nil
	s.grpc.RegisterService(&streams, &flightService{host: host, engine: engine, log: log})
	return s
}

// Serve answers calls until Stop, and closes the listener.
func (s *Server) Serve(listener net.Listener) error {
	if err := s.grpc.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

// Stop takes no more calls, and waits for those under way. Once ctx ends it cancels them.
func (s *Server) Stop(ctx context.Context) {
	defer context.AfterFunc(ctx, s.grpc.Stop)()
	s.grpc.GracefulStop()
}

type flightService struct {
	flight.BaseFlightServer
	host   Host
	engine *query.Engine
	log    *slog.Logger
}

func (s *flightService) DoGet(ticket *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	var part *query.Part
	defer func() { part.Release() }()
	text, err := s.work(func() error { return stream.Send(&flight.FlightData{}) }, func(o *outcome) error {
		targets, encoded, err := readTicket(ticket.Ticket)
		if err != nil {
			return Unable(fmt.Errorf("cannot read the call: %w", err))
		}
		fragment, err := s.engine.DecodeFragment(encoded)
		if err == nil {
			part, o.Positions, err = s.host.Execute(stream.Context(), NewFragment(fragment), targets)
		}
		return err
	})
	if err == nil {
		err = stream.Send(&flight.FlightData{AppMetadata: text})
	}
	if err != nil || part == nil {
		return err
	}
	return part.Send(func(m query.Message) error {
		return stream.Send(&flight.FlightData{DataHeader: m.Header, DataBody: m.Body, AppMetadata: m.Note})
	})
}

func (s *flightService) DoAction(action *flight.Action, stream flight.FlightService_DoActionServer) error {
	text, err := s.work(func() error { return stream.Send(&flight.Result{}) }, func(o *outcome) (err error) {
		request := Request{Action: Action(action.Type)}
		if err := json.Unmarshal(action.Body, &request); err != nil {
			return Unable(fmt.Errorf("cannot read the call: %w", err))
		}
		o.Reply, err = s.host.Do(stream.Context(), request)
		return err
	})
	if err != nil {
		return err
	}
	return stream.Send(&flight.Result{Body: text})
}

// work returns the encoded outcome of a call, and sends heartbeats until it has that.
func (s *flightService) work(beat func() error, call func(*outcome) error) ([]byte, error) {
	var o outcome
	stop := startBeating(beat)
	err := bug.Guard(func() error { return call(&o) })
	stop()
	if panicked, ok := errors.AsType[*bug.Error](err); ok {
		s.log.Error("a call from another member failed", "error", err, "stack", string(panicked.Stack))
	}
	o.Failure = failureOf(err)
	return json.Marshal(&o)
}

// startBeating costs a quick call one timer, and no goroutine. No beat is under way once stop has returned.
func startBeating(beat func() error) (stop func()) {
	var mu sync.Mutex
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(Heartbeat, func() {
		mu.Lock()
		defer mu.Unlock()
		if timer != nil && beat() == nil {
			timer.Reset(Heartbeat)
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
	}
}
