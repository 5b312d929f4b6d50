package verify

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/pg"
	"github.com/gamay-db/gamay/internal/vector"
	"github.com/gamay-db/gamay/internal/verify/compare"
)

// A query may have to sum a whole table, or wait for a backlog. Stored nulls are NULL whatever the server's defaults.
const queryOptions = "timeoutMs=600000;enableNullHandling=true;"

// A copySide is Gamay's side. It sends only ordinary queries, so a cluster answers as a standalone server does.
type copySide struct {
	*plan
	table     Table
	connector *connector // nil for a mirror
}

// Gamay quotes names and text as PostgreSQL does.
func (s *copySide) name() string { return pg.Quote(s.def.Name) }
func storedName(c *pair) string  { return pg.Quote(c.Name) }
func exactText(c *pair) string   { return "exactText(" + storedName(c) + ")" }

func (s *copySide) query(ctx context.Context, sql, options string) ([][]*string, error) {
	return s.table.Query(ctx, sql, queryOptions+options)
}

func (s *copySide) checksum() string { return "checksum(" + list(s.pairs, storedName) + ")" }

func (s *copySide) bucket(buckets int) string {
	if s.hasWholeKey() {
		return fmt.Sprintf("abs(%s %% %d)", storedName(s.pairs[0]), buckets)
	}
	return fmt.Sprintf("checksum(%s) %% %d", list(s.key(), storedName), buckets)
}

func (s *copySide) digest() string {
	return list(s.key(), exactText) + ", exactText(" + s.checksum() + "), ''"
}

// literals writes a key's constants, and reports false if the table's columns cannot hold it.
func (s *copySide) literals(key compare.Key) ([]string, bool) {
	texts := textsOf(key)
	for i, c := range s.key() {
		value, err := valueOf(c.Type, texts[i])
		switch {
		case err != nil:
			return nil, false
		case c.Type == vector.Timestamp:
			texts[i] = fmt.Sprintf("CAST(CAST('%de-3' AS BIG_DECIMAL) AS TIMESTAMP)", value.Int)
		default:
			texts[i] = "CAST(" + pg.Literal(value.String()) + " AS " + c.Type.String() + ")"
		}
	}
	return texts, true
}

// within also bounds the first column alone, by which blocks are passed over.
func (s *copySide) within(r compare.Range) (string, error) {
	conditions := []string{"true"}
	for operator, key := range map[string]compare.Key{">": r.After, "<=": r.UpTo} {
		if key == "" {
			continue
		}
		literals, ok := s.literals(key)
		if !ok {
			return "", fmt.Errorf("the source has the key %s, which the columns of %s cannot hold", key, s.def.Name)
		}
		if s.keys > 1 {
			conditions = append(conditions, storedName(s.pairs[0])+" "+operator[:1]+"= "+literals[0])
		}
		conditions = append(conditions, "("+list(s.key(), storedName)+") "+operator+" ("+strings.Join(literals, ", ")+")")
	}
	return s.name() + " WHERE " + strings.Join(conditions, " AND "), nil
}

func (s *copySide) queryRange(ctx context.Context, columns string, r compare.Range, rest string) ([][]*string, error) {
	within, err := s.within(r)
	if err != nil {
		return nil, err
	}
	return s.query(ctx, "SELECT "+columns+" FROM "+within+" "+rest, "")
}

func (s *copySide) Cut(ctx context.Context, r compare.Range, n int) (compare.Key, error) {
	rows, err := s.queryRange(ctx, list(s.key(), exactText), r, fmt.Sprintf("ORDER BY %s LIMIT 1 OFFSET %d", list(s.key(), storedName), n-1))
	if len(rows) == 0 {
		return "", err
	}
	return keyOf(rows[0]), err
}

func (s *copySide) Sums(ctx context.Context, r compare.Range, buckets int) ([]compare.Sum, error) {
	columns := fmt.Sprintf("exactText(%s), exactText(count(*)), exactText(sumPrecision(%s))", s.bucket(buckets), s.checksum())
	rows, err := s.queryRange(ctx, columns, r, "GROUP BY "+s.bucket(buckets))
	if err != nil {
		return nil, err
	}
	return readSums(rows, buckets)
}

func (s *copySide) List(ctx context.Context, r compare.Range, buckets int, chosen []int) ([]compare.Digest, error) {
	return s.readDigests(s.queryRange(ctx, s.digest(), r, fmt.Sprintf("AND %s IN (%s)", s.bucket(buckets), list(chosen, strconv.Itoa))))
}

// lookUp gives each key column a list of its own, and tells the wanted combinations by their checksums. A list of rows
// would be tried one by one on every stored row.
func (s *copySide) lookUp(ctx context.Context, columns string, keys []compare.Key, rest, options string) ([][]*string, error) {
	lists, checksums := make([][]string, s.keys), []string(nil)
	for _, key := range keys {
		literals, ok := s.literals(key)
		for i, literal := range literals {
			lists[i] = append(lists[i], literal)
		}
		if ok {
			checksums = append(checksums, "checksum("+strings.Join(literals, ", ")+")")
		}
	}
	if len(checksums) == 0 {
		return nil, nil
	}
	var conditions []string
	for i, c := range s.key() {
		conditions = append(conditions, storedName(c)+" IN ("+strings.Join(lists[i], ", ")+")")
	}
	if s.keys > 1 {
		conditions = append(conditions, "checksum("+list(s.key(), storedName)+") IN ("+strings.Join(checksums, ", ")+")")
	}
	return s.query(ctx, "SELECT "+columns+" FROM "+s.name()+" WHERE "+strings.Join(conditions, " AND ")+rest, options)
}

func (s *copySide) Digests(ctx context.Context, keys []compare.Key) ([]compare.Digest, error) {
	return s.readDigests(s.lookUp(ctx, s.digest(), keys, "", ""))
}

func (s *copySide) Rows(ctx context.Context, keys []compare.Key) ([]compare.Row, error) {
	return s.readRows(s.lookUp(ctx, s.digest()+", "+list(s.pairs, exactText), keys, "", ""))
}

func (s *copySide) Past(ctx context.Context, wanted []compare.Digest) ([]compare.Digest, error) {
	keys := make([]compare.Key, len(wanted))
	for i, d := range wanted {
		keys[i] = d.Key
	}
	checksums := list(wanted, func(d compare.Digest) string { return strconv.FormatInt(d.Checksum, 10) })
	return s.readDigests(s.lookUp(ctx, "DISTINCT "+s.digest(), keys, " AND "+s.checksum()+" IN ("+checksums+")", "skipUpsert=true"))
}

func (s *copySide) CatchUp(ctx context.Context) (caughtUp bool, err error) {
	if caughtUp = true; s.connector != nil {
		if caughtUp, err = s.connector.catchUp(ctx); err != nil {
			return false, err
		}
	}
	return caughtUp, Await(ctx, s.table, s.def.Name)
}

// Await returns once a table has caught up with its source, which may have given it new columns.
func Await(ctx context.Context, table Table, name string) error {
	if _, err := table.Query(ctx, "SELECT exactText(count(*)) FROM "+pg.Quote(name), queryOptions+"waitForSource=true"); err != nil {
		return fmt.Errorf("waiting for %s to catch up with its source: %w", name, err)
	}
	return nil
}
