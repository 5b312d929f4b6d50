package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/gamay-db/gamay/internal/ingest/internal/avro"
)

// An Outage is a failure that a later attempt may not have.
type Outage struct{ text string }

func (e *Outage) Error() string { return e.text }

// A Client is safe for concurrent use.
type Client struct {
	remote   *sr.Client
	address  string
	fetching chan struct{} // holds a token during a fetch, so that workers which meet a new id together ask once

	mu    sync.RWMutex
	known map[uint32]entry
}

type entry struct {
	schema  *avro.Schema
	err     error
	expires time.Time // of an error, since the id may be registered later
}

const (
	maxKnown      = 10_000
	errorLifetime = 5 * time.Second
	maxReferences = 256
)

// Schema returns the schema that has an id. Any error but an *Outage means that there is no such Avro schema.
func (c *Client) Schema(ctx context.Context, id uint32) (*avro.Schema, error) {
	if e, ok := c.cached(id); ok {
		return e.schema, e.err
	}
	select {
	case c.fetching <- struct{}{}:
		defer func() { <-c.fetching }()
	case <-ctx.Done():
		return nil, c.explain(id, ctx.Err())
	}
	if e, ok := c.cached(id); ok {
		return e.schema, e.err
	}
	schema, err := c.fetch(ctx, id)
	if _, passing := errors.AsType[*Outage](err); !passing {
		c.remember(id, entry{schema, err, time.Now().Add(errorLifetime)})
	}
	return schema, err
}

func (c *Client) cached(id uint32) (entry, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	e, ok := c.known[id]
	return e, ok && (e.err == nil || time.Now().Before(e.expires))
}

func (c *Client) remember(id uint32, e entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.known) == maxKnown {
		clear(c.known)
	}
	c.known[id] = e
}

func (c *Client) fetch(ctx context.Context, id uint32) (*avro.Schema, error) {
	found, err := c.remote.SchemaByID(ctx, int(id))
	switch {
	case err != nil:
		return nil, c.explain(id, err)
	case found.Schema == "":
		return nil, c.explain(id, errors.New("its answer holds no schema"))
	case found.Type != sr.TypeAvro:
		return nil, fmt.Errorf("the registry's schema %d is %s, and the table's decoder reads Avro", id, found.Type)
	}
	texts, err := c.appendTexts(ctx, nil, found, map[sr.SchemaReference]bool{})
	if err != nil {
		return nil, c.explain(id, err)
	}
	schema, err := avro.Parse(texts...)
	if err != nil {
		return nil, fmt.Errorf("the registry's schema %d: %w", id, err)
	}
	return schema, nil
}

// appendTexts appends a schema after those that it refers to.
func (c *Client) appendTexts(ctx context.Context, texts []string, s sr.Schema, seen map[sr.SchemaReference]bool) ([]string, error) {
	for _, ref := range s.References {
		if seen[ref] {
			continue
		}
		if seen[ref] = true; len(seen) > maxReferences {
			return nil, fmt.Errorf("it refers to more than %d others", maxReferences)
		}
		// Messages outlive the soft deletion of a subject that their schema refers to.
		other, err := c.remote.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), ref.Subject, ref.Version)
		if err == nil {
			texts, err = c.appendTexts(ctx, texts, other.Schema, seen)
		}
		if err != nil {
			return nil, err
		}
	}
	return append(texts, s.Schema), nil
}

// explain never quotes an answer, which may repeat the request's credentials.
func (c *Client) explain(id uint32, err error) error {
	cause := err.Error()
	if failed, ok := errors.AsType[*url.Error](err); ok {
		cause = failed.Err.Error()
	}
	if answer, ok := errors.AsType[*sr.ResponseError](err); ok {
		cause = wordStatus(answer.StatusCode)
		switch answer.StatusCode {
		case http.StatusUnauthorized, http.StatusForbidden:
			cause += "; check " + prefix + "basic.auth.user.info"
		case http.StatusNotFound:
			if answer.ErrorCode/100 == http.StatusNotFound { // a registry's own codes have five digits
				return fmt.Errorf("the schema registry has no schema with id %d", id)
			}
			cause += " without a registry's error code; check " + urlKey
		}
	}
	return &Outage{fmt.Sprintf("cannot get schema %d from the registry at %s: %s", id, c.address, cause)}
}
