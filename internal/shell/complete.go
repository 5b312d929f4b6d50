package shell

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gamay-db/gamay/internal/sql"
)

var (
	keywords = strings.Fields(`SELECT DISTINCT FROM WHERE GROUP ORDER BY HAVING QUALIFY LIMIT OFFSET JOIN LEFT RIGHT FULL CROSS USING
		UNION INTERSECT EXCEPT WITH CASE WHEN THEN ELSE BETWEEN LIKE ILIKE EXISTS NULL DESC OVER PARTITION FILTER INTERVAL UNNEST
		EXPLAIN ANALYZE SHOW TABLES DESCRIBE CREATE REPLACE DROP VIEW`)
	beforeTable = []string{"FROM", "JOIN", "DESCRIBE", "VIEW"}
)

// completionTimeout keeps Tab from hanging on a server that has gone.
const completionTimeout = 2 * time.Second

// A completer asks the server for names when Tab is pressed, and keeps them until the line ends.
type completer struct {
	prompt  *prompt
	answers map[string][]string // by statement
}

func (c *completer) forget() { c.answers = nil }

// complete returns what the word before the cursor could be, between the text on its two sides.
func (c *completer) complete(text string, cursor int) (before string, names []string, after string) {
	line := []rune(text)
	start := cursor
	for start > 0 && isWordRune(line[start-1]) {
		start--
	}
	before, word, after := string(line[:start]), string(line[start:cursor]), string(line[cursor:])
	if strings.TrimSpace(before+word) == "" {
		return before, []string{"  "}, after // the indent of pasted text
	}
	ctx, cancel := context.WithTimeout(context.Background(), completionTimeout)
	defer cancel()
	names = slices.DeleteFunc(c.candidates(ctx, before, word, after), func(name string) bool {
		return !strings.HasPrefix(strings.ToLower(name), strings.ToLower(word))
	})
	slices.Sort(names)
	return before, slices.Compact(names), after
}

func isWordRune(r rune) bool {
	return r == '_' || r == '$' || r == '\\' || unicode.IsLetter(r) || unicode.IsDigit(r)
}

func (c *completer) candidates(ctx context.Context, before, word, after string) []string {
	switch command := strings.TrimSpace(before); {
	case command == "" && strings.HasPrefix(word, `\`):
		return slices.Clone(commandNames)
	case command == `\format`:
		return slices.Clone(Formats)
	case command == `\d`:
		return usable(c.ask(ctx, "SHOW TABLES"), false)
	case strings.HasPrefix(command, `\`):
		return nil
	}
	before, isQuoted := strings.CutSuffix(c.prompt.pending+before, `"`)
	if isInsideToken(before + word) {
		return nil
	}
	if isQuoted {
		after = strings.TrimPrefix(after, `"`)
	}
	tables, earlier := c.ask(ctx, "SHOW TABLES"), words(before)
	if len(earlier) > 0 && slices.Contains(beforeTable, strings.ToUpper(earlier[len(earlier)-1])) {
		return usable(tables, isQuoted)
	}
	qualifier := ""
	if n := len(earlier); n > 1 && earlier[n-1] == "." {
		qualifier = earlier[n-2]
	}
	var names []string
	for _, table := range tablesIn(append(earlier, words(after)...), qualifier, tables) {
		names = append(names, usable(c.ask(ctx, "DESCRIBE "+quote(table)), isQuoted)...)
	}
	if qualifier != "" || isQuoted || word == "" {
		return names
	}
	for _, keyword := range keywords {
		if word == strings.ToLower(word) {
			keyword = strings.ToLower(keyword)
		}
		names = append(names, keyword)
	}
	return names
}

func words(text string) (found []string) {
	for token := range sql.Tokens(text) {
		found = append(found, strings.Trim(text[token.From:token.To], "\"`"))
	}
	return found
}

// mostGuessedTables bounds the requests that one Tab makes before a statement names its tables.
const mostGuessedTables = 30

// tablesIn returns the table that a qualifier stands for, else those that a statement names, else all.
func tablesIn(words []string, qualifier string, tables []string) (named []string) {
	for i, word := range words {
		at := slices.IndexFunc(tables, func(table string) bool { return strings.EqualFold(table, word) })
		if at < 0 {
			continue
		}
		alias := words[i+1:]
		if len(alias) > 0 && strings.EqualFold(alias[0], "AS") {
			alias = alias[1:]
		}
		if strings.EqualFold(word, qualifier) || len(alias) > 0 && strings.EqualFold(alias[0], qualifier) {
			return tables[at : at+1]
		}
		named = append(named, tables[at])
	}
	if len(named) == 0 && len(tables) <= mostGuessedTables {
		return tables
	}
	return named
}

// usable returns the names that can stand where the cursor is: after a quote any, and else those that need none.
func usable(names []string, isQuoted bool) (found []string) {
	for _, name := range names {
		switch {
		case Printable(name) != name:
		case isQuoted:
			found = append(found, quote(name)[1:])
		case !strings.ContainsFunc(name, func(r rune) bool { return !isWordRune(r) && r != '.' }):
			found = append(found, name)
		}
	}
	return found
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// ask gives nothing for a failure, which the next statement will report.
func (c *completer) ask(ctx context.Context, statement string) []string {
	if c.answers == nil {
		c.answers = map[string][]string{}
	}
	if c.answers[statement] == nil {
		c.answers[statement], _ = c.prompt.firstColumn(ctx, statement)
	}
	return c.answers[statement]
}
