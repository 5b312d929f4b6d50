package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"time"

	sizes "github.com/docker/go-units"
	"github.com/spf13/cobra"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/machine"
	"github.com/gamay-db/gamay/internal/metrics"
	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/internal/service"
	"github.com/gamay-db/gamay/internal/vfs"
	"github.com/gamay-db/gamay/internal/web"
)

type serveOptions struct {
	dataDir, listen, brokerListen string
	kafkaRewrite                  addressMap
	advertise                     hostPort
	pinotDefaults                 bool
	logLevel                      slog.Level
	logFormat                     string
	pprof                         bool
	slowQuery, shutdownDelay      optionalPeriod
	shutdownTimeout               period
	securityOptions
	member memberOptions

	messageSize, pushSize, configSize, sqlSize size
	queryMemory, viewMemory                    size
	jsonNesting, sqlNesting, resultRows        count
	running, queued, connections               count
	queryTimeout                               period

	// setUp fills the server once it is open, through a handler that needs no credential. It may be nil.
	setUp func(ctx context.Context, asAdmin http.Handler, hasCredentials bool) error
}

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a server on a data folder",
		Long: `Run a server: the admin API, queries and the console, on each of two addresses, so that
clients set up for Pinot's controller and for its broker both find it.

It listens on loopback, where anyone may do anything. To listen wider, give it credentials.

With --roles it is one member of a cluster, which also needs --etcd and --deep-store.

Every flag can also be set by a variable: GAMAY_DATA_DIR for --data-dir.`,
		Example: `  gamay serve --data-dir data
  gamay serve --roles controller,broker --etcd http://127.0.0.1:2379 --deep-store s3://bucket/gamay
  gamay serve --roles server --etcd http://127.0.0.1:2379 --deep-store s3://bucket/gamay`,
		Args: cobra.NoArgs,
	}
	options := addServeFlags(cmd)
	options.member.addFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// Pinot's port for queries is left to a broker on the same machine.
		if second := cmd.Flags().Lookup("broker-listen"); !options.member.takesQueries() && !second.Changed && options.brokerListen == second.DefValue {
			options.brokerListen = "none"
		}
		return serve(cmd.Context(), options, nil)
	}
	return cmd
}

func addServeFlags(cmd *cobra.Command) *serveOptions {
	o := &serveOptions{
		messageSize: 64 * sizes.MiB, pushSize: sizes.GiB, configSize: 4 * sizes.MiB, sqlSize: 4 * sizes.MiB,
		jsonNesting: nesting(512), sqlNesting: nesting(512), resultRows: rowCount(1_000_000), queryTimeout: period(10 * time.Second),
		running: rowCount(0), queued: rowCount(1000), connections: rowCount(0),
		slowQuery: optionalPeriod(time.Second), shutdownTimeout: period(5 * time.Second),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.dataDir, "data-dir", "gamay-data", "the `folder` that holds the tables; made if need be")
	flags.StringVar(&o.listen, "listen", "127.0.0.1:9000", "the `address` of the API and the console")
	flags.StringVar(&o.brokerListen, "broker-listen", "127.0.0.1:8099", "a second `address` with the same routes, or none")
	o.addFlags(flags)
	flags.Var(&o.advertise, "advertise", "the `host`, or host:port, that the discovery routes give to clients (default the one that each request names)")
	flags.BoolVar(&o.pinotDefaults, "pinot-defaults", false, "as in Pinot, cut a query without LIMIT at 10 rows, and read nulls as their columns' defaults")
	flags.Var(&o.kafkaRewrite, "kafka-rewrite", "connect to another Kafka address than a config or a broker names, as in kafka:9092=localhost:29092")
	flags.Var(&o.queryTimeout, "query-timeout", "the time a query may take, unless it or its table says otherwise")
	flags.Var(&o.queryMemory, "query-memory", "the memory of all running queries (default 40% of what the process may use)")
	flags.Var(&o.running, "max-running-queries", "the most queries that run at once (default twice the cores, and at least 4)")
	flags.Var(&o.queued, "max-queued-queries", "the most queries that wait for a turn")
	flags.Var(&o.viewMemory, "view-memory", "the memory of all materialized views (default 25% of what the process may use)")
	flags.Var(&o.resultRows, "max-result-rows", "the most rows in an answer")
	flags.Var(&o.sqlSize, "max-sql-size", "the longest SQL text")
	flags.Var(&o.sqlNesting, "max-sql-nesting", "the deepest nesting of SQL")
	flags.Var(&o.messageSize, "max-message-size", "the largest message, from Kafka or in a push")
	flags.Var(&o.jsonNesting, "max-json-nesting", "the deepest nesting of a message")
	flags.Var(&o.pushSize, "max-push-size", "the largest body of a push")
	flags.Var(&o.configSize, "max-config-size", "the largest schema or table config")
	flags.Var(&o.connections, "max-connections", "the most connections of clients (default one for each 512 KiB that the process may use, from 256 to 16384)")
	flags.TextVar(&o.logLevel, "log-level", slog.LevelInfo, "the least `level` that is logged: debug, info, warn or error")
	flags.StringVar(&o.logFormat, "log-format", "text", "the `format` of the log on standard error: text or json")
	flags.Var(&o.slowQuery, "slow-query", "log the queries that take this long, or with 0 none")
	flags.BoolVar(&o.pprof, "pprof", false, "serve profiles to admins under /debug/pprof")
	flags.Var(&o.shutdownDelay, "shutdown-delay", "how long to go on serving after a signal while not ready, for a load balancer to notice")
	flags.Var(&o.shutdownTimeout, "shutdown-timeout", "how long running requests then get to finish")
	return o
}

