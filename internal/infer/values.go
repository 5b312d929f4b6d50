package infer

import (
	"bytes"

	"github.com/gamay-db/gamay/internal/jsonpath"
	"github.com/gamay-db/gamay/internal/vector"
)

// fromValues types the members of an object by their JSON. Of two equal names the later counts, as in ingest.
func fromValues(row []byte) (fields []Field) {
	if !jsonpath.IsObject(row) {
		return nil
	}
	places := map[string]int{}
	for raw, value := range jsonpath.Members(row) {
		f := Field{Name: text(raw), Type: valueType(value)}
		if at, seen := places[f.Name]; seen {
			fields[at] = f
			continue
		}
		places[f.Name] = len(fields)
		fields = append(fields, f)
	}
	return fields
}

// valueType is vector.Null for a null, and for an array that holds nothing else.
func valueType(raw []byte) vector.Type {
	if !jsonpath.IsArray(raw) {
		return scalarValueType(raw)
	}
	elements := vector.Null
	for _, element := range jsonpath.Members(raw) {
		t := scalarValueType(element)
		if t != vector.Null && elements != vector.Null && t != elements && (!t.IsNumeric() || !elements.IsNumeric()) {
			return vector.JSON
		}
		elements = Widen(elements, t)
	}
	if elements == vector.Null || elements == vector.JSON {
		return elements
	}
	return vector.ListOf(elements)
}

// doubleDigits is the most that a program writes for a float64. A number with more was something else.
const doubleDigits = 17

func scalarValueType(raw []byte) vector.Type {
	switch {
	case jsonpath.IsNull(raw):
		return vector.Null
	case jsonpath.IsString(raw):
		return vector.String
	case jsonpath.IsObject(raw) || jsonpath.IsArray(raw):
		return vector.JSON
	case !jsonpath.IsNumber(raw):
		return vector.Bool
	case !bytes.ContainsAny(raw, ".eE"):
		if _, err := jsonpath.ParseInt(raw); err == nil {
			return vector.Long
		}
	case significantDigits(raw) <= doubleDigits:
		if _, err := vector.Parse(vector.Double, string(raw)); err == nil {
			return vector.Double
		}
	}
	return vector.Decimal
}

func significantDigits(number []byte) int {
	if exponent := bytes.IndexAny(number, "eE"); exponent >= 0 {
		number = number[:exponent]
	}
	number = bytes.Trim(number, "-0.")
	return len(number) - bytes.Count(number, []byte("."))
}

// numberRank orders the types that take each other's values. MySQL sends one column as booleans and as 0 and 1.
var numberRank = map[vector.Type]int{vector.Bool: 1, vector.Int: 2, vector.Long: 3, vector.Float: 4, vector.Double: 5, vector.Decimal: 6}

// Widen returns the type of a column that takes the values of both a and b. vector.Null stands for no value.
func Widen(a, b vector.Type) vector.Type {
	if numberRank[a] > numberRank[b] {
		a, b = b, a
	}
	switch {
	case a == b || b == vector.Null:
		return a
	case a == vector.Null:
		return b
	case a.IsList() && b.IsList():
		return vector.ListOf(Widen(a.Elem(), b.Elem()))
	case a.IsList() || b.IsList() || a == vector.JSON || b == vector.JSON:
		return vector.JSON
	case numberRank[a] == 0:
		return vector.String
	case b == vector.Float:
		return vector.Double
	}
	return b
}
