package stack

import (
	"context"
	"database/sql"
	"path/filepath"
	"strings"
	"syscall"

	_ "github.com/go-sql-driver/mysql" // registers "mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
)

// A Database is a server with a database named shop. In both kinds a backslash in a literal is an ordinary character,
// and the time zone is UTC.
type Database struct {
	*sql.DB
	// Connector holds what a Debezium connector needs to reach it.
	Connector Settings
}

func (s *Stack) startPostgres(ctx context.Context) error {
	p, err := s.add("postgres", true)
	if err != nil {
		return err
	}
	server, err := Locate("postgres", "/usr/lib/postgresql/*/bin")
	if err != nil {
		return err
	}
	initdb := filepath.Join(filepath.Dir(server), "initdb")
	if err := p.prepare(ctx, initdb, "--pgdata=data", "--username=shop", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"); err != nil {
		return err
	}
	address := freeAddress()
	host, port, _ := strings.Cut(address, ":")
	p.args = []string{
		server, "-D", "data", "-h", host, "-p", port, "-k", "", "--wal_level=logical", "--fsync=off", "--timezone=UTC",
		"--max_replication_slots=40", "--max_wal_senders=40",
	}
	p.endWith = syscall.SIGQUIT // as abrupt as SIGKILL, but takes the backends and the shared memory along
	s.Postgres, err = open(ctx, p, "pgx", "postgres://shop@"+address+"/", "postgres", "?sslmode=disable&default_query_exec_mode=simple_protocol")
	if err != nil {
		return err
	}
	s.Postgres.Connector = Settings{
		"connector.class": "io.debezium.connector.postgresql.PostgresConnector", "plugin.name": "pgoutput",
		"database.hostname": host, "database.port": port, "database.user": "shop", "database.password": "", "database.dbname": "shop",
	}
	return nil
}

func (s *Stack) startMariaDB(ctx context.Context) error {
	p, err := s.add("mariadb", true)
	if err != nil {
		return err
	}
	server, err := Locate("mariadbd", "/usr/sbin")
	if err != nil {
		return err
	}
	common := []string{"--no-defaults", "--datadir=" + p.path("data"), "--tmpdir=" + p.dir, "--innodb-log-file-size=16M", "--skip-name-resolve"}
	install := append([]string{"mariadb-install-db"}, common...)
	if err := p.prepare(ctx, append(install, "--auth-root-authentication-method=normal", "--skip-test-db")...); err != nil {
		return err
	}
	address := freeAddress()
	host, port, _ := strings.Cut(address, ":")
	p.args = append(append([]string{server}, common...),
		"--bind-address="+host, "--port="+port, "--socket=socket", "--pid-file=pid",
		"--server-id=1", "--log-bin=binlog", "--binlog-format=ROW", "--binlog-row-image=FULL", "--max-binlog-size=4M",
		"--character-set-server=utf8mb4", "--default-time-zone=+00:00", "--innodb-flush-log-at-trx-commit=0")
	s.MariaDB, err = open(ctx, p, "mysql", "root@tcp("+address+")/", "", "?sql_mode='STRICT_ALL_TABLES,NO_BACKSLASH_ESCAPES'")
	if err != nil {
		return err
	}
	s.MariaDB.Connector = Settings{
		"connector.class":   "io.debezium.connector.mariadb.MariaDbConnector",
		"database.hostname": host, "database.port": port, "database.user": "root", "database.password": "",
	}
	return nil
}

// open starts a server, creates shop over a connection to the database named first, and connects to it.
func open(ctx context.Context, p *program, driver, server, first, options string) (*Database, error) {
	admin, err := sql.Open(driver, server+first+options)
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	p.ready = admin.PingContext
	if err := p.Start(ctx); err != nil {
		return nil, err
	}
	if _, err := admin.ExecContext(ctx, "CREATE DATABASE shop"); err != nil {
		return nil, err
	}
	db, err := sql.Open(driver, server+"shop"+options)
	return &Database{DB: db}, err
}
