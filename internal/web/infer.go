package web

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/gamay-db/gamay/internal/ingest"
	"github.com/gamay-db/gamay/internal/service/explore"
	"github.com/gamay-db/gamay/internal/service/propose"
)

type inferRequest struct {
	streamRequest
	Sample *string `json:"sample"`
	Name   string  `json:"tableName"`
}

type inferReply struct {
	Configs     propose.Document  `json:"configs"`
	Messages    int               `json:"messages"`
	RowPath     string            `json:"rowPath"`
	Suggestions []suggestionReply `json:"suggestions"`
	Warnings    []string          `json:"warnings"`
}

type suggestionReply struct {
	Column   string `json:"column"`
	Field    string `json:"field"`
	DataType string `json:"dataType"`
	Encoding string `json:"encoding,omitempty"`
}

func (a *api) infer(w http.ResponseWriter, r *http.Request) error {
	const shape = `{"stream": {...}} with the settings of a topic, or {"sample": "..."} with JSON messages`
	n, err := countParameter(r, "messages", 200, mostPreviewMessages)
	if err != nil {
		return err
	}
	given, err := readParts[inferRequest](r, a.limits.config(), shape)
	if err != nil {
		return err
	}
	var sample explore.Sample
	switch {
	case (given.Stream == nil) == (given.Sample == nil):
		err = refuse(http.StatusBadRequest, "Expected either %s", shape)
	case given.Sample != nil:
		sample, err = splitSample(*given.Sample, n)
	default:
		sample, err = a.explorer().Sample(r.Context(), given.Stream, n)
	}
	if err != nil {
		return err
	}
	t, err := a.explorer().Infer(sample, given.Name, func(name string) string { return qualify(r, name) })
	if err != nil {
		return err
	}
	reply := inferReply{Configs: t.Document(), Messages: len(sample.Records), RowPath: t.RowPath, Suggestions: []suggestionReply{}, Warnings: append([]string{}, t.Warnings...)}
	for _, likely := range t.Suggestions {
		suggestion := suggestionReply{Column: likely.Column.Name, Field: likely.Column.Field}
		dataType, isEncoding := propose.ParseType(likely.Choice)
		if suggestion.DataType = dataType.String(); isEncoding {
			suggestion.Encoding = likely.Choice
		}
		reply.Suggestions = append(reply.Suggestions, suggestion)
	}
	return answer(w, reply)
}

// splitSample returns the first messages of a text that could be the body of a push: an object, an array of them or
// JSON Lines. A person wrote it, so a mistake is refused with its line.
func splitSample(text string, most int) (sample explore.Sample, err error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	decoder := json.NewDecoder(strings.NewReader(text))
	for len(sample.Records) < most {
		var value json.RawMessage
		start := len(text) - len(strings.TrimLeft(text[decoder.InputOffset():], " \t\r\n"))
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return sample, refuse(http.StatusBadRequest, "sample: the JSON that begins on line %d is not valid: %v", 1+strings.Count(text[:start], "\n"), err)
		}
		values := []json.RawMessage{value}
		if value[0] == '[' {
			values = nil
			_ = json.Unmarshal(value, &values) // it has just been decoded
		}
		for _, value := range values[:min(len(values), most-len(sample.Records))] {
			sample.Records = append(sample.Records, ingest.Record{Value: value})
		}
	}
	if len(sample.Records) == 0 {
		return sample, refuse(http.StatusBadRequest, "sample: it holds no message")
	}
	return sample, nil
}
