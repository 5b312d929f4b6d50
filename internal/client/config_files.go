package client

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gamay-db/gamay/internal/schema"
)

// A Kind says which of the two configs a text is. They are in the order in which they must be stored.
type Kind uint8

// The kinds of Config.
const (
	Schema Kind = iota
	Table
)

// A Config is one schema or one table config.
type Config struct {
	Kind Kind
	Name string // a table's ends in its type, as in orders_REALTIME
	File string
	JSON json.RawMessage
}

const realtimeSuffix = "_REALTIME"

// SchemaName returns the name of a schema, or of the schema that a table uses.
func (c Config) SchemaName() string {
	if name, found := strings.CutSuffix(c.Name, realtimeSuffix); found {
		return name
	}
	return strings.TrimSuffix(c.Name, schema.OfflineSuffix)
}

// HasStream reports whether a table config has stream settings, in either of their places.
func (c Config) HasStream() bool {
	var config struct {
		TableIndexConfig struct{ StreamConfigs map[string]json.RawMessage }
		IngestionConfig  struct {
			StreamIngestionConfig struct{ StreamConfigMaps []json.RawMessage }
		}
	}
	_ = json.Unmarshal(c.JSON, &config) // a part of another shape is the server's to refuse
	return len(config.TableIndexConfig.StreamConfigs)+len(config.IngestionConfig.StreamIngestionConfig.StreamConfigMaps) > 0
}

func (c Config) String() string {
	if c.Kind == Schema {
		return "schema " + c.Name
	}
	return "table " + strings.TrimSuffix(c.Name, realtimeSuffix)
}

var errNoConfig = errors.New(`neither a schema nor a table config: it has no "schemaName" and no "tableName"`)

// ReadConfigs reads files, the .json files of folders, and for "-" stdin, and returns their configs with the schemas
// first. A folder may hold other JSON too, such as a connector's settings: those files are returned as skipped.
func ReadConfigs(paths []string, stdin io.Reader) (configs []Config, skipped []string, err error) {
	for _, path := range paths {
		files, isFolder, err := listFiles(path)
		if err != nil {
			return nil, nil, describe(path, err)
		}
		for _, file := range files {
			found, err := readFile(file, stdin)
			if isFolder && errors.Is(err, errNoConfig) {
				skipped = append(skipped, file)
			} else if err != nil {
				return nil, nil, describe(file, err)
			}
			if configs, err = addConfigs(configs, found, file); err != nil {
				return nil, nil, err
			}
		}
	}
	if len(configs) == 0 {
		return nil, nil, fmt.Errorf("%s: found no schema and no table config; subfolders are not searched", strings.Join(paths, ", "))
	}
	slices.SortStableFunc(configs, func(a, b Config) int { return cmp.Compare(a.Kind, b.Kind) })
	return configs, skipped, nil
}

func describe(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// addConfigs lets a config come twice, as when a file and its folder are both named, but not in two versions.
func addConfigs(configs, found []Config, file string) ([]Config, error) {
	for _, config := range found {
		config.File = file
		at := slices.IndexFunc(configs, func(c Config) bool { return c.Kind == config.Kind && c.Name == config.Name })
		if at < 0 {
			configs = append(configs, config)
		} else if !bytes.Equal(configs[at].JSON, config.JSON) {
			return nil, fmt.Errorf("%s: %s is also in %s, and the two differ", file, config, configs[at].File)
		}
	}
	return configs, nil
}

func listFiles(path string) (files []string, isFolder bool, err error) {
	if info, _ := os.Stat(path); path == "-" || info == nil || !info.IsDir() { // reading it says what is wrong
		return []string{path}, false, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && name[0] != '.' && strings.EqualFold(filepath.Ext(name), ".json") {
			files = append(files, filepath.Join(path, name))
		}
	}
	return files, true, err
}

func readFile(path string, stdin io.Reader) (configs []Config, err error) {
	var text []byte
	if path == "-" {
		text, err = io.ReadAll(stdin)
	} else {
		text, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, err
	}
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, err
	}
	if !utf8.Valid(text) || !json.Valid(text) {
		_, err := schema.ParseSchema(text) // for its account of the mistake, with the line and the column
		return nil, err
	}
	var items []json.RawMessage
	if json.Unmarshal(text, &items) != nil {
		return findConfigs(text)
	}
	for i, item := range items {
		found, err := findConfigs(item)
		if err != nil && len(configs) > 0 {
			return nil, fmt.Errorf("item %d of the list is %s", i+1, err.Error()) // not wrapped: the file is no stranger
		} else if err != nil {
			return nil, err
		}
		configs = append(configs, found...)
	}
	return configs, nil
}

// findConfigs takes a schema, a table config, the body of POST /tableConfigs, or the answer to GET /tables/{table}.
func findConfigs(text json.RawMessage) (configs []Config, err error) {
	members := membersOf(text)
	if members["tableType"] == nil && members["schemaName"] == nil {
		for _, key := range []string{"schema", "offline", "OFFLINE", "realtime", "REALTIME"} {
			if config, ok := identify(members[key]); ok {
				configs = append(configs, config)
			}
		}
	}
	if len(configs) > 0 {
		return configs, nil
	}
	if config, ok := identify(text); ok {
		return []Config{config}, nil
	}
	return nil, errNoConfig
}

// identify goes by more than the name, so that the server can say that a config lacks one.
func identify(text json.RawMessage) (config Config, ok bool) {
	members := membersOf(text)
	switch {
	case members["tableName"] != nil || members["tableType"] != nil:
		suffix := realtimeSuffix
		if strings.EqualFold(scalar(members["tableType"]), "OFFLINE") {
			suffix = schema.OfflineSuffix
		}
		return Config{Kind: Table, Name: strings.TrimSuffix(scalar(members["tableName"]), suffix) + suffix, JSON: text}, true
	case members["schemaName"] != nil || members["dimensionFieldSpecs"] != nil:
		return Config{Kind: Schema, Name: scalar(members["schemaName"]), JSON: text}, true
	}
	return Config{}, false
}

// membersOf returns nothing for a value that is not an object.
func membersOf(text json.RawMessage) (members map[string]json.RawMessage) {
	if json.Unmarshal(text, &members) != nil {
		return nil
	}
	return members
}

func scalar(raw json.RawMessage) (text string) {
	if json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}
