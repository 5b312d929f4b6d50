package main

import (
	"bufio"
	"io"
	"log/slog"
	"net"
	"net/http"
	"testing"
)

func TestANewConnectionTakesThePlaceOfAQuietOne(t *testing.T) {
	first, err := resolve("--listen", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	begun, release := make(chan struct{}), make(chan struct{})
	front, err := listen([]address{first}, nil, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		begun <- struct{}{}
		<-release
	}), 2, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer front.close(0)
	const request = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"
	dial := func(text string) net.Conn {
		conn, err := net.Dial("tcp", front.bound[0].String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close() })
		_, _ = io.WriteString(conn, text) // one that is closed at once shows when it is read
		return conn
	}
	wantAnswer := func(what string, conn net.Conn, want bool) {
		if line, err := bufio.NewReader(conn).ReadString('\n'); (err == nil) != want {
			t.Errorf("%s got %q, %v", what, line, err)
		}
	}
	busy := dial(request)
	<-begun
	slow, second := dial(request[:10]), dial(request)
	<-begun
	wantAnswer("the one that never finished its headers", slow, false)
	wantAnswer("one more, when all were busy", dial(request), false)
	close(release)
	wantAnswer("the first", busy, true)
	wantAnswer("the second", second, true)
}
