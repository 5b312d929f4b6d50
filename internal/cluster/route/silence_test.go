package route_test

import (
	"context"
	"testing"
	"time"

	"github.com/gamay-db/gamay/internal/cluster/peer"
)

func TestShortSilencesInALongCallDoNotAddUp(t *testing.T) {
	const patience, lapse = time.Second, 7 * peer.Heartbeat
	c, _ := start(t, 1, spec{})
	s, b := c.Servers[0], c.NewBroker(patience)
	s.Intercept(func(_ context.Context, _ []peer.Target, run func() error) error {
		for range 2 {
			s.Freeze()
			time.Sleep(lapse)
			s.Thaw()
			time.Sleep(patience)
		}
		return run()
	})
	c.Eventually(func() error { // a busy machine may make one silence too long
		_, err := b.Query(total)
		return err
	})
}
