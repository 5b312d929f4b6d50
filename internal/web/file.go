package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/gamay-db/gamay/internal/catalog"
	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/vector"
)

func (a *api) ingestFromFile(w http.ResponseWriter, r *http.Request) error {
	name := qualify(r, r.URL.Query().Get("tableNameWithType"))
	if !catalog.IsOffline(name) {
		return refuse(http.StatusBadRequest, "tableNameWithType: expected a name that ends in _OFFLINE, found %s; "+
			"a REALTIME table takes JSON at /ingest/{table}", vector.Excerpt(name))
	}
	t, err := a.service.Table(name)
	if err != nil {
		return err
	}
	config, err := readBatchConfig(r)
	if err != nil {
		return err
	}
	limit := a.limits.push()
	file, err := receive(r, limit)
	if err != nil {
		return err
	}
	defer file.discard()
	rows, err := ingest.FileAsJSON(file, config, t.Definition(), limit.bytes)
	if errors.Is(err, ingest.ErrFileTooLarge) {
		return limit.exceeded()
	} else if err != nil {
		return refuse(http.StatusBadRequest, "Cannot read the file: %v", err)
	}
	rows = clientReader{rows, limit}
	var counts pushReply
	var segments []string
	defer a.pushes.enter(t.Name())()
	if counts.Accepted, counts.Rejected, err = t.Push(r.Context(), rows, ingest.PushOptions{}); err == nil {
		err = t.Seal(r.Context())
	}
	if err == nil {
		segments, _, err = segmentNames(r.Context(), t)
	}
	if err != nil {
		return a.answerPartialPush(w, r, err, counts)
	}
	if counts.Accepted == 0 && counts.Rejected > 0 {
		return a.answerPartialPush(w, r, refuse(http.StatusBadRequest, "Every row of the file was rejected; GET /tables/%s/rejected says why", name), counts)
	}
	status := "Successfully ingested file into table: " + name
	if counts.Accepted > 0 && len(segments) > 0 {
		status += " as segment: " + segments[len(segments)-1]
	}
	return answer(w, struct {
		statusReply
		pushReply
	}{statusReply{status}, counts})
}

func readBatchConfig(r *http.Request) (map[string]string, error) {
	var settings map[string]json.RawMessage
	if err := json.Unmarshal([]byte(r.URL.Query().Get("batchConfigMapStr")), &settings); err != nil {
		return nil, refuse(http.StatusBadRequest, `batchConfigMapStr: expected a JSON object such as {"inputFormat":"json"}: %v`, err)
	}
	config := map[string]string{}
	for key, value := range settings {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value) // a number or a boolean without quotes
		}
		config[key] = text
	}
	return config, nil
}

// An upload is a request's file on disk, where it can be checked whole before any of its rows is applied.
type upload struct{ *os.File }

func receive(r *http.Request, limit bodyLimit) (upload, error) {
	body, err := openBody(r, limit)
	if err != nil {
		return upload{}, err
	}
	file, err := os.CreateTemp("", "gamay-upload-")
	if err != nil {
		return upload{}, fmt.Errorf("cannot keep the file in the temporary folder, which TMPDIR names: %w", err)
	}
	_ = os.Remove(file.Name()) // where an open file can be removed, not even a crash leaves it behind
	if _, err = io.Copy(file, body); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		upload{file}.discard()
		return upload{}, err
	}
	return upload{file}, nil
}

func (u upload) discard() {
	_ = u.Close()
	_ = os.Remove(u.Name())
}
