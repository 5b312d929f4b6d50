package convert

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gamay-db/gamay/internal/ingest/internal/avro"
	"github.com/gamay-db/gamay/internal/ingest/internal/jsontext"
	"github.com/gamay-db/gamay/internal/ingest/internal/registry"
	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/schema"
)

// A format appends the JSON of a record's parts. appendKey appends nothing for a key that stays as it is.
type format interface {
	appendValue(ctx context.Context, dst, value []byte) ([]byte, error)
	appendKey(ctx context.Context, dst, key []byte) ([]byte, error)
}

const (
	classKey  = "stream.kafka.decoder.class.name"
	schemaKey = "stream.kafka.decoder.prop.schema"
	stripKey  = "stream.kafka.decoder.prop.leading.bytes.to.strip"
)

// formatOf goes by a class's simple name, since Pinot has moved its decoders between packages.
func formatOf(stream *schema.Stream, form avro.Form) (format, error) {
	if stream == nil {
		return nil, nil
	}
	class := stream.Properties[classKey]
	switch name := class[strings.LastIndexByte(class, '.')+1:]; name {
	case "", "JSONMessageDecoder", "KafkaJSONMessageDecoder":
		return nil, nil
	case "KafkaConfluentSchemaRegistryJsonMessageDecoder":
		return framedJSON{}, nil
	case "KafkaConfluentSchemaRegistryAvroMessageDecoder":
		schemas, err := registry.New(stream)
		return framedAvro{schemas, form}, err
	case "SimpleAvroMessageDecoder":
		return newBareAvro(stream, form)
	default:
		return nil, blame(stream, classKey, fmt.Errorf("%s is not supported; Gamay reads JSONMessageDecoder, SimpleAvroMessageDecoder, "+
			"KafkaConfluentSchemaRegistryAvroMessageDecoder and KafkaConfluentSchemaRegistryJsonMessageDecoder", name))
	}
}

func blame(stream *schema.Stream, key string, cause error) error {
	return fmt.Errorf("%s[%q]: %w", stream.ConfigKey, key, cause)
}

// unframe splits off Confluent's prefix: a zero byte and a schema id, which is positive.
func unframe(data []byte) (id uint32, body []byte, framed bool) {
	if len(data) < 5 || data[0] != 0 {
		return 0, data, false
	}
	id = binary.BigEndian.Uint32(data[1:])
	return id, data[5:], int32(id) > 0
}

// framedJSON needs no registry: the schema would only validate.
type framedJSON struct{}

func (framedJSON) appendValue(_ context.Context, dst, value []byte) ([]byte, error) {
	_, body, _ := unframe(value)
	if len(body) == 0 {
		return nil, errors.New("the message is empty")
	}
	return append(dst, body...), nil
}

func (framedJSON) appendKey(_ context.Context, dst, key []byte) ([]byte, error) {
	if _, body, framed := unframe(key); framed && jsonpath.Validate(body) == nil {
		return unquoteKey(append(dst, body...), len(dst)), nil
	}
	return dst, nil
}

// unquoteKey leaves a key that is a string as it would be without a registry.
func unquoteKey(text []byte, start int) []byte {
	if key := text[start:]; jsonpath.IsString(key) {
		return append(text[:start], jsontext.Text(key)...)
	}
	return text
}

type framedAvro struct {
	schemas *registry.Client
	form    avro.Form
}

var errNotRecord = errors.New("the Avro schema is not that of a record")

func (f framedAvro) schema(ctx context.Context, id uint32) (*avro.Schema, error) {
	s, err := f.schemas.Schema(ctx, id)
	if _, passing := errors.AsType[*registry.Outage](err); passing {
		return nil, &Unavailable{err}
	}
	return s, err
}

func (f framedAvro) appendValue(ctx context.Context, dst, value []byte) ([]byte, error) {
	id, body, framed := unframe(value)
	if !framed {
		return nil, errors.New("the message is not Avro from a schema registry: it does not start with a zero byte and a schema id")
	}
	s, err := f.schema(ctx, id)
	if err != nil {
		return nil, err
	}
	if !s.IsRecord() {
		return nil, errNotRecord
	}
	dst, _, err = s.AppendJSON(dst, body, f.form) // Confluent's reader ignores what follows, too
	return dst, err
}

// appendKey lets a key that cannot be read to its end stay, because a binary number may only look framed.
func (f framedAvro) appendKey(ctx context.Context, dst, key []byte) ([]byte, error) {
	id, body, framed := unframe(key)
	if !framed {
		return dst, nil
	}
	s, err := f.schema(ctx, id)
	if _, stalls := errors.AsType[*Unavailable](err); stalls {
		return nil, err
	}
	if err == nil {
		if text, rest, err := s.AppendJSON(dst, body, f.form); err == nil && len(rest) == 0 {
			return unquoteKey(text, len(dst)), nil
		}
	}
	return dst, nil
}

// bareAvro reads values that were all written with the schema in the table config.
type bareAvro struct {
	schema *avro.Schema
	form   avro.Form
	strip  int
}

func newBareAvro(stream *schema.Stream, form avro.Form) (_ format, err error) {
	f := bareAvro{form: form}
	if stream.Properties[schemaKey] == "" {
		return nil, blame(stream, schemaKey, errors.New("SimpleAvroMessageDecoder needs the Avro schema of the messages"))
	}
	if f.schema, err = avro.Parse(stream.Properties[schemaKey]); err == nil && !f.schema.IsRecord() {
		err = errNotRecord
	}
	if err != nil {
		return nil, blame(stream, schemaKey, err)
	}
	if text := stream.Properties[stripKey]; text != "" {
		if f.strip, err = strconv.Atoi(text); err != nil || f.strip < 0 {
			return nil, blame(stream, stripKey, errors.New("expected a number of bytes"))
		}
	}
	return f, nil
}

func (f bareAvro) appendValue(_ context.Context, dst, value []byte) (_ []byte, err error) {
	dst, _, err = f.schema.AppendJSON(dst, value[min(f.strip, len(value)):], f.form)
	return dst, err
}

func (bareAvro) appendKey(_ context.Context, dst, _ []byte) ([]byte, error) { return dst, nil }
