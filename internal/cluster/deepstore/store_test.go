package deepstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func mustOpen(t *testing.T, url string) Store {
	t.Helper()
	store, err := Open(url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	return store
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
	for _, secret := range []string{testID, testSecret, testToken} {
		if err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("%q shows a secret", err)
		}
	}
}

func TestBothKindsKeepTheContract(t *testing.T) {
	for kind, url := range map[string]func(*testing.T) string{
		"folder": func(t *testing.T) string { return "file://" + t.TempDir() + "/not/there/yet" },
		"bucket": func(t *testing.T) string { return newMock(t).start(t, "/some/prefix") },
	} {
		t.Run(kind, func(t *testing.T) {
			ctx, store := t.Context(), mustOpen(t, url(t))
			listed := func(folder string) string {
				objects, err := store.List(ctx, folder)
				check(t, err)
				slices.SortFunc(objects, func(a, b Object) int { return cmp.Compare(a.Key, b.Key) })
				return fmt.Sprint(objects)
			}
			if got := listed("a"); got != "[]" {
				t.Errorf("an empty store lists %s", got)
			}
			check(t, Check(ctx, store))
			for key, data := range map[string]string{"a/1": "one", "a/b/2": "", "a/b/c/3": "three", "ab/4": "four"} {
				check(t, store.Put(ctx, key, []byte(data)))
				if got, err := store.Get(ctx, key, int64(len(data))); err != nil || string(got) != data {
					t.Errorf("%s reads as %q, %v", key, got, err)
				}
			}
			if got, want := listed("a")+listed("probes"), "[{a/1 3} {a/b/2 0} {a/b/c/3 5}][]"; got != want {
				t.Errorf("listed %s, want %s", got, want)
			}
			_, err := store.Get(ctx, "a/1", 2)
			wantError(t, err, "read a/1: it has 3 bytes")
			for _, key := range []string{"a/b/2", "a/b/c/3", "a/b/c/3"} {
				check(t, store.Delete(ctx, key))
			}
			if _, err := store.Get(ctx, "a/b/2", 9); !errors.Is(err, ErrNotFound) {
				t.Errorf("a deleted object gives %v", err)
			}
			if got := listed("a"); got != "[{a/1 3}]" {
				t.Errorf("after deletes, listed %s", got)
			}
			for _, key := range []string{"", ".", "../x", "/x", "a//b", "a/"} {
				wantError(t, store.Put(ctx, key, nil), "not a valid key")
				_, err := store.List(ctx, key)
				wantError(t, err, "not a valid key")
			}
			cancelled, cancel := context.WithCancel(ctx)
			cancel()
			if _, err := store.List(cancelled, "a"); !errors.Is(err, context.Canceled) {
				t.Errorf("a cancelled listing gives %v", err)
			}
		})
	}
}

func TestAPutSurvivesTheRemovalOfItsEmptyFolder(t *testing.T) {
	store := mustOpen(t, "file://"+t.TempDir()+"?timeout=10m")
	var group sync.WaitGroup
	for _, key := range []string{"a/b/1", "a/b/2"} {
		group.Go(func() {
			for range 40 {
				if err := errors.Join(store.Put(t.Context(), key, nil), store.Delete(t.Context(), key)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
}

func TestAHungFolderIsGivenUp(t *testing.T) {
	dir := t.TempDir()
	pipe := filepath.Join(dir, "pipe") // opening one waits for a writer
	check(t, syscall.Mkfifo(pipe, 0o600))
	_, err := mustOpen(t, "file://"+dir+"?timeout=20ms").Get(t.Context(), "pipe", 1)
	wantError(t, err, "read pipe: no answer for 20ms")
	writer, err := os.OpenFile(pipe, os.O_RDWR, 0)
	check(t, err)
	check(t, writer.Close())
}

func TestABadURLIsNamedWithoutItsSecrets(t *testing.T) {
	setKeys(t)
	notPEM := filepath.Join(t.TempDir(), "ca")
	check(t, os.WriteFile(notPEM, []byte("text"), 0o600))
	for url, want := range map[string]string{
		"":                   "expected a URL like",
		"/var/lib/deep":      "expected a URL like",
		"gs://bucket":        "expected a URL like",
		"file://var/deep":    "three slashes",
		"file:///d?region=x": `unknown option "region"; file:// takes timeout`,
		"s3:///prefix":       "s3://BUCKET",
		"s3://host:9000/b":   "?endpoint=",
		"s3://bucket/a/../b": "not a clean path",

		"s3://" + testID + ":" + testSecret + "@bucket":              "takes no keys",
		"s3://" + testID + ":" + testSecret + "/more@bucket":         "expected a URL like",
		"s3://bucket?secret=" + testSecret:                           `unknown option "secret"`,
		"s3://bucket?credentials=" + testSecret:                      "keys, role or anonymous",
		"s3://bucket?endpoint=http://a:" + testSecret + "@127.0.0.1": "endpoint must be like",

		"s3://bucket?endpoint=127.0.0.1:9000":             "endpoint must be like",
		"s3://bucket?endpoint=http://127.0.0.1&ca-file=x": "needs an endpoint that begins with https",
		"s3://bucket?ca-file=" + notPEM:                   "holds no certificate",
		"s3://bucket?ca-file=" + notPEM + "x":             "no such file",
		"s3://bucket?path-style=yes":                      "true or false",
		"s3://bucket?timeout=0s":                          "positive duration",
		"s3://bucket?region=a&region=b":                   "region twice",
	} {
		_, err := Open(url)
		wantError(t, err, want)
	}
}