// An optionalPeriod is a period that may be zero.
type optionalPeriod time.Duration

func (p *optionalPeriod) Type() string { return "duration" }

func (p *optionalPeriod) String() string {
	if *p == 0 {
		return ""
	}
	return (*period)(p).String()
}

func (p *optionalPeriod) Set(text string) error {
	if duration, err := time.ParseDuration(text); err == nil && duration == 0 {
		*p = 0
		return nil
	}
	return (*period)(p).Set(text)
}

func (o *serveOptions) logger() (*slog.Logger, error) {
	switch options := (&slog.HandlerOptions{Level: o.logLevel}); o.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		options.ReplaceAttr = inMilliseconds
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	}
	return nil, fmt.Errorf("--log-format: expected text or json, found %q", o.logFormat)
}

// inMilliseconds names the unit of a duration, which JSON would give as bare nanoseconds.
func inMilliseconds(_ []string, attr slog.Attr) slog.Attr {
	if attr.Value.Kind() != slog.KindDuration {
		return attr
	}
	return slog.Float64(attr.Key+"Ms", float64(attr.Value.Duration())/float64(time.Millisecond))
}

// serve runs a server until ctx ends. If ready is not nil, it runs once every route answers.
func serve(ctx context.Context, o *serveOptions, ready func(ctx context.Context, url string) error) (err error) {
	log, err := o.logger()
	if err != nil {
		return err
	}
	if o.dataDir == "" {
		return errors.New("--data-dir must not be empty")
	}
	if err := o.member.check(); err != nil {
		return err
	}
	addresses, err := o.addresses()
	if err != nil {
		return err
	}
	secure, err := o.load()
	if err != nil {
		return err
	}
	hosts, err := secure.admit(o, addresses, log)
	if err != nil {
		return err
	}
	machine.PaceCollector()
	figures := metrics.New(version())
	figures.WatchDisk(o.dataDir)
	var member *membership
	if len(o.member.roles) > 0 {
		if member, err = o.prepareMember(log); err != nil {
			return err
		}
		defer member.close()
		secure.peerCertificate = member.certificate
	}
	defer secure.follow(figures, log)()
	handler := web.Prepare(web.Options{Credentials: secure.credentials, Hosts: hosts, Metrics: figures, Profiling: o.pprof}, log)
	// The ports come first: one that is taken should not be found out after a long recovery, and probes need them.
	front, err := listen(addresses, secure.certificate, handler, o.connections.value, log)
	if err != nil {
		return err
	}
	var tables *backend
	if member != nil {
		tables, err = member.join(ctx, o, front, handler)
	} else {
		tables, err = o.runAlone(front, handler, log)
	}
	if err != nil {
		if front.close(0); member != nil && ctx.Err() != nil {
			log.Info("stopped before it had joined")
			return nil
		}
		return err
	}
	defer func() { err = errors.Join(err, o.stop(front, handler, tables, log)) }()
	if ctx.Err() != nil {
		return nil
	}
	log.Info("ready", "url", front.urls[0], "brokerUrl", front.urls[len(front.urls)-1], "dataDir", o.dataDir,
		"tables", len(tables.TableNames()), "version", version())
	if o.setUp != nil {
		err = o.setUp(ctx, handler.AsAdmin(), secure.credentials != nil)
	}
	if err == nil && ready != nil {
		err = ready(ctx, front.urls[0])
	}
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-front.failed:
		return err
	case err := <-tables.failed:
		return err
	}
}

