package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/gamay-db/gamay/internal/backup"
	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/server"
	"github.com/gamay-db/gamay/internal/vfs"
)

// wantOnDisk says which of some words are in any file of the data folder or a deep store. Texts this short are stored as they are;
// internal/table's tests decode the other forms.
func wantOnDisk(t *testing.T, disk vfs.FS, words, want string) {
	t.Helper()
	var all []byte
	var walk func(disk vfs.FS, path string)
	walk = func(disk vfs.FS, path string) {
		data, _ := disk.ReadFile(path)
		names, _ := disk.List(path)
		all = append(all, data...)
		for _, name := range names {
			walk(disk, path+"/"+name)
		}
	}
	if walk(disk, "data"); isClustered(t) {
		walk(vfs.OS, clusterOf(t).StoreDir)
	}
	got := slices.DeleteFunc(strings.Fields(words), func(word string) bool { return !bytes.Contains(all, []byte(word)) })
	if strings.Join(got, " ") != want {
		t.Errorf("the data folder holds %q, want %q", got, want)
	}
}

func TestAfterAPurgeADeletedRowIsInNoFile(t *testing.T) {
	shop, disk := newShop(t), vfs.NewMem()
	s := startWithTable(t, disk, shop.table(""))
	shop.write(1, "c", "deleted-text")
	shop.write(2, "c", "replaced-text")
	s.wantRows("SELECT count(*) FROM orders", "[[2]]")
	s.want("POST /tables/orders/forceCommit", "", 200, "")
	shop.write(2, "u", "live-text")
	shop.emit(1, "d", `{"id":1,"status":"deleted-text"}`, "null")
	shop.emit(9, "c", "null", `{"id":"rejected-text"}`)
	s.wantRows("SELECT * FROM orders", `[[2,"live-text"]]`)
	const words = "deleted-text replaced-text rejected-text live-text"
	wantOnDisk(t, disk, words, words)

	s.want("POST /tables/orders/purge", "", 200, `"erasedRejections":1,"deleteMarkers":1,"unfinishedKeyChanges":0}]}`)
	wantOnDisk(t, disk, words, "live-text")
	wantOnDisk(t, disk.Crash(nil), words, "live-text")
	s.want("GET /tables/orders/rejected", "", 200, `{"total":1,"messages":[]`)
	s.want("POST /ingest/orders?backfill=true", `{"id":1,"status":"back"}`, 200, "")
	s.wantRows("SELECT * FROM orders", `[[2,"live-text"]]`)
	s.wantRows("SET skipUpsertDelete=true; SELECT * FROM orders ORDER BY id", `[[1,null],[2,"live-text"]]`)
	s.want("POST /tables/orders/purge?forgetDeletes=true", "", 200, `"deleteMarkers":0`)
	s.want("POST /tables/orders/purge?forgetDeletes=yes", "", 400, "expected true or false")
	s.want("POST /tables/order/purge", "", 404, "did you mean")
}

func TestAPurgeErasesTheRowThatADeleteColumnMarks(t *testing.T) {
	disk := vfs.NewMem()
	s := start(t, disk, Limits{})
	s.want("POST /schemas", ordersWith("gone", "BOOLEAN"), 200, "")
	s.want("POST /tables", strings.Replace(ordersTable, `"FULL"`, `"FULL","deleteRecordColumn":"gone"`, 1), 200, "")
	s.want("POST /ingest/orders", `{"id":1,"status":"marked-text","gone":true}`, 200, `"accepted":1`)
	s.want("POST /tables/orders/compact", "", 200, "")
	wantOnDisk(t, disk, "marked-text", "marked-text")
	s.want("POST /tables/orders/purge", "", 200, `"deleteMarkers":1`)
	wantOnDisk(t, disk, "marked-text", "")
	s.wantRows("SET skipUpsertDelete=true; SELECT * FROM orders", "[[true,1,null]]")
}

