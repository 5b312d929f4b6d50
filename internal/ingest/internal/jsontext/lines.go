package jsontext

import "io"

// Lines returns JSON Lines. next appends one message, and gives io.EOF when there are no more.
func Lines(next func(dst []byte) ([]byte, error)) io.Reader { return &lines{next: next} }

type lines struct {
	next         func(dst []byte) ([]byte, error)
	line, unread []byte
	err          error
}

func (l *lines) Read(p []byte) (int, error) {
	if len(l.unread) == 0 {
		if l.err == nil {
			l.line, l.err = l.next(l.line[:0])
		}
		if l.err != nil {
			return 0, l.err
		}
		l.line = append(l.line, '\n')
		l.unread = l.line
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}
