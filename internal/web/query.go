package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/broker"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/machine"
)

// badRequestCode is Pinot's error code for a request that holds no query.
const badRequestCode = 100

// A queryRoute is how one of Pinot's query routes differs from the others.
type queryRoute struct {
	multiStage    bool
	refusalStatus int // for a request that holds no query
}

var (
	brokerRoute     = queryRoute{refusalStatus: http.StatusBadRequest}
	multiStageRoute = queryRoute{multiStage: true, refusalStatus: http.StatusBadRequest}
	controllerRoute = queryRoute{refusalStatus: http.StatusOK}
)

func (a *api) query(route queryRoute) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var result *broker.Response
		status := http.StatusOK
		request, err := a.readQuery(r)
		if reply, ok := errors.AsType[*errorReply](err); ok && reply.Code == http.StatusServiceUnavailable {
			result = broker.Busy("other large requests hold the memory for bodies; send it again later")
		} else if err != nil {
			result, status = broker.Refusal(badRequestCode, err.Error()), route.refusalStatus
		} else {
			request.MultiStage, request.ReadOnly = route.multiStage, r.Method != http.MethodPost
			request.Database, request.BrokerID = r.Header.Get(databaseHeader), a.brokerFor(r).InstanceName
			caller := callerOf(w)
			request.User, request.Restricted = caller.Name, caller.Role < admin
			result = a.ask(r, request)
		}
		defer result.Release()
		if a.Metrics.CountQuery(result); result.HTTPStatus() == http.StatusForbidden {
			return tooLowly(callerOf(w), admin, "Changing a view")
		}
		if strings.EqualFold(r.Header.Get("Pinot-Use-Http-Status-For-Errors"), "true") {
			status = result.HTTPStatus()
		}
		header, values := w.Header(), []string{"application/json", "no-store", strconv.Itoa(result.ErrorCode())}
		header["Content-Type"], header["Cache-Control"], header["X-Pinot-Error-Code"] = values[0:1:1], values[1:2:2], values[2:]
		w.WriteHeader(status)
		return a.send(w.(*response), result)
	}
}

// send writes an answer, which holds query memory until the client has had all of it.
func (a *api) send(w *response, result *broker.Response) error {
	if w.bodyLease.End(); result.Bytes() > machine.Trifle {
		defer w.hurryReader(func() bool { return a.broker.Load().Starved > 0 })()
	}
	if _, err := result.WriteTo(w); err != nil {
		return refuse(http.StatusRequestTimeout, "The client did not read its answer") // which breaks the connection
	}
	return nil
}

func (a *api) readQuery(r *http.Request) (broker.Request, error) {
	if r.Method != http.MethodPost {
		parameters, err := url.ParseQuery(r.URL.RawQuery)
		if err != nil {
			return broker.Request{}, fmt.Errorf("cannot read the URL's parameters: %w", err)
		}
		if !parameters.Has("sql") {
			return broker.Request{}, errors.New(`the URL has no "sql" parameter`)
		}
		return broker.Request{SQL: parameters.Get("sql"), Options: parameters.Get("queryOptions")}, nil
	}
	text, err := readBody(r, a.limits.query())
	if err != nil {
		return broker.Request{}, err
	}
	if !utf8.Valid(text) { // the decoder would change the query's literals without a word
		return broker.Request{}, errors.New("the request body is not UTF-8")
	}
	if request, ok := scanQuery(text); ok {
		return request, nil
	}
	return decodeQuery(text)
}

func decodeQuery(text []byte) (broker.Request, error) {
	var body struct {
		SQL     *string `json:"sql"`
		Options string  `json:"queryOptions"`
	}
	const shape = `expected {"sql": "SELECT ...", "queryOptions": "a=1;b=2"}`
	err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &body)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return broker.Request{}, fmt.Errorf("the request body has a misplaced %s before byte %d; %s", wrong.Value, wrong.Offset, shape)
	} else if err != nil {
		return broker.Request{}, fmt.Errorf("the request body is not JSON: %w; %s", err, shape)
	}
	if body.SQL == nil {
		return broker.Request{}, fmt.Errorf(`the request body has no "sql"; %s`, shape)
	}
	return broker.Request{SQL: *body.SQL, Options: body.Options}, nil
}

// scanQuery is decodeQuery without reflection, for the bodies that clients send: an object whose members are spelled
// plainly, and whose values are text. It reports false for any other.
func scanQuery(text []byte) (request broker.Request, ok bool) {
	if jsonpath.Validate(text) != nil || text[0] != '{' {
		return request, false
	}
	for key, value := range jsonpath.Members(text) {
		switch isText := value[0] == '"'; {
		case string(key) == `"sql"` && isText:
			request.SQL, ok = string(jsonpath.Unquote(value[:0:0], value)), true
		case string(key) == `"queryOptions"` && isText:
			request.Options = string(jsonpath.Unquote(value[:0:0], value))
		case string(key) != `"trace"`:
			return request, false
		}
	}
	return request, ok
}
