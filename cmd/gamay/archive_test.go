package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func newStackWithOrders(t *testing.T) *stack {
	s := newStack(t, nil)
	s.produce("orders", "", `{"id":1,"note":"a"}`, "", `{"id":2,"note":"b"}`)
	s.gamay("apply", writeFiles(t, "schema.json", ordersSchema, "table.json", s.ordersTable())).succeeds()
	s.wantQuery("SELECT count(*) FROM orders", "count(*) LONG", "[[2]]")
	return s
}

func TestBackupAndRestore(t *testing.T) {
	s, dir := newStackWithOrders(t), t.TempDir()
	file, folder := filepath.Join(dir, "shop.tar"), filepath.Join(dir, "data")
	s.gamay("backup", file).succeeds("backed up to "+file, "orders 2 ", "orders 0:2", "schemas: orders").without("secrets")
	info, err := os.Stat(file)
	if must(t, err); info.Mode() != 0o600 {
		t.Errorf("the file has mode %v", info.Mode())
	}
	s.gamay("backup", dir).fails("is a folder")
	s.gamay("backup", filepath.Join(folder, "shop.tar")).fails("cannot write into the folder", "no such file")
	s.gamay("backup", file, "--table", "order").fails(`did you mean "orders"`)

	alone := func(stdin string, args ...string) result { return runCommand(t.Context(), t, stdin, args...) }
	alone("", "restore", file, "--check").succeeds("the backup is whole", "orders 0:2")
	alone("", "restore", file, "--check", "--table", "other").fails("takes no --table")
	alone("", "restore", file, "--data-dir", folder, "--table", "").fails("expected the name of a table")
	s.gamay("backup", file+".gz").succeeds()
	if packed, _ := os.ReadFile(file + ".gz"); !bytes.HasPrefix(packed, []byte("\x1f\x8b")) {
		t.Error("the file is not what its name says")
	}
	alone("", "restore", file+".gz", "--check").succeeds("the backup is whole")
	piped := s.gamay("backup", "-", "--table", "orders").succeeds().stdout
	alone(piped[:len(piped)-1], "restore", "-", "--check").fails("cut off")
	alone(piped[:len(piped)-1], "restore", "-", "--data-dir", folder).fails("cut off")
	alone(piped, "restore", "-", "--data-dir", folder).succeeds("table orders restored: 2 rows")
	alone("", "restore", file, "--data-dir", folder).fails("these exist: orders")
	s.gamay("restore", file, "--data-dir", folder).fails("not both")

	s.gamay("restore", dir).fails("is a folder")
	s.gamay("restore", file).fails("these exist: orders")
	request, err := http.NewRequest(http.MethodDelete, s.url+"/tables/orders", nil)
	must(t, err)
	reply, err := http.DefaultClient.Do(request)
	must(t, err)
	must(t, reply.Body.Close())
	s.produce("orders", "", `{"id":3,"note":"c"}`)
	s.gamay("restore", file).succeeds("table orders restored: 2 rows").without("schemas")
	s.wantQuery("SELECT count(*) FROM orders", "count(*) LONG", "[[3]]")
}

func TestABackupSaysThatItHoldsSecrets(t *testing.T) {
	s := newStackWithOrders(t)
	secretive := strings.Replace(s.ordersTable(), "{", `{"metadata":{"customConfigs":{"password":"hunter2"}},`, 1)
	s.gamay("apply", writeFiles(t, "table.json", secretive)).succeeds()
	got := s.gamay("backup", "-").succeeds("holds the secrets in the configs of: orders", "hunter2")
	runCommand(t.Context(), t, got.stdout, "restore", "-", "--check").succeeds("holds the secrets").without("hunter2")
}

func TestOnlyAWholeBackupReplacesAFile(t *testing.T) {
	whole := newStackWithOrders(t).gamay("backup", "-").succeeds().stdout
	for text, answer := range map[string]string{
		"cut off": whole[:len(whole)-600], "fails its checksum": strings.Replace(whole, "GAMAYMAN", "GAMAYMAM", 1), "not a backup": "<html>",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(answer)) }))
		defer server.Close()
		dir := writeFiles(t, "shop.tar", "yesterday's")
		runCommand(t.Context(), t, "", "backup", filepath.Join(dir, "shop.tar"), "--server", server.URL).fails(text)
		entries, err := os.ReadDir(dir)
		must(t, err)
		if kept, _ := os.ReadFile(filepath.Join(dir, "shop.tar")); len(entries) != 1 || !bytes.Equal(kept, []byte("yesterday's")) {
			t.Errorf("the folder holds %v, and the file %q", entries, kept)
		}
	}
}

func TestPurgeCommand(t *testing.T) {
	s := newStackWithOrders(t)
	s.produce("orders", `{"id":1}`, `{"op":"d","before":{"id":1,"note":"a"},"source":{"connector":"postgresql","lsn":5}}`, "", "{")
	s.wantQuery("SELECT count(*) FROM orders", "count(*) LONG", "[[1]]")
	s.gamay("purge", "orders").succeeds("table orders purged: erased 1 dead row and 1 rejected message", "kept the primary key of 1 deleted row")
	s.gamay("purge", "orders", "--forget-deletes").succeeds("erased 0 dead rows").without("kept")
	s.gamay("purge", "order").fails(`did you mean "orders"`)
}

func TestARestoreThatWaitsForItsInputCanBeInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	stdin, sender := io.Pipe()
	defer sender.Close()
	go func() {
		_, _ = sender.Write([]byte("g")) // returns once the command is reading
		interrupt()
	}()
	root := newRootCommand()
	root.SetArgs([]string{"restore", "-", "--check"})
	root.SetIn(stdin)
	if err := root.ExecuteContext(ctx); report(io.Discard, err) != statusInterrupted {
		t.Errorf("got %v", err)
	}
}
