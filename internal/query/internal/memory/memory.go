package memory

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/gamay-db/gamay/internal/sql"
)

// ErrCrowded is in the error of a query that ran out of memory, but might not have if it had had all of it.
var ErrCrowded = errors.New("other queries hold the memory")

// A Shortage is the error of such a query.
type Shortage struct {
	Held    int64 // by the query
	Sending int64 // by answers that were being sent
	worded  *sql.Error
}

func (s *Shortage) Error() string   { return s.worded.Error() }
func (s *Shortage) Unwrap() []error { return []error{s.worded, ErrCrowded} }

// A Pool is the memory that all queries share.
type Pool struct {
	limit   int64
	used    atomic.Int64
	sending atomic.Int64
}

// NewPool returns a pool of limit bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// Used returns the bytes that running queries and their answers hold.
func (p *Pool) Used() int64 { return p.used.Load() }

// Sending returns how many of them are of answers, which last until their readers have had them.
func (p *Pool) Sending() int64 { return p.sending.Load() }

// Limit returns the bytes that they may hold.
func (p *Pool) Limit() int64 { return p.limit }

// Nearly returns the bytes from which a query counts as needing the whole pool, since others always hold a little.
func (p *Pool) Nearly() int64 { return p.limit - p.limit/16 }

// An Account is one query's part of a pool.
type Account struct {
	pool    *Pool
	query   *Account // the account that this one is part of; nil for a query's own
	most    int64    // that the query may hold
	sure    int64    // that it may hold whatever running queries do
	used    atomic.Int64
	sending atomic.Int64
}

// Open returns an empty account. Its first few bytes are sure, so that no heavy query crowds out a lookup.
func (p *Pool) Open() *Account {
	return &Account{pool: p, most: p.limit, sure: min(32<<10, p.limit>>10)}
}

// OpenSmall returns an empty account that is sure of some bytes, even beyond the pool's limit, and can have no more.
func (p *Pool) OpenSmall(bytes int64) *Account { return &Account{pool: p, most: bytes, sure: bytes} }

// Part returns an empty account for one step of the query, which must close it before the query's is closed.
func (a *Account) Part() *Account {
	return &Account{pool: a.pool, query: cmp.Or(a.query, a), most: a.most, sure: a.sure}
}

// Spare returns the bytes of the pool that no query holds.
func (a *Account) Spare() int64 { return a.pool.limit - a.pool.Used() }

// Held returns the bytes that the account's charges hold.
func (a *Account) Held() int64 { return a.used.Load() }

// BeginSending says that the query has ended, and that what it still holds is its answer.
func (a *Account) BeginSending() {
	held := a.used.Load()
	a.pool.sending.Add(held - a.sending.Swap(held))
}

// Close gives back whatever the account's charges still hold. They must not be used afterwards.
func (a *Account) Close() {
	a.add(-a.used.Load())
	if a.query == nil {
		a.pool.sending.Add(-a.sending.Swap(0))
	}
}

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

// Meter returns a charge for the evaluators of one goroutine.
func (a *Account) Meter() *Charge { return &Charge{account: a, purpose: "computing expressions"} }

// Set reports the operator's size. It fails if growing to it took the pool past its limit.
func (c *Charge) Set(bytes int) error {
	growth := int64(bytes) - c.bytes
	if growth == 0 {
		return nil
	}
	c.bytes += growth
	own, all := c.account.add(growth)
	if growth > 0 && !c.account.mayHold(own, all) {
		return c.account.pool.shortage(c.purpose, own)
	}
	return nil
}

// mayHold takes back what was sure once answers fill the pool, since they can pile up.
func (a *Account) mayHold(own, all int64) bool {
	return own <= a.most && (all <= a.pool.limit || own <= a.sure && a.pool.Sending() < a.pool.limit)
}

func (p *Pool) shortage(purpose string, own int64) error {
	worded := &sql.Error{
		Code: sql.ResourceLimit,
		Msg: fmt.Sprintf("ran out of memory while %s: this query holds %s, and the limit for all queries together is %s",
			purpose, Mebibytes(own), Mebibytes(p.limit)),
		Hint: "narrow the query, or raise --query-memory",
	}
	if own > p.Nearly() {
		return worded
	}
	return &Shortage{Held: own, Sending: p.Sending(), worded: worded}
}

// Add reports that the operator grew.
func (c *Charge) Add(bytes int) error { return c.Set(int(c.bytes) + bytes) }

// Release reports that the operator holds nothing any more.
func (c *Charge) Release() { _ = c.Set(0) } // shrinking cannot fail

// Mebibytes spells a size for an error.
func Mebibytes(bytes int64) string { return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20)) }
