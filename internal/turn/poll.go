package turn

import (
	"os"
	"runtime"
	"syscall"
)

// A bell is a pipe that one goroutine at a time rings for itself. The zero bell has none yet.
type bell struct {
	reader, writer *os.File
	raw            syscall.RawConn
	sound          [1]byte
}

// bells has one for each core, so any number of takers share a few descriptors and queue for them in order.
var bells = func() chan *bell {
	all := make(chan *bell, runtime.GOMAXPROCS(0))
	for range cap(all) {
		all <- new(bell)
	}
	return all
}()

// awaitPoll returns once the scheduler has polled the network. Where no pipe can be had or polled, it only yields.
func awaitPoll() {
	b := <-bells
	err := b.ring()
	if err != nil {
		b.close()
	}
	if bells <- b; err != nil {
		runtime.Gosched()
	}
}

func (b *bell) ring() (err error) {
	if b.raw == nil {
		if b.reader, b.writer, err = os.Pipe(); err != nil {
			return err
		} else if b.raw, err = b.reader.SyscallConn(); err != nil {
			return err
		}
	}
	// The byte is written only after Read has begun to listen, and a plain read would take it without waiting.
	rung := false
	if fault := b.raw.Read(func(uintptr) (done bool) {
		if done, rung = rung, true; !done {
			_, err = b.writer.Write(b.sound[:])
		}
		return done || err != nil
	}); fault != nil {
		return fault
	} else if err != nil {
		return err
	}
	_, err = b.reader.Read(b.sound[:])
	return err
}

func (b *bell) close() {
	_, _ = b.reader.Close(), b.writer.Close() // either may be nil, and nothing was in them
	*b = bell{}
}