func TestAPurgeSparesTheValuesOfAKeyChangeUntilItsOtherHalfHasCome(t *testing.T) {
	shop, disk := newShop(t), vfs.NewMem()
	s := startWithTable(t, disk, shop.table(""))
	send := func(id int, header, value string) {
		record := kgo.KeyStringRecord(fmt.Sprintf(`{"id":%d}`, id), value)
		if name, other, found := strings.Cut(header, "="); found {
			record.Headers = []kgo.RecordHeader{{Key: name, Value: []byte(other)}}
		}
		must(shop.producer.ProduceSync(t.Context(), record).First())
	}
	shop.write(1, "c", "large-text")
	const source = `"source":{"connector":"postgresql","lsn":20}`
	send(1, `__debezium.newkey={"id":2}`, `{"op":"d","before":{"id":1},`+source+`}`)
	s.wantRows("SELECT count(*) FROM orders", "[[0]]")
	s.want("POST /tables/orders/purge?forgetDeletes=true", "", 200, `"deleteMarkers":1,"unfinishedKeyChanges":1`)
	send(2, `__debezium.oldkey={"id":1}`, `{"op":"c","after":{"id":2,"status":"__debezium_unavailable_value"},`+source+`}`)
	s.wantRows("SELECT * FROM orders", `[[2,"large-text"]]`)
	shop.lsn = 20
	shop.emit(2, "d", `{"id":2}`, "null")
	s.wantRows("SELECT count(*) FROM orders", "[[0]]")
	s.want("POST /tables/orders/purge", "", 200, `"deleteMarkers":2,"unfinishedKeyChanges":0`)
	wantOnDisk(t, disk, "large-text", "")
}

func TestPurgeAndBackupTakeBothHalvesOfAHybridTable(t *testing.T) {
	disk := vfs.NewMem()
	s := start(t, disk, Limits{})
	s.want("POST /schemas", visitsSchema, 200, "")
	s.want("POST /tables", visitsOffline, 200, "")
	s.want("POST /tables", visitsRealtime, 200, "")
	s.want("POST /ingest/visits_OFFLINE", `{"page":"offline-text","day":1}`, 200, `"accepted":1`)
	s.want("POST /ingest/visits", `{"page":"realtime-text","day":2}`, 200, `"accepted":1`)
	other := start(t, vfs.NewMem(), Limits{})
	other.want("POST /restore", string(s.backup("?table=visits")), 200, `{"tables":{"visits":1,"visits_OFFLINE":1},"schemas":["visits"],"views":[]}`)
	other.wantRows("SELECT page FROM visits_OFFLINE", `[["offline-text"]]`)

	s.want("PUT /schemas/visits?force=true", strings.Replace(visitsSchema, `"page"`, `"other"`, 1), 200, "")
	wantOnDisk(t, disk, "offline-text realtime-text", "offline-text realtime-text")
	s.want("POST /tables/visits/purge", "", 200, `{"tableName":"visits_OFFLINE"`)
	wantOnDisk(t, disk, "offline-text realtime-text", "")
}

func TestAPurgeRefusesWhileAnotherFolderHoldsTheRows(t *testing.T) {
	shop, disk := newShop(t), vfs.NewMem()
	shop.write(1, "c", "NEW")
	defer shop.holdFetches()()
	s := startWithTable(t, disk, shop.table(""))
	s.want("POST /tables/orders/rebuild", "", 200, "")
	s.want("POST /tables/orders/purge", "", 409, "is being rebuilt")
	s.want("DELETE /tables/orders/rebuild", "", 200, "")
	s.want("POST /tables/orders/purge", "", 200, "")
	wantFolders(t, disk, 1)
	must(0, disk.MkdirAll("data/tables/orders-abcdefghijkl"))
	s.want("POST /tables/orders/purge", "", 409, "data/tables/orders-abcdefghijkl may hold old rows")
}

func (s *site) beginBackup(query string) *http.Response {
	s.Helper()
	reply := must(s.http.Client().Post(s.http.URL+"/backup"+query, "", nil))
	if reply.StatusCode != http.StatusOK || reply.Header.Get("Content-Type") != "application/x-tar" {
		s.Fatalf("got %s: %s", reply.Status, must(io.ReadAll(reply.Body)))
	}
	return reply
}

func (s *site) backup(query string) []byte {
	s.Helper()
	reply := s.beginBackup(query)
	defer reply.Body.Close()
	return must(io.ReadAll(reply.Body))
}

// A ledgerEntry is one event of a stream that adds to an amount, or with 0 deletes its key.
type ledgerEntry struct {
	partition  int32
	offset     int64
	id, amount int
}