// A backend is what keeps the tables behind a handler.
type backend struct {
	service.Service
	failed <-chan error          // may be nil
	leave  func(context.Context) // the start of a stop, after which it still answers
	close  func(context.Context) error
}

// runAlone opens the tables of the data folder, and the handler.
func (o *serveOptions) runAlone(front *frontDoor, handler *web.Handler, log *slog.Logger) (*backend, error) {
	tables, err := server.OpenWithin(vfs.OS, o.dataDir, o.ingestOptions(), int64(o.viewMemory), log)
	if err != nil {
		return nil, err
	}
	o.openHandler(handler, front, tables, broker.New(tables, tables, o.querySettings(), log))
	return &backend{Service: tables, leave: func(context.Context) {}, close: func(context.Context) error { return tables.Close() }}, nil
}

func (o *serveOptions) ingestOptions() ingest.Options {
	return ingest.Options{Limits: ingest.Limits{MessageBytes: int(o.messageSize), JSONNesting: o.jsonNesting.value}, Rewrite: o.kafkaRewrite}
}

func (o *serveOptions) querySettings() broker.Settings {
	return broker.Settings{
		Timeout: time.Duration(o.queryTimeout), ResultRows: o.resultRows.value, Memory: int64(o.queryMemory),
		Running: o.running.value, Queued: o.queued.value,
		SQLText: int(o.sqlSize), SQLNesting: o.sqlNesting.value, SlowQuery: time.Duration(o.slowQuery), PinotDefaults: o.pinotDefaults,
	}
}

func (o *serveOptions) openHandler(handler *web.Handler, front *frontDoor, tables service.Service, queries *broker.Broker) {
	bodies := web.Limits{PushBody: int64(o.pushSize), ConfigBody: int64(o.configSize), SQLText: int64(o.sqlSize)}
	handler.Open(tables, queries, bodies, web.Identity{Version: version(), Host: o.advertise.host, Port: o.advertise.port, Broker: front.broker})
}

// stop drains the requests before it closes the tables, so that a push under way is acknowledged and not just kept.
func (o *serveOptions) stop(front *frontDoor, handler *web.Handler, tables *backend, log *slog.Logger) error {
	began := time.Now()
	handler.Drain()
	front.server.SetKeepAlivesEnabled(false)
	log.Info("stopping")
	leaving, cancel := context.WithTimeout(context.Background(), time.Duration(o.shutdownTimeout))
	defer cancel()
	tables.leave(leaving)
	time.Sleep(time.Duration(o.shutdownDelay))
	if front.close(time.Duration(o.shutdownTimeout)) {
		log.Warn("cut the requests that outlasted --shutdown-timeout")
	}
	log.Info("closing the tables")
	closing, cancel := context.WithTimeout(context.Background(), time.Duration(o.shutdownTimeout))
	defer cancel()
	if err := tables.close(closing); err != nil {
		return err
	}
	log.Info("stopped", "took", time.Since(began).Round(time.Millisecond))
	return nil
}
