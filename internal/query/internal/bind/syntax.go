package bind

import (
	"reflect"
	"strings"

	"github.com/gamay-db/gamay/internal/sql"
	"github.com/gamay-db/gamay/internal/vector"
)

// Trees are copied and compared by going through every field, by reflection, so that new syntax cannot be missed.

var (
	spanType  = reflect.TypeFor[sql.Span]()
	valueType = reflect.TypeFor[vector.Value]()
)

// placedAt returns a copy of a tree with every part at one place in the text.
func placedAt(entry sql.CTE, at sql.Span) sql.CTE {
	replaceSpans(reflect.ValueOf(&entry).Elem(), reflect.ValueOf(at))
	return entry
}

// replaceSpans changes v in place, and gives it copies of all that it points to.
func replaceSpans(v, span reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == spanType:
		v.Set(span)
	case !v.CanSet() || v.Type() == valueType:
	case kind == reflect.Struct:
		for i := range v.NumField() {
			replaceSpans(v.Field(i), span)
		}
	case kind == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			replaceSpans(v.Index(i), span)
		}
	case (kind == reflect.Pointer || kind == reflect.Interface) && !v.IsNil():
		copied := reflect.New(v.Elem().Type())
		copied.Elem().Set(v.Elem())
		if replaceSpans(copied.Elem(), span); kind == reflect.Interface {
			copied = copied.Elem()
		}
		v.Set(copied)
	}
}

// sameSyntax reports whether two expressions are written alike, but for their places and the case of names.
func sameSyntax(a, b sql.Expr) bool { return a == b || alike(reflect.ValueOf(a), reflect.ValueOf(b)) }

func alike(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return a.IsValid() == b.IsValid() && !a.IsValid()
	}
	switch kind := a.Kind(); {
	case a.Type() == spanType || !a.CanInterface():
	case a.Type() == valueType:
		return reflect.DeepEqual(a.Interface(), b.Interface())
	case kind == reflect.Pointer || kind == reflect.Interface:
		return alike(a.Elem(), b.Elem())
	case kind == reflect.String:
		return strings.EqualFold(a.String(), b.String())
	case kind == reflect.Struct:
		return allAlike(a.NumField(), a.Field, b.Field)
	case kind == reflect.Slice:
		return a.Len() == b.Len() && allAlike(a.Len(), a.Index, b.Index)
	default:
		return a.Equal(b)
	}
	return true
}

func allAlike(parts int, a, b func(int) reflect.Value) bool {
	for i := range parts {
		if !alike(a(i), b(i)) {
			return false
		}
	}
	return true
}

// contains reports whether e or an expression inside it passes a test. It does not look into subqueries.
func contains(e sql.Expr, test func(sql.Expr) bool) (found bool) {
	sql.Walk(e, func(inner sql.Expr) bool {
		found = found || test(inner)
		return !found
	})
	return found
}

func hasSubquery(e sql.Expr) bool {
	return contains(e, func(inner sql.Expr) bool {
		_, is := inner.(*sql.Subquery)
		return is
	})
}

func hasWindow(e sql.Expr) bool {
	return contains(e, func(inner sql.Expr) bool {
		call, ok := inner.(*sql.Call)
		return ok && call.Over != nil
	})
}
