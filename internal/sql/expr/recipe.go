package expr

import (
	"fmt"

	"github.com/gamay-db/gamay/internal/sql/function"
	"github.com/gamay-db/gamay/internal/vector"
)

// A recipe is how a Call got its form, as plain data, from which another process gets the same one. The call's
// arguments do not tell: they have been converted since, and a rewrite may have replaced them.
type recipe struct {
	// resolved is what the function of the call's name was resolved for, unless the call is a cast.
	resolved []function.Argument
	cast     *conversion
}

// unlisted are the functions that only the binder can name.
var unlisted = []*function.Scalar{function.Ago, function.CompareVariants, function.IntegerDivide}

func (r recipe) form(name string) (function.Form, error) {
	if r.cast != nil {
		form, exists := r.cast.form()
		if !exists {
			return form, fmt.Errorf("there is no %s of %s", r.cast.name(), r.cast.from)
		}
		return form, nil
	}
	scalar := function.Lookup(name)
	for _, other := range unlisted {
		if other.Name == name {
			scalar = other
		}
	}
	if scalar == nil {
		return function.Form{}, fmt.Errorf("there is no function %s", vector.Excerpt(name))
	}
	return scalar.Resolve(r.resolved)
}

// A conversion is one of the casts.
type conversion struct {
	kind             conversionKind
	from, to         vector.Type
	precision, scale int  // of fitDecimal
	orNull           bool // a value that does not convert gives null
}

type conversionKind uint8

const (
	plainCast conversionKind = iota
	wholeNumber
	fitDecimal
	readMoment
	nearestTimestamp
)

func (c conversion) name() string {
	to := c.to.String()
	switch c.kind {
	case plainCast:
	case wholeNumber:
		to = "WHOLE " + to
	case fitDecimal:
		to = fmt.Sprintf("DECIMAL(%d,%d)", c.precision, c.scale)
	case readMoment:
		to = "EPOCH"
	case nearestTimestamp:
		to = "NEAREST TIMESTAMP"
	}
	if c.orNull {
		to += " OR NULL"
	}
	return "cast<" + to + ">"
}

func (c conversion) form() (form function.Form, exists bool) {
	switch exists = true; c.kind {
	case plainCast:
		form, exists = function.Cast(c.from, c.to)
	case wholeNumber:
		form = function.TextToInteger(c.to)
	case fitDecimal:
		form = function.FitDecimal(c.precision, c.scale)
	case readMoment:
		form = function.ReadMoment(c.from)
	case nearestTimestamp:
		form = function.NearestTimestamp(c.from)
	}
	if c.orNull {
		form = function.NullOnFault(form)
	}
	return form, exists
}
