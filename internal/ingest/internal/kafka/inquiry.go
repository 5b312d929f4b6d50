package kafka

import (
	"context"
	"sync"

	"github.com/gamay-db/gamay/internal/bug"
)

// An inquiry asks Kafka where the topic ends now, for all who have come to want that since the one before began.
//
// Those who ask for a status or wait for the source send no request themselves. There can be any number of them, and
// when one gave up, franz-go would close the connection under the others and under the reader.
type inquiry struct {
	withFirsts bool
	done       chan struct{} // closed once the rest is set

	layout *layout
	ends   map[int32]int64
	err    error
}

// An inquirer makes one inquiry at a time.
type inquirer struct {
	wanted chan struct{} // holds a token while next is not nil
	closed <-chan struct{}
	close  context.CancelFunc

	mu   sync.Mutex
	next *inquiry
}

// startInquirer outlasts the source's life, since a source that has stopped still has a lag.
func (s *Source) startInquirer() {
	ctx, cancel := context.WithCancel(context.Background())
	s.inquirer = &inquirer{wanted: make(chan struct{}, 1), closed: ctx.Done(), close: cancel}
	s.running.Go(func() {
		for {
			select {
			case <-s.inquirer.wanted:
				q := s.inquirer.take()
				q.err = s.answer(ctx, q)
				close(q.done)
			case <-ctx.Done():
				return
			}
		}
	})
}

func (i *inquirer) take() (q *inquiry) {
	i.mu.Lock()
	defer i.mu.Unlock()
	q, i.next = i.next, nil
	return q
}

func (i *inquirer) join(withFirsts bool) *inquiry {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.next == nil {
		i.next = &inquiry{done: make(chan struct{})}
		i.wanted <- struct{}{}
	}
	i.next.withFirsts = i.next.withFirsts || withFirsts
	return i.next
}

// inquire returns the answer to an inquiry that begins after it is called. The source's health keeps the bounds.
func (s *Source) inquire(ctx context.Context, withFirsts bool) (*layout, map[int32]int64, error) {
	if ctx.Err() == nil {
		q := s.inquirer.join(withFirsts)
		select {
		case <-q.done:
			return q.layout, q.ends, q.err
		case <-s.inquirer.closed:
			return nil, nil, errClosed
		case <-ctx.Done():
		}
	}
	return nil, nil, s.unreachable(ctx.Err())
}

// answer also tells the reader if it has yet to hear of the layout.
func (s *Source) answer(ctx context.Context, q *inquiry) (err error) {
	defer bug.Contain(&err)
	if q.layout, err = s.survey(ctx); err != nil {
		return err
	}
	if !q.layout.equal(s.reading.Load()) || s.health.problem() != nil {
		s.askForSurvey()
	}
	var asking sync.WaitGroup
	defer asking.Wait()
	if q.withFirsts {
		asking.Go(func() {
			firsts, _ := s.listOffsets(ctx, q.layout, earliest) // the question for the ends meets the same fault
			s.health.sawFirsts(firsts)
		})
	}
	q.ends, err = s.listOffsets(ctx, q.layout, latest)
	for partition, end := range q.ends {
		s.health.sawEnd(partition, end)
	}
	return err
}
