package pg

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	connectTimeout = 10 * time.Second
	closeTimeout   = time.Second
)

// sessionSettings fix the text of values, and lift the limits that would end a snapshot. With row_security off, a
// policy that would hide rows is an error. lc_monetary is left alone, since it says what stored money means.
var sessionSettings = map[string]string{
	"client_encoding": "UTF8", "DateStyle": "ISO", "IntervalStyle": "iso_8601", "TimeZone": "UTC", "bytea_output": "hex",
	"extra_float_digits": "3", "standard_conforming_strings": "on", "search_path": "pg_catalog", "row_security": "off",
	"statement_timeout": "0", "lock_timeout": "0", "idle_in_transaction_session_timeout": "0", "jit": "off",
	"default_transaction_read_only": "off", "default_transaction_isolation": "read committed", "synchronous_commit": "local",
}

// liftLaterLimits is for the limits that some releases lack, and would refuse a connection for.
const liftLaterLimits = `SELECT set_config(name, '0', false) FROM unnest(ARRAY['idle_session_timeout', 'transaction_timeout']) name
	WHERE current_setting(name, true) <> '0'`

// urlKeys leaves out those that name a file of passwords or services.
var urlKeys = []string{
	"host", "port", "dbname", "user", "password", "connect_timeout", "application_name", "options", "target_session_attrs",
	"sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword", "sslsni", "sslnegotiation", "channel_binding",
}

// An Address is a database and how to log in to it.
type Address struct {
	URL      string
	Password string // takes the place of the URL's
}

// ParseAddress moves a URL's password out of it. No error repeats the URL.
func ParseAddress(text string) (Address, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" {
		return Address{}, errors.New("expected a URL such as postgres://USER@HOST:5432/DATABASE, with %-escapes for special characters")
	}
	query := u.Query()
	if u.User.Username() == "" && !query.Has("user") || u.Host == "" && !query.Has("host") {
		return Address{}, errors.New("the URL must name a user and a host, as in postgres://USER@HOST:5432/DATABASE")
	}
	password, inUser := u.User.Password()
	if inUser {
		u.User = url.User(u.User.Username())
	}
	if query.Has("password") {
		password = query.Get("password")
		query.Del("password")
		u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	}
	return Address{URL: u.String(), Password: password}, nil
}

func (a Address) config() (*pgconn.Config, error) {
	bare, err := ParseAddress(a.URL)
	if err != nil {
		return nil, err
	}
	config, err := pgconn.ParseConfigWithOptions(bare.URL, pgconn.ParseConfigOptions{ConnStringAllowedKeys: urlKeys})
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), bare.URL, "the URL"))
	}
	// Never PGPASSWORD or ~/.pgpass, which a config could otherwise send to any host.
	if config.Password = a.Password; a.Password == "" {
		config.Password = bare.Password
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "gamay"
	}
	delete(config.RuntimeParams, "timezone") // PGTZ, under another spelling than ours
	maps.Copy(config.RuntimeParams, sessionSettings)
	return config, nil
}

// A Conn is a connection with Gamay's settings. It serves one goroutine, and is closed by a context that ends during a call.
type Conn struct{ *pgconn.PgConn }

// Connect opens a connection for queries.
func (a Address) Connect(ctx context.Context) (*Conn, error) { return a.connect(ctx, nil) }

// ConnectForReplication opens a connection for slots, on which only Run and pglogrepl work. A sender that is busy
// with other tables' changes speaks only after half of its timeout, so that must not be the database's choice.
func (a Address) ConnectForReplication(ctx context.Context) (*Conn, error) {
	return a.connect(ctx, map[string]string{"replication": "database", "wal_sender_timeout": "1min"})
}

func (a Address) connect(ctx context.Context, settings map[string]string) (*Conn, error) {
	config, err := a.config()
	if err != nil {
		return nil, err
	}
	maps.Copy(config.RuntimeParams, settings)
	conn, err := pgconn.ConnectConfig(ctx, config)
	if refusal, refused := errors.AsType[*pgconn.PgError](err); refused {
		return nil, fmt.Errorf("PostgreSQL refuses the connection: %w", refusal)
	} else if err != nil {
		lines := strings.Split(err.Error(), "\n") // one for each attempt, with and without TLS
		return nil, fmt.Errorf("cannot reach PostgreSQL: %s", strings.TrimSpace(lines[len(lines)-1]))
	}
	c := &Conn{conn}
	if err := c.Run(ctx, liftLaterLimits); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends the connection, with its transaction and its temporary slots. A nil one is closed already.
func (c *Conn) Close() {
	if c != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
		defer cancel()
		_ = c.PgConn.Close(ctx) // the socket closes in any case
	}
}

// Run executes statements and drops their results.
func (c *Conn) Run(ctx context.Context, sql string) error { return c.Exec(ctx, sql).Close() }

// Each streams the rows of a query as text, with nil for a null. A row is lent for the call. If take fails, the
// connection is closed.
func (c *Conn) Each(ctx context.Context, sql string, args []string, take func(row [][]byte) error) error {
	values := make([][]byte, len(args))
	for i, arg := range args {
		values[i] = []byte(arg)
	}
	rows := c.ExecParams(ctx, sql, values, nil, nil, nil)
	for rows.NextRow() {
		if err := take(rows.Values()); err != nil {
			_ = c.Conn().Close() // or the rest would have to be read
			_, _ = rows.Close()
			return err
		}
	}
	_, err := rows.Close()
	return err
}

// Select returns a query's rows, each decoded from a JSON object of its columns.
func Select[Row any](ctx context.Context, c *Conn, sql string, args ...string) (rows []Row, err error) {
	err = c.Each(ctx, "SELECT to_json(q) FROM ("+sql+") q", args, func(values [][]byte) error {
		rows = append(rows, *new(Row))
		return json.Unmarshal(values[0], &rows[len(rows)-1])
	})
	return rows, err
}

// Quote writes a name as an identifier.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal writes a text as a constant.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// HasCode reports whether PostgreSQL has refused something with this SQLSTATE.
func HasCode(err error, code string) bool {
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	return refused && refusal.Code == code
}
