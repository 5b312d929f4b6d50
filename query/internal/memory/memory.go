// Package memory keeps the state of all running queries within one budget.
//
// A [Pool] is the server's, an [Account] a query's, and a [Charge] an operator's. Operators report their size after
// each batch, so a query overshoots by at most one step of growth before it fails with an ordinary error.
package memory

import (
	"cmp"
	"fmt"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/sql"
)

// A Pool is the memory that all queries share.
type Pool struct {
	limit int64
	used  atomic.Int64
}

// NewPool returns a pool of limit bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// Used returns the bytes that running queries hold.
func (p *Pool) Used() int64 { return p.used.Load() }

// Limit returns the bytes that they may hold.
func (p *Pool) Limit() int64 { return p.limit }

// An Account is one query's part of a pool.
type Account struct {
	pool  *Pool
	query *Account // the account that this one is part of; nil for a query's own
	used  atomic.Int64
}

// Open returns an empty account.
func (p *Pool) Open() *Account { return &Account{pool: p} }

// Part returns an empty account for one step of the query, which must close it before the query's is closed.
func (a *Account) Part() *Account { return &Account{pool: a.pool, query: cmp.Or(a.query, a)} }

// Spare returns the bytes of the pool that no query holds.
func (a *Account) Spare() int64 { return a.pool.limit - a.pool.Used() }

// Close gives back whatever the account's charges still hold. They must not be used afterwards.
func (a *Account) Close() { a.add(-a.used.Load()) }

// Adopt takes over what another account of the pool holds, whose charges must not be used afterwards.
// Neither is a part of a third.
func (a *Account) Adopt(other *Account) { a.used.Add(other.used.Swap(0)) }

// add returns the bytes that the query and all queries then hold.
func (a *Account) add(bytes int64) (own, all int64) {
	if own = a.used.Add(bytes); a.query != nil {
		own = a.query.used.Add(bytes)
	}
	return own, a.pool.used.Add(bytes)
}

// A Charge is what one operator of one goroutine holds.
type Charge struct {
	account *Account
	purpose string
	bytes   int64
}

// Charge returns an empty charge. The purpose completes "ran out of memory while".
func (a *Account) Charge(purpose string) Charge { return Charge{account: a, purpose: purpose} }

// Set reports the operator's size. It fails if growing to it took the pool past its limit.
func (c *Charge) Set(bytes int) error {
	growth := int64(bytes) - c.bytes
	if growth == 0 {
		return nil
	}
	c.bytes += growth
	own, all := c.account.add(growth)
	if limit := c.account.pool.limit; growth > 0 && all > limit {
		return &sql.Error{
			Code: sql.ResourceLimit,
			Msg: fmt.Sprintf("ran out of memory while %s: this query holds %s, and the limit for all queries together is %s",
				c.purpose, mebibytes(own), mebibytes(limit)),
			Hint: "narrow the query, or raise --query-memory",
		}
	}
	return nil
}

// Add reports that the operator grew.
func (c *Charge) Add(bytes int) error { return c.Set(int(c.bytes) + bytes) }

// Release reports that the operator holds nothing any more.
func (c *Charge) Release() { _ = c.Set(0) } // shrinking cannot fail

func mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
