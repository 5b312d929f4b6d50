package checkpoint

import (
	"context"
	"errors"
	"io"
)

// A cutter cuts a file of a known size into pieces, and waits for the archive's memory before it begins each.
type cutter struct {
	ctx     context.Context
	archive *Archive
	left    int64 // of the file, beyond the present piece
	// take keeps a full piece, and calls release when it is done with it.
	take func(data []byte, release func())

	piece []byte // nil between two; its capacity is its size
}

func (c *cutter) cut(write func(io.Writer) error) error {
	defer func() { c.archive.memory.Release(int64(cap(c.piece))) }() // a mapped page that cannot be read panics
	if err := write(c); err != nil {
		return err
	}
	if c.left > 0 || c.piece != nil {
		return errors.New("it is shorter than it claimed")
	}
	return nil
}

func (c *cutter) Write(data []byte) (written int, err error) {
	for written < len(data) {
		if c.piece == nil {
			size := min(c.left, c.archive.pieceSize)
			if size == 0 {
				return written, errors.New("it is longer than it claimed")
			}
			if err := c.archive.memory.Acquire(c.ctx, size); err != nil {
				return written, err
			}
			c.piece, c.left = make([]byte, 0, size), c.left-size
		}
		n := min(len(data)-written, cap(c.piece)-len(c.piece))
		c.piece, written = append(c.piece, data[written:written+n]...), written+n
		if full := c.piece; len(full) == cap(full) {
			c.piece = nil
			c.take(full, func() { c.archive.memory.Release(int64(len(full))) })
		}
	}
	return written, nil
}
