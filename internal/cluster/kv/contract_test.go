package kv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// A subject is an empty store, and the means to compact it.
type subject struct {
	Store
	compact func()
}

var contract = map[string]func(context.Context, *testing.T, subject){
	"conditions": checkConditions, "list": checkList, "watch": checkWatch, "compaction": checkCompaction,
	"leases": checkLeases, "limits": checkLimits,
}

func TestContract(t *testing.T) {
	subjects := map[string]func(*testing.T) subject{"memory": func(*testing.T) subject {
		server := NewMemory()
		return subject{server.Client(), server.Compact}
	}}
	if *etcdProgram != "" {
		subjects["etcd"] = startEtcd(t, "http").subject
	}
	for kind, open := range subjects {
		for name, check := range contract {
			t.Run(kind+"/"+name, func(t *testing.T) { check(patient(t), t, open(t)) })
		}
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func put(key, value string) Op { return Op{Key: key, Value: []byte(value)} }

func write(ctx context.Context, t *testing.T, s Store, ops ...Op) int64 {
	t.Helper()
	held, revision, err := s.Commit(ctx, Txn{Then: ops})
	if !held || err != nil {
		t.Fatalf("commit: held %v, %v", held, err)
	}
	return revision
}

func describe(entries []Entry) string {
	var words []string
	for _, e := range entries {
		if e.Exists() {
			words = append(words, e.Key+"="+string(e.Value))
		} else {
			words = append(words, "-"+e.Key)
		}
	}
	return strings.Join(words, " ")
}

func wantKeys(ctx context.Context, t *testing.T, s Store, want string) {
	t.Helper()
	if entries, _, err := s.List(ctx); err != nil || describe(entries) != want {
		t.Fatalf("the store has %q, %v; want %q", describe(entries), err, want)
	}
}

// watchFor returns the first changes after a revision.
func watchFor(ctx context.Context, s Store, after int64) (seen []Entry, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err = s.Watch(ctx, after, func(changes []Entry) {
		seen = append(seen, changes...)
		cancel()
	})
	if len(seen) > 0 {
		err = nil
	}
	return seen, err
}

func checkConditions(ctx context.Context, t *testing.T, s subject) {
	first := write(ctx, t, s, put("a", "1"))
	second := write(ctx, t, s, put("a", "2"))
	if e, revision, err := s.Get(ctx, "a"); err != nil || e.Created != first || e.Modified != second || revision != second || second <= first {
		t.Fatalf("got %+v at %d, %v, after writes at %d and %d", e, revision, err, first, second)
	}
	if e, _, err := s.Get(ctx, "b"); err != nil || e.Exists() {
		t.Fatalf("a key that was never written is %+v, %v", e, err)
	}
	for _, c := range []struct {
		conditions []Condition
		keys       string
	}{
		{[]Condition{{"a", first}}, "a=2"},
		{[]Condition{{"a", 0}}, "a=2"},
		{[]Condition{{"a", second}, {"b", second}}, "a=2"},
		{[]Condition{{"a", second}, {"b", 0}}, "b=3"},
	} {
		held, _, err := s.Commit(ctx, Txn{If: c.conditions, Then: []Op{{Kind: Delete, Key: "a"}, put("b", "3")}})
		if err != nil || held != (c.keys == "b=3") {
			t.Fatalf("%v: held %v, %v", c.conditions, held, err)
		}
		wantKeys(ctx, t, s, c.keys)
	}
	if _, _, err := s.Commit(ctx, Txn{Then: []Op{{Kind: DeletePrefix, Key: "c/"}, put("c/1", "")}}); err == nil || errors.Is(err, ErrUnavailable) {
		t.Fatalf("two writes of one key: %v", err)
	}
}

func checkList(ctx context.Context, t *testing.T, s subject) {
	var ops []Op
	for i := range 2*listPage + 1 {
		ops = append(ops, put(fmt.Sprintf("many/%05d", i), "x"))
	}
	for batch := range slices.Chunk(ops, MaxOps) {
		write(ctx, t, s, batch...)
	}
	last := write(ctx, t, s, put("manyfold", "y"))
	entries, revision, err := s.List(ctx)
	if err != nil || revision != last || len(entries) != len(ops)+1 {
		t.Fatalf("listed %d keys at %d, %v", len(entries), revision, err)
	}
	for i, op := range ops {
		if entries[i].Key != op.Key {
			t.Fatalf("key %d is %q", i, entries[i].Key)
		}
	}
	write(ctx, t, s, Op{Kind: DeletePrefix, Key: "many/"})
	wantKeys(ctx, t, s, "manyfold=y")
}

func checkWatch(ctx context.Context, t *testing.T, s subject) {
	start := write(ctx, t, s, put("old", "0"))
	both := write(ctx, t, s, put("a", "1"), put("b", "2"))
	var batches []string
	var removed int64
	watching, stop := context.WithCancel(ctx)
	err := s.Watch(watching, start, func(changes []Entry) {
		if batches = append(batches, describe(changes)); changes[0].Modified == both {
			removed = write(ctx, t, s, Op{Kind: Delete, Key: "a"})
		} else if changes[0].Modified == removed {
			stop()
		}
	})
	stop()
	if want := []string{"a=1 b=2", "-a"}; !slices.Equal(batches, want) || !errors.Is(err, context.Canceled) {
		t.Fatalf("saw %q and %v, want %q", batches, err, want)
	}
}

func checkCompaction(ctx context.Context, t *testing.T, s subject) {
	before := write(ctx, t, s, put("a", "1"))
	at := write(ctx, t, s, Op{Kind: Delete, Key: "a"})
	s.compact()
	write(ctx, t, s, put("b", "2"))
	if seen, err := watchFor(ctx, s, before); !errors.Is(err, ErrCompacted) {
		t.Fatalf("a watch from before a compaction saw %q, %v", describe(seen), err)
	}
	if seen, err := watchFor(ctx, s, at); err != nil || describe(seen) != "b=2" {
		t.Fatalf("a watch from a compaction saw %q, %v", describe(seen), err)
	}
}

func checkLeases(ctx context.Context, t *testing.T, s subject) {
	lease, err := s.Grant(ctx, time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	write(ctx, t, s, Op{Key: "a", Lease: lease}, Op{Key: "b", Lease: lease})
	last := write(ctx, t, s, put("b", "kept"))
	if e, _, err := s.Get(ctx, "a"); err != nil || e.Lease != lease {
		t.Fatalf("got %+v, %v", e, err)
	}
	if err := errors.Join(s.Renew(ctx, lease), s.Revoke(ctx, lease), s.Revoke(ctx, lease)); err != nil {
		t.Fatal(err)
	}
	if seen, err := watchFor(ctx, s, last); err != nil || describe(seen) != "-a" {
		t.Fatalf("the end of a lease showed as %q, %v", describe(seen), err)
	}
	_, _, err = s.Commit(ctx, Txn{Then: []Op{put("c", ""), {Key: "a", Lease: lease}}})
	if renewal := s.Renew(ctx, lease); !errors.Is(err, ErrNoLease) || !errors.Is(renewal, ErrNoLease) {
		t.Fatalf("under an ended lease, a write gave %v and a renewal %v", err, renewal)
	}
	wantKeys(ctx, t, s, "b=kept")
}

func checkLimits(ctx context.Context, t *testing.T, s subject) {
	var ops []Op
	for i := range MaxOps {
		ops = append(ops, put(fmt.Sprintf("%03d", i), strings.Repeat("x", MaxBytes/MaxOps-3)))
	}
	write(ctx, t, s, ops...)
	for _, tooLarge := range [][]Op{slices.Repeat([]Op{{Kind: Delete, Key: "a"}}, MaxOps+1), {put("a", strings.Repeat("x", MaxBytes))}} {
		if _, _, err := s.Commit(ctx, Txn{Then: tooLarge}); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%d writes: %v", len(tooLarge), err)
		}
	}
}