// sumsOf returns the rows that the entries before some offsets give, or with nil all.
func sumsOf(entries []ledgerEntry, ends []backup.Position) string {
	sums := map[int]int{}
	for _, e := range entries {
		if ends != nil && !slices.ContainsFunc(ends, func(p backup.Position) bool { return p.Partition == e.partition && e.offset < p.Offset }) {
			continue
		}
		if sums[e.id] += e.amount; e.amount == 0 {
			delete(sums, e.id)
		}
	}
	rows := [][2]int{}
	for _, id := range slices.Sorted(maps.Keys(sums)) {
		rows = append(rows, [2]int{id, sums[id]})
	}
	return string(must(json.Marshal(rows)))
}

// startPaused serves a data folder whose orders read nothing more.
func startPaused(t *testing.T, disk vfs.FS) *site {
	must(0, must(catalog.OpenFile(disk, "data/catalog.json")).Update(func(state *catalog.State) {
		entry := state.Tables["orders"]
		entry.Pause = &catalog.Pause{}
		state.Tables["orders"] = entry
	}))
	return start(t, disk, Limits{})
}

func TestABackupUnderLoadRestoresToAnExactTableThatResumes(t *testing.T) {
	const amounts = "SELECT id, amount FROM orders ORDER BY id"
	shop, s := newShop(t), start(t, vfs.NewMem(), Limits{})
	s.want("POST /schemas", ordersWith("amount", "LONG"), 200, "")
	s.want("POST /tables", strings.Replace(shop.table(`,"realtime.segment.flush.threshold.rows":"150"`),
		`"mode":"FULL"`, `"mode":"PARTIAL","partialUpsertStrategies":{"amount":"INCREMENT"}`, 1), 200, "")
	s.want("POST /query/sql", `{"sql":"CREATE VIEW total AS SELECT count(*) AS n FROM orders"}`, 200, "created")

	var entries []ledgerEntry
	var stop atomic.Bool
	var load sync.WaitGroup
	load.Go(func() {
		for r := rand.New(rand.NewPCG(1, 2)); !stop.Load(); {
			var records []*kgo.Record
			for range 20 {
				e := ledgerEntry{id: r.IntN(300), amount: r.IntN(8)}
				change := fmt.Sprintf(`"op":"u","after":{"id":%d,"amount":%d}`, e.id, e.amount)
				if e.amount == 0 {
					change = fmt.Sprintf(`"op":"d","before":{"id":%d}`, e.id)
				}
				entries = append(entries, e)
				records = append(records, kgo.KeyStringRecord(fmt.Sprintf(`{"id":%d}`, e.id),
					fmt.Sprintf(`{%s,"source":{"connector":"postgresql","lsn":%d}}`, change, len(entries))))
			}
			must(0, shop.producer.ProduceSync(t.Context(), records...).FirstErr())
			for i, record := range records {
				e := &entries[len(entries)-len(records)+i]
				e.partition, e.offset = record.Partition, record.Offset
			}
		}
	})
	load.Go(func() {
		for !stop.Load() {
			s.want("POST /tables/orders/compact", "", 200, "")
			s.want("POST /tables/orders/purge", "", 200, "")
		}
	})
	var archives [][]byte
	for range 4 {
		for from, status := int64(-1), (struct{ Storage storageReply }{}); from < 0 || status.Storage.Merges < from+2; {
			if must(0, json.Unmarshal([]byte(s.send("GET /tables/orders/status", "").body), &status)); from < 0 {
				from = status.Storage.Merges
			}
		}
		archives = append(archives, s.backup(""))
	}
	s.wantRows("SELECT 1 FROM orders LIMIT 1", "[[1]]")
	stop.Store(true)
	load.Wait()
	s.wantRows(amounts, sumsOf(entries, nil))

	for i, archive := range archives {
		header, _, err := backup.Check(bytes.NewReader(archive))
		then := sumsOf(entries, must(header, err).Tables["orders"].Positions)
		if i == 0 && (then == "[]" || then == sumsOf(entries, nil)) {
			t.Fatalf("the first backup was not taken in the middle of the stream: %s", then)
		}
		disk := vfs.NewMem()
		must(server.RestoreFolder(t.Context(), disk, "data", bytes.NewReader(archive), nil))
		startPaused(t, disk.Crash(nil)).want("POST /query/sql", `{"sql":"`+amounts+`"}`, 200, `"rows":`+then+"}")
		if i%2 == 1 {
			disk = vfs.NewMem()
		}
		restored := start(t, disk, Limits{})
		if i%2 == 1 {
			restored.want("POST /restore", string(archive), 200, `"views":["total"]`)
		}
		restored.wantRows(amounts, sumsOf(entries, nil))
		restored.wantRows("SELECT n = (SELECT count(*) FROM orders) FROM total", "[[true]]")
		restored.want("POST /restore", string(archive), 409, "these exist: orders")
		restored.stop()
	}
}

