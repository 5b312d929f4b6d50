package peer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gamay-db/gamay/internal/cluster/state"
	"github.com/gamay-db/gamay/internal/query"
)

// A client is the Host of another process.
type client struct {
	pool   *Pool
	member state.Member
	heard  func()
}

func (c *client) Execute(ctx context.Context, fragment *Fragment, targets []Target) (*query.Part, []Position, error) {
	encoded, err := fragment.encoded()
	if err != nil {
		return nil, nil, err
	}
	ticket, err := makeTicket(targets, encoded)
	if err != nil {
		return nil, nil, err
	}
	call, cancel := context.WithCancel(c.pool.security.introduce(ctx, c.member.ID))
	defer cancel()
	service, err := c.connect()
	if err != nil {
		return nil, nil, err
	}
	stream, err := service.DoGet(call, &flight.Ticket{Ticket: ticket})
	if err != nil {
		return nil, nil, explain(ctx, err)
	}
	next := func() (query.Message, error) {
		data, err := stream.Recv()
		if err != nil {
			return query.Message{}, explain(ctx, err)
		}
		c.count(len(data.DataHeader) + len(data.DataBody) + len(data.AppMetadata))
		return query.Message{Header: data.DataHeader, Body: data.DataBody, Note: data.AppMetadata}, nil
	}
	o, err := awaitOutcome(func() ([]byte, error) {
		m, err := next()
		return m.Note, err
	})
	if err != nil {
		return nil, nil, err
	}
	if len(o.Positions) != len(targets) {
		return nil, nil, Unable(fmt.Errorf("it answered for %d replicas, not for %d", len(o.Positions), len(targets)))
	}
	part, err := fragment.Receive(next)
	if err == nil {
		_, _ = stream.Recv() // its end, which spares both sides a reset
	}
	return part, o.Positions, err
}

func (c *client) Do(ctx context.Context, request Request) (Reply, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return Reply{}, err
	}
	call, cancel := context.WithCancel(c.pool.security.introduce(ctx, c.member.ID))
	defer cancel()
	service, err := c.connect()
	if err != nil {
		return Reply{}, err
	}
	stream, err := service.DoAction(call, &flight.Action{Type: string(request.Action), Body: body})
	if err != nil {
		return Reply{}, explain(ctx, err)
	}
	o, err := awaitOutcome(func() ([]byte, error) {
		result, err := stream.Recv()
		if err != nil {
			return nil, explain(ctx, err)
		}
		c.count(len(result.Body))
		return result.Body, nil
	})
	return o.Reply, err
}

func (c *client) connect() (flight.Client, error) {
	conn, err := c.pool.connect(c.member.Peer)
	if err != nil {
		return nil, classed{err, ErrUnreachable}
	}
	return flight.NewClientFromConn(conn, nil), nil
}

func (c *client) count(bytes int) {
	c.pool.received.Add(int64(bytes))
	c.heard()
}

// awaitOutcome reads past the heartbeats.
func awaitOutcome(next func() ([]byte, error)) (o outcome, err error) {
	var text []byte
	for len(text) == 0 {
		if text, err = next(); err != nil {
			return o, err
		}
	}
	if err := json.Unmarshal(text, &o); err != nil {
		return outcome{}, Unable(fmt.Errorf("cannot read its answer: %w", err))
	}
	return o, o.Failure.err()
}

// explain turns an error of gRPC, or the early end of an answer, into one of ours.
func explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s, ofCall := status.FromError(err)
	switch code := s.Code(); {
	case !ofCall:
		return classed{fmt.Errorf("its answer broke off: %w", err), ErrUnreachable}
	case code == codes.DeadlineExceeded:
		return context.DeadlineExceeded
	case code == codes.Unavailable, code == codes.Canceled, code == codes.Internal:
		return classed{errors.New(s.Message()), ErrUnreachable}
	}
	return Unable(errors.New(s.Message()))
}
