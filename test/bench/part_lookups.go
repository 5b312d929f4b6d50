package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gamay-db/gamay/test/internal/usage"
)

const (
	connections  = 8
	lookupRounds = 5
)

// An exchange is a request as it goes over the wire, and something that its answer must hold.
type exchange struct{ request, expected []byte }

// lookups compares the rate of key lookups with that of /health. The client shares the cores with the server, and its
// cost brings the two rates together, so it is kept small: the requests are rendered beforehand.
func (b *bench) lookups(ctx context.Context) error {
	health := []exchange{{[]byte("GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"), []byte("OK")}}
	keys, random := make([]exchange, b.rows/50), newDice(3, 0)
	for i := range keys {
		o := b.history.survivor(1 + int64(random.below(int(b.history.inserts))))
		body := fmt.Sprintf(`{"sql":"SELECT id, customer_id, status, quantity, amount, discount, created_at, note FROM orders WHERE id = %d"}`, o.id)
		keys[i] = exchange{
			fmt.Appendf(nil, "POST /query/sql HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body),
			fmt.Appendf(nil, `[[%d,%d,%q,%d,`, o.id, o.customer, o.status, o.quantity),
		}
	}
	return b.withShop(ctx, func(g *gamayServer) error {
		var rates, costs [2][]float64
		requests := b.rows / 250
		for round := range int64(min(b.runs, lookupRounds)) {
			for i, exchanges := range [][]exchange{health, keys} {
				err := g.profiled(ctx, func() error {
					start, used := time.Now(), usage.ProcessorTime(g.Pid())
					err := hammer(ctx, strings.TrimPrefix(g.URL, "http://"), exchanges, round*requests, requests)
					rates[i] = append(rates[i], float64(requests)/time.Since(start).Seconds())
					costs[i] = append(costs[i], (usage.ProcessorTime(g.Pid())-used).Seconds()*1e6/float64(requests))
					return err
				})
				if err != nil {
					return err
				}
			}
		}
		b.report.section("Key lookups", [][]string{
			{"Request", "Requests a second", "Server's CPU-microseconds each"},
			{"`/health`", count(median(rates[0])), number(median(costs[0]))},
			{"A row by its key", count(median(rates[1])), number(median(costs[1]))},
		})
		b.report.atLeast("Key lookups: request rate over that of `/health`", 0.5, median(rates[1])/median(rates[0]))
		return nil
	})
}

// hammer makes so many exchanges, from the given one on and around the end.
func hammer(ctx context.Context, address string, exchanges []exchange, first, requests int64) error {
	group, ctx := errgroup.WithContext(ctx)
	var sent atomic.Int64
	for range connections {
		group.Go(func() error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			if err != nil {
				return err
			}
			defer conn.Close()
			reader := bufio.NewReader(conn)
			var body bytes.Buffer
			for n := sent.Add(1); n <= requests && ctx.Err() == nil; n = sent.Add(1) {
				e := exchanges[(first+n)%int64(len(exchanges))]
				if _, err := conn.Write(e.request); err != nil {
					return err
				}
				response, err := http.ReadResponse(reader, nil)
				if err != nil {
					return err
				}
				body.Reset()
				_, err = io.Copy(&body, response.Body)
				if err := errors.Join(err, response.Body.Close()); err != nil {
					return err
				}
				if !bytes.Contains(body.Bytes(), e.expected) {
					return fmt.Errorf("the answer lacks %s: %s", e.expected, &body)
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