// narrowConnections gives a site's sockets small buffers, so that a client which does not read soon stops its answer.
func (s *site) narrowConnections() {
	const bufferBytes = 32 << 10
	narrow := httptest.NewUnstartedServer(s.http.Config.Handler)
	narrow.Config.ConnState = func(conn net.Conn, _ http.ConnState) { _ = conn.(*net.TCPConn).SetWriteBuffer(bufferBytes) }
	narrow.Start()
	narrow.Client().Transport.(*http.Transport).DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return conn, conn.(*net.TCPConn).SetReadBuffer(2 * bufferBytes)
	}
	s.http.Close()
	s.http = narrow
}

func TestABackupHoldsUpNothingButAPurgeAndLetsGoWhenItsClientLeaves(t *testing.T) {
	disk := vfs.NewMem()
	s := startWithTable(t, disk, ordersTable)
	s.narrowConnections()
	noise, random := make([]byte, 32<<10), rand.NewChaCha8([32]byte{})
	for id := range 12 { // more than a connection's buffers take
		must(random.Read(noise))
		s.want("POST /ingest/orders", fmt.Sprintf(`{"id":%d,"status":"%x"}`, id, noise), 200, `"accepted":1`)
		s.want("POST /tables/orders/forceCommit", "", 200, "")
	}
	slow, leaving := s.beginBackup(""), s.beginBackup("")
	defer slow.Body.Close()
	for id := range 12 {
		s.want("POST /ingest/orders", fmt.Sprintf(`{"id":%d,"status":"new"}`, id), 200, "")
	}
	s.want("POST /tables/orders/compact", "", 200, `"deadRows":0`)
	if handles := disk.OpenHandles(); handles < 13 {
		t.Fatalf("with %d handles, no backup is under way", handles)
	}
	other := start(t, vfs.NewMem(), Limits{})
	other.want("POST /restore", string(must(io.ReadAll(slow.Body))), 200, "")
	other.wantRows("SELECT count(*), min(length(status)) FROM orders", "[[12,65536]]")

	must(0, leaving.Body.Close())
	s.want("POST /tables/orders/purge", "", 200, "")
	if handles := disk.OpenHandles(); handles != 4 {
		t.Errorf("got %d handles, want the lock, the log, its count and one segment", handles)
	}
}

func TestABackupThatMeetsDamageBreaksOffAndSaysWhy(t *testing.T) {
	disk := vfs.NewMem()
	s := startWithTable(t, disk, ordersTable)
	s.want("POST /ingest/orders", `{"id":1,"status":"sound"}`, 200, "")
	s.want("POST /tables/orders/forceCommit", "", 200, "")
	s.want("POST /backup?table=order", "", 404, "did you mean")
	s.want("POST /restore", "{}", 400, "not a backup")
	s.stop()
	folder := "data/tables/" + must(disk.List("data/tables"))[0]
	path := folder + "/0000000000000000.segment"
	must(0, vfs.WriteAtomic(disk, path, bytes.Replace(must(disk.ReadFile(path)), []byte("sound"), []byte("Sound"), 1)))

	s = start(t, disk, Limits{})
	reply := s.beginBackup("")
	defer reply.Body.Close()
	archive, err := io.ReadAll(reply.Body)
	if err == nil {
		t.Error("the answer ended as a whole one does")
	}
	s.want("DELETE /tables/orders", "", 200, "")
	s.want("POST /restore", string(archive), 400, "the server could not finish the backup: table orders: file "+path)
	wantFolders(t, disk, 0)
}
