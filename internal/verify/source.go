package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/verify/compare"
)

// A source is PostgreSQL's side. Its statements call the table t.
type source struct {
	*plan
	pool *pool
}

// sourceChecksum is Gamay's function checksum, of some exact texts.
const sourceChecksum template = "('x' || encode(substr(sha256(convert_to(array_to_json(ARRAY[@])::text, 'UTF8')), 1, 8), 'hex'))::bit(63)::int8"

// keyTexts is never NULL. Only NaN would be, which no table takes as a key.
func (s *source) keyTexts() string { return list(s.key(), keyText) }

func keyText(c *pair) string {
	return "coalesce((" + c.text.of(c.sourceName()) + `) COLLATE "C", 'NaN')`
}

func (s *source) checksum() string {
	return sourceChecksum.of(list(s.pairs, func(c *pair) string { return c.stored(c.text) }))
}

func (s *source) bucket(buckets int) string {
	if s.hasWholeKey() {
		return fmt.Sprintf("abs(%s %% %d)", s.pairs[0].sourceName(), buckets)
	}
	return fmt.Sprintf("%s %% %d", sourceChecksum.of(s.keyTexts()), buckets)
}

func (s *source) digest() string { return s.keyTexts() + ", " + s.checksum() + ", t.xmin::text" }

// keyValues turns SQL for each of a key's exact texts into values of the source's columns.
func (s *source) keyValues(text func(place int) string) string {
	values := make([]string, s.keys)
	for i, c := range s.key() {
		values[i] = "(" + c.back.of(text(i)) + ")::" + c.sourceType.Cast
	}
	return strings.Join(values, ", ")
}

// within compares rows of key columns, which the index can follow under any collation.
func (s *source) within(r compare.Range) string {
	bound := func(operator string, key compare.Key) string {
		if key == "" {
			return "true"
		}
		texts := textsOf(key)
		return "(" + list(s.key(), (*pair).sourceName) + ") " + operator + " (" + s.keyValues(func(i int) string { return pg.Literal(texts[i]) + "::text" }) + ")"
	}
	return s.origin.From() + " t WHERE " + bound(">", r.After) + " AND " + bound("<=", r.UpTo)
}

func (s *source) Cut(ctx context.Context, r compare.Range, n int) (compare.Key, error) {
	rows, err := s.pool.query(ctx, fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s ORDER BY %[2]s OFFSET %[4]d LIMIT 1) t",
		s.keyTexts(), list(s.key(), (*pair).sourceName), s.within(r), n-1))
	if len(rows) == 0 {
		return "", err
	}
	return keyOf(rows[0]), err
}

func (s *source) Sums(ctx context.Context, r compare.Range, buckets int) ([]compare.Sum, error) {
	rows, err := s.pool.query(ctx, fmt.Sprintf("SELECT %s, count(*), sum(%s) FROM %s GROUP BY 1", s.bucket(buckets), s.checksum(), s.within(r)))
	if err != nil {
		return nil, err
	}
	return readSums(rows, buckets)
}

func (s *source) List(ctx context.Context, r compare.Range, buckets int, chosen []int) ([]compare.Digest, error) {
	return s.readDigests(s.pool.query(ctx, fmt.Sprintf("SELECT %s FROM %s AND %s IN (%s)", s.digest(), s.within(r), s.bucket(buckets), list(chosen, strconv.Itoa))))
}

func (s *source) Digests(ctx context.Context, keys []compare.Key) ([]compare.Digest, error) {
	return s.readDigests(s.lookUp(ctx, s.digest(), keys))
}

func (s *source) Rows(ctx context.Context, keys []compare.Key) ([]compare.Row, error) {
	return s.readRows(s.lookUp(ctx, s.digest()+", "+list(s.pairs, func(c *pair) string { return c.stored(cmp.Or(c.raw, c.text)) }), keys))
}

func (s *source) wanted() string {
	return "SELECT " + s.keyValues(func(i int) string { return fmt.Sprintf("(k->>%d)", i) }) + " FROM json_array_elements($1::json) k"
}

func keyArray(keys []compare.Key) string {
	return "[" + list(keys, func(key compare.Key) string { return string(key) }) + "]"
}

// lookUp may return a row whose key is equal to a wanted one and spelled otherwise, as under a collation that ignores case.
func (s *source) lookUp(ctx context.Context, columns string, keys []compare.Key) ([][]*string, error) {
	sql := fmt.Sprintf("SELECT %s FROM %s t WHERE (%s) IN (%s)", columns, s.origin.From(), list(s.key(), (*pair).sourceName), s.wanted())
	rows, err := s.pool.query(ctx, sql, keyArray(keys))
	if !isBadValue(err) {
		return rows, err
	}
	if keys, err = s.possible(ctx, keys); err != nil {
		return nil, err
	}
	return s.pool.query(ctx, sql, keyArray(keys))
}

// possible leaves out the keys that are no values of the source's types, as an extra row's may be. It reads no row, so
// that a row which cannot be converted is never taken for one that is not there.
func (s *source) possible(ctx context.Context, keys []compare.Key) ([]compare.Key, error) {
	if _, err := s.pool.query(ctx, s.wanted(), keyArray(keys)); !isBadValue(err) {
		return keys, err
	} else if len(keys) <= 1 {
		return nil, nil
	}
	half := len(keys) / 2
	first, err := s.possible(ctx, keys[:half:half])
	if err != nil {
		return nil, err
	}
	second, err := s.possible(ctx, keys[half:])
	return append(first, second...), err
}

func isBadValue(err error) bool {
	const dataException = "22"
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	return refused && strings.HasPrefix(refusal.Code, dataException)
}
