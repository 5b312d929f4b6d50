package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
)

// spreading passes the demo's requests on to a broker, and gives its table configs replicas and shards on the way.
func spreading(broker string) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: broker})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/tables" {
			config, err := spread(r.Body)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			r.Body, r.GetBody, r.ContentLength = io.NopCloser(bytes.NewReader(config)), nil, int64(len(config))
		}
		proxy.ServeHTTP(w, r)
	})
}

func spread(body io.Reader) (_ []byte, err error) {
	var config map[string]json.RawMessage
	if err := json.NewDecoder(body).Decode(&config); err != nil {
		return nil, err
	}
	segments := map[string]json.RawMessage{}
	if given, found := config["segmentsConfig"]; found {
		if err := json.Unmarshal(given, &segments); err != nil {
			return nil, err
		}
	}
	delete(segments, "replicasPerPartition")
	segments["replication"] = json.RawMessage(`"2"`)
	if string(config["tableName"]) == `"orders"` {
		segments["shards"] = json.RawMessage(`3`) // its topic has as many partitions
	}
	if config["segmentsConfig"], err = json.Marshal(segments); err != nil {
		return nil, err
	}
	return json.Marshal(config)
}
