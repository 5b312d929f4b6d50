package decode

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/sql/expr"
	"github.com/gamay-db/gamay/internal/vector"
)

// parse reads a transform or a filter.
func parse(text string) (sql.Expr, error) {
	if groovy.MatchString(text) {
		if suggestion := groovyAsSQL(text); suggestion != "" {
			return nil, fmt.Errorf("scripts in Groovy are not supported; write a SQL expression instead, such as: %s", suggestion)
		}
		return nil, errors.New("scripts in Groovy are not supported; write a SQL expression instead")
	}
	parsed, err := sql.ParseExpr(text)
	if err != nil {
		return nil, err
	}
	sql.Walk(parsed, func(e sql.Expr) bool {
		if call, ok := e.(*sql.Call); ok && sql.CanonicalName(call.Name) == "rand" {
			err = sql.Errorf(sql.Invalid, call.Span(), "rand() cannot be used at ingestion, since a replay must give the same rows")
		}
		return err == nil
	})
	return parsed, err
}

var (
	groovy       = regexp.MustCompile(`(?i)^\s*groovy\s*\(`)
	groovyScript = regexp.MustCompile(`(?is)^\s*groovy\s*\(\s*\{(.*)\}[^{}]*\)\s*$`)
	groovyToken  = regexp.MustCompile(`'[^'\\]*'|"[^"'\\$]*"|[=!]=\s*null\b|==|!=|<=|>=|&&|\|\||[\w.]+|\S`)
	groovyInSQL  = map[string]string{"==": "=", "!=": "<>", "&&": "AND", "||": "OR", "!": "NOT", "==null": "IS NULL", "!=null": "IS NOT NULL"}
)

// groovyAsSQL rewords a script of names, literals, operators and one ternary. For any other it gives "".
func groovyAsSQL(text string) string {
	script := groovyScript.FindStringSubmatch(text)
	if script == nil {
		return ""
	}
	parts := [][]string{nil} // the condition and the two results, or the only expression
	for _, token := range groovyToken.FindAllString(script[1], -1) {
		switch word := groovyInSQL[strings.Join(strings.Fields(token), "")]; {
		case token == "?" && len(parts) == 1, token == ":" && len(parts) == 2:
			parts = append(parts, nil)
			continue
		case word != "":
			token = word
		case token[0] == '"' && len(token) > 1:
			token = "'" + token[1:len(token)-1] + "'"
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], token)
	}
	suggestion := joinTokens(parts[0])
	if len(parts) == 3 {
		then, otherwise := joinTokens(parts[1]), joinTokens(parts[2])
		if suggestion == otherwise+" IS NULL" {
			suggestion = fmt.Sprintf("coalesce(%s, %s)", otherwise, then)
		} else {
			suggestion = fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", suggestion, then, otherwise)
		}
	}
	if len(parts) == 2 || !binds(suggestion) {
		return ""
	}
	return suggestion
}

// joinTokens knows that + beside a string joins text.
func joinTokens(tokens []string) string {
	text := strings.Join(tokens, " ")
	if strings.Contains(text, "' + ") || strings.Contains(text, " + '") {
		for i, token := range tokens {
			if token == "+" {
				tokens[i] = "||"
			}
		}
	}
	return strings.Join(tokens, " ")
}

// binds reports whether text is an expression over plain fields.
func binds(text string) bool {
	parsed, err := sql.ParseExpr(text)
	if err == nil {
		binder := expr.Binder{Column: func(c *sql.Column) (expr.Expr, error) {
			if c.Table != "" {
				return nil, errors.ErrUnsupported
			}
			return &expr.Ref{Name: c.Name, Typ: vector.Variant}, nil
		}}
		_, err = binder.Bind(parsed)
	}
	return err == nil
}
