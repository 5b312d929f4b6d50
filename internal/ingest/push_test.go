package ingest

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
)

func pushRig(t testing.TB, limits Limits) *rig {
	return newRig(t, must(define("id:INT", nil, nil)), limits)
}

func TestPushFormats(t *testing.T) {
	for name, c := range map[string]struct {
		body, rows string
		rejected   int64
		err        string
	}{
		"empty":              {body: " \n"},
		"empty array":        {body: "[ ]"},
		"object":             {body: `{"id":1}`, rows: "1"},
		"array":              {body: "[{\"id\":1},\n {\"id\":\"x\"}, 7, {\"id\":2}]\n", rows: "1 2", rejected: 2},
		"mark, CRLF, blanks": {body: "\xef\xbb\xbf{\"id\":1}\r\n\r\n  {\"id\":2}\r\n{\"id\":3}", rows: "1 2 3"},
		"pretty":             {body: "{\n  \"id\": 1,\n  \"a\": {\"id\": 9}\n}\n{\n  \"id\": 2\n}{\"id\":3} {\"id\":4}", rows: "1 2 3 4"},
		"bad lines":          {body: "{\"id\":1,\n{\"id\":2}\njunk\n{\"id\":\n{\"id\":3}\n{\"id\":4}}\n{\"id\":5}\n{\"id\":\"cut", rows: "2 3 5", rejected: 5},
		"bad pretty object":  {body: "{\n  \"a\": [oops,\n    {\"id\": 9}\n  ]\n}\n{\n  \"id\": 2\n}\n", rows: "2", rejected: 1},
		"too deep":           {body: `[{"id":1,"a":[[[[]]]]},{"id":2}]`, rows: "2", rejected: 1},
		"broken array":       {body: `[{"id":1},{"id":2 {"id":3}]`, rows: "1", err: "byte 18: the array is malformed: unexpected '{'; before that, 1 messages were accepted"},
		"cut array":          {body: `[{"id":1},`, rows: "1", err: "byte 10: the body ends inside its array"},
		"no comma":           {body: `[{"id":1} {"id":2}]`, rows: "1", err: "expected a comma"},
		"after the array":    {body: `[{"id":1}] x`, rows: "1", err: "followed by x"},
		"gzip":               {body: "\x1f\x8b\x08\x00\x00", err: "gzip"},
		"UTF-16":             {body: "\xff\xfe{\x00}\x00", err: "UTF-16"},
	} {
		t.Run(name, func(t *testing.T) {
			r := pushRig(t, Limits{JSONNesting: 4})
			accepted, rejected, err := r.Push(t.Context(), strings.NewReader(c.body), PushOptions{})
			if _, isBody := errors.AsType[*BodyError](err); (c.err != "") != isBody || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Errorf("got %v, want %q", err, c.err)
			}
			if want := strings.Fields(c.rows); accepted != int64(len(want)) || rejected != c.rejected || !slices.Equal(r.visibleRows(), want) {
				t.Errorf("accepted %d, rejected %d, rows %v", accepted, rejected, r.visibleRows())
			}
		})
	}
}

func TestLongPushKeepsItsOrder(t *testing.T) {
	for name, form := range map[string][3]string{"lines": {"", "\n", "\n"}, "array": {"[", ",", "]"}} {
		t.Run(name, func(t *testing.T) {
			var messages, want []string
			for id := range 60_000 {
				padding := id % 50
				if id%20_000 == 5 {
					padding = 1_500_000 + 40*id // the last two are over the limit
				}
				if messages = append(messages, fmt.Sprintf(`{"id":%d,"p":"%s"}`, id, strings.Repeat("x", padding))); padding < 2<<20 {
					want = append(want, strconv.Itoa(id))
				}
			}
			r := pushRig(t, Limits{MessageBytes: 2 << 20})
			if name == "array" {
				messages = slices.DeleteFunc(messages, func(m string) bool { return len(m) > 2<<20 })
			}
			body := iotest.HalfReader(strings.NewReader(form[0] + strings.Join(messages, form[1]) + form[2]))
			accepted, rejected, err := r.Push(t.Context(), body, PushOptions{})
			if err != nil || int(accepted) != len(want) || int(accepted+rejected) != len(messages) || !slices.Equal(r.visibleRows(), want) {
				t.Fatalf("accepted %d, rejected %d: %v", accepted, rejected, err)
			}
			for _, rejection := range r.rejections() {
				if rejection.Size != len(messages[rejection.Offset]) {
					t.Errorf("message %d has %d bytes, not %d", rejection.Offset, len(messages[rejection.Offset]), rejection.Size)
				}
			}
		})
	}
}

func TestBodyThatIsCutOff(t *testing.T) {
	r := pushRig(t, Limits{})
	accepted, rejected, err := r.Push(t.Context(), io.MultiReader(strings.NewReader("{\"id\":1}\n{\"id\":2"), iotest.ErrReader(io.ErrUnexpectedEOF)), PushOptions{})
	if accepted != 1 || rejected != 0 || !errors.Is(err, io.ErrUnexpectedEOF) || !slices.Equal(r.visibleRows(), []string{"1"}) {
		t.Errorf("accepted %d, rejected %d: %v", accepted, rejected, err)
	}
}

func TestPushesTakeTurns(t *testing.T) {
	r := pushRig(t, Limits{})
	var pushes sync.WaitGroup
	for id := range 4 {
		pushes.Go(func() {
			if _, _, err := r.Push(t.Context(), strings.NewReader(strings.Repeat(fmt.Sprintf("{\"id\":%d}\n", id), 20_000)), PushOptions{}); err != nil {
				t.Error(err)
			}
		})
	}
	pushes.Wait()
	if rows := r.visibleRows(); len(rows) != 80_000 || len(slices.Compact(rows)) != 4 {
		t.Errorf("%d rows, or they are interleaved", len(rows))
	}
}

func TestPushToAClosedTableFails(t *testing.T) {
	r := pushRig(t, Limits{})
	feed := r.Feed
	r.close()
	if accepted, _, err := feed.Push(t.Context(), strings.NewReader(strings.Repeat("{\"id\":1}\n", 200_000)), PushOptions{}); err == nil || accepted != 0 {
		t.Errorf("accepted %d: %v", accepted, err)
	}
}
