package stack

import (
	"context"
	"errors"
	"os"
)

// A Postgres is PostgreSQL alone, whose superuser shop needs no password. Close it when done.
type Postgres struct {
	*Database
	Address string

	stack *Stack
}

// StartPostgres needs no jars.
func StartPostgres(ctx context.Context) (*Postgres, error) {
	dir, err := os.MkdirTemp("", "gamay-postgres-")
	if err != nil {
		return nil, err
	}
	s := &Stack{group: group{dir: dir}}
	if err = os.Chmod(dir, 0o755); err == nil {
		err = s.startPostgres(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, errors.New(s.Logs()), s.Close())
	}
	address := s.Postgres.Connector["database.hostname"] + ":" + s.Postgres.Connector["database.port"]
	return &Postgres{Database: s.Postgres, Address: address, stack: s}, nil
}

// Kill ends the server as a crash would.
func (p *Postgres) Kill() { p.stack.programs[0].Kill() }

// Restart starts a killed server on its files.
func (p *Postgres) Restart(ctx context.Context) error {
	server := p.stack.programs[0]
	server.ready = p.PingContext
	return server.Start(ctx)
}

// FailOver brings the server back as a standby, and promotes it.
func (p *Postgres) FailOver(ctx context.Context) error {
	p.Kill()
	if err := p.stack.programs[0].prepare(ctx, "touch", "data/standby.signal"); err != nil {
		return err
	}
	if err := p.Restart(ctx); err != nil {
		return err
	}
	_, err := p.ExecContext(ctx, "SELECT pg_promote()")
	return err
}

// Close ends the server and removes its files.
func (p *Postgres) Close() error { return errors.Join(p.DB.Close(), p.stack.Close()) }
