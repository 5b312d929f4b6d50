package main

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
)

// guard answers a rebuild's routes for an admin, and refuses everyone else.
func guard(w http.ResponseWriter, r *http.Request) {
	switch user, password, _ := r.BasicAuth(); {
	case user == "admin" && password == "hunter2" || r.Header.Get("Authorization") == "Bearer sesame":
		fmt.Fprint(w, `{"state": "DONE"}`)
	case user == "guest":
		http.Error(w, `{"code": 403, "error": "This needs the role admin"}`, http.StatusForbidden)
	default:
		http.Error(w, `{"code": 401, "error": "Unknown"}`, http.StatusUnauthorized)
	}
}

func TestCredentialsAndTLS(t *testing.T) {
	plain, secure := httptest.NewServer(http.HandlerFunc(guard)), httptest.NewUnstartedServer(http.HandlerFunc(guard))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer plain.Close()
	defer secure.Close()
	dir := writeFiles(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})), "empty.pem", "")
	ca, address := filepath.Join(dir, "ca.pem"), strings.TrimPrefix(secure.URL, "https://")
	try := func(server string, flags ...string) result {
		r := runCommand(t.Context(), t, "", append([]string{"rebuild", "t", "--server", server}, flags...)...)
		r.without("hunter", "sesam")
		return r
	}
	try(plain.URL, "--user", "admin", "--password", "hunter2").succeeds("rebuilt")
	try(strings.Replace(plain.URL, "//", "//admin:hunter2@", 1)).succeeds("rebuilt")
	try(address, "--token", "sesame\n", "--ca-file", ca).succeeds("rebuilt")
	try(plain.URL).fails("needs credentials")
	try(plain.URL, "--user", "admin", "--password", "hunter3").fails("does not accept the user and password")
	try(plain.URL, "--token", "sesamy").fails("does not accept the token")
	try(plain.URL, "--token", "sesam\ny").fails("Authorization")
	try(plain.URL, "--user", "guest", "--password", "hunter2").fails("does not allow this: This needs the role admin")
	try(plain.URL, "--user", "admin").fails("go together")
	try(plain.URL, "--user", "admin", "--token", "sesame").fails("not both")
	try(plain.URL, "-phunter2").fails("unknown flag: -p;")
	try(plain.URL, "--ca-file", ca).fails("https://")
	try(secure.URL).fails("is not trusted", "--ca-file")
	try(secure.URL, "--ca-file", filepath.Join(dir, "empty.pem")).fails("holds no certificate")
	try("http://" + address).fails("speaks TLS; write https://")
	try(strings.Replace(plain.URL, "http", "https", 1)).fails("does not speak TLS")

	t.Setenv("GAMAY_TOKEN", "sesame")
	t.Setenv("GAMAY_PASSWORD", "hunter2")
	try(plain.URL).succeeds("rebuilt")
	try(plain.URL, "--user", "guest").fails("does not allow this")
	try(plain.URL, "--help").succeeds("--token")
}
