package csvfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gamay-db/gamay/internal/ingest/internal/spelling"
)

const prefix = "recordReader.prop."

// settings are those of Pinot's CSVRecordReaderConfig. A character is 0 when there is none.
type settings struct {
	delimiter, quote, escape, comment byte
	listDelimiter                     byte
	header, nullText                  string
	skipHeader, skipBad, trim, lists  bool
	postgres                          bool // a database wrote the file, so nothing in it is decoration
}

func readSettings(config map[string]string) (settings, error) {
	s := settings{quote: '"', listDelimiter: ';', trim: true, lists: true}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			if err := s.set(name, config[key]); err != nil {
				return s, fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	return s, nil
}

func (s *settings) set(name, text string) (err error) {
	characters := map[string]*byte{
		"delimiter": &s.delimiter, "quoteCharacter": &s.quote, "escapeCharacter": &s.escape, "commentMarker": &s.comment,
		"multiValueDelimiter": &s.listDelimiter,
	}
	switches := map[string]*bool{
		"skipHeader": &s.skipHeader, "skipUnParseableLines": &s.skipBad, "ignoreSurroundingSpaces": &s.trim,
		"multiValueDelimiterEnabled": &s.lists,
	}
	switch {
	case characters[name] != nil:
		if text == `\t` {
			text = "\t"
		}
		if text == "" {
			text = "\x00"
		}
		if len(text) != 1 || text[0] >= utf8.RuneSelf || text[0] == '\n' || text[0] == '\r' {
			return fmt.Errorf("expected one ASCII character, found %q", text)
		}
		*characters[name] = text[0]
	case switches[name] != nil:
		if *switches[name], err = strconv.ParseBool(text); err != nil {
			return fmt.Errorf("expected true or false, found %q", text)
		}
	case name == "header":
		s.header = text
	case name == "nullStringValue":
		s.nullText = text
	case name == "fileFormat":
		return s.setDialect(text)
	case name == "ignoreEmptyLines" && strings.EqualFold(text, "true"):
	case name == "encoding" || slices.Contains(spelling.Settings, name): // these are for every format
	case name == "quoteMode" || name == "recordSeparator": // these are for writing
	default:
		return errors.New("this setting, or this value of it, is not supported")
	}
	return nil
}

func (s *settings) setDialect(name string) error {
	switch strings.ToUpper(name) {
	case "DEFAULT", "EXCEL", "RFC4180", "TDF":
	case "POSTGRES", "POSTGRESQL_CSV":
		s.postgres, s.trim = true, false
	default:
		return fmt.Errorf("expected default or postgres, found %q", name)
	}
	return nil
}
