package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	patience     = 4 * time.Minute // for any one condition; a busy machine takes a minute to start a JVM
	pollInterval = 200 * time.Millisecond
)

// A Stack is one of each program. Close it when done.
type Stack struct {
	Kafka    *Kafka
	Connect  *Connect
	Postgres *Database
	MariaDB  *Database

	group
	jars string
}

// New prepares a stack whose Java programs are in the folders kafka and plugins of jars.
func New(jars string) (*Stack, error) {
	jars, err := filepath.Abs(jars)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(jars, "kafka")); err != nil {
		return nil, fmt.Errorf("the jars are missing, which make test-live installs: %w", err)
	}
	dir, err := os.MkdirTemp("", "gamay-live-")
	if err != nil {
		return nil, err
	}
	return &Stack{group: group{dir: dir}, jars: jars}, os.Chmod(dir, 0o755) // the databases may run as another user
}

// Start returns once every program answers.
func (s *Stack) Start(ctx context.Context) error {
	var databases sync.WaitGroup
	var postgresErr, mariaErr error
	databases.Go(func() { postgresErr = s.startPostgres(ctx) })
	databases.Go(func() { mariaErr = s.startMariaDB(ctx) })
	err := s.startKafka(ctx)
	if err == nil {
		err = s.startConnect(ctx)
	}
	databases.Wait()
	return errors.Join(err, postgresErr, mariaErr)
}

// Close ends the programs and removes their files.
func (s *Stack) Close() error {
	if s.Kafka != nil {
		s.Kafka.client.Close()
	}
	return s.close()
}

// Await calls check until it returns nil. It gives up at once on an error that is marked Final, and otherwise returns
// the last error when the context or a generous deadline ends.
func Await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var last error
	for {
		err := check(ctx)
		if err == nil || errors.As(err, new(finalError)) {
			return err
		}
		if last == nil || ctx.Err() == nil { // a check that was cut short says nothing
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w", last)
		case <-time.After(pollInterval):
		}
	}
}

// Final marks an error that waiting cannot cure. Nil stays nil.
func Final(err error) error {
	if err == nil {
		return nil
	}
	return finalError{err}
}

type finalError struct{ error }
