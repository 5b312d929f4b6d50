package schema

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
	"github.com/gamay-db/gamay/internal/vector"
)

// A timeSpec is one side of the legacy timeFieldSpec.
type timeSpec struct {
	name     string
	dataType vector.Type
	format   string
	tick     time.Duration
}

// readTimeField reads the legacy timeFieldSpec: one dateTime column, converted if it has two differing sides.
func readTimeField(spec *document.Node) field {
	refuse(spec, unsupportedInField)
	spec.Accept("name", "dataType") // Pinot repeats the outgoing side here
	spec.Get("fieldType").SetText("TIME")
	in := readTimeSpec(spec.Get("incomingGranularitySpec").Required())
	out, outgoing := in, spec.Get("outgoingGranularitySpec")
	if outgoing.Exists() {
		out = readTimeSpec(outgoing)
	}
	f := field{Column: Column{Name: out.name, Type: out.dataType}, kind: dateTime, path: spec.Path()}
	if out.format == "EPOCH" {
		f.time.tick = out.tick
	} else if pattern, found := strings.CutPrefix(out.format, "SIMPLE_DATE_FORMAT:"); found {
		f.time.pattern = pattern
	}
	f.time.dataType = out.dataType
	f.readOptions(spec)
	switch {
	case in == out || f.transform.Expression != "":
	case in.name == out.name:
		outgoing.Failf("differs from the incoming spec, so it needs another name than %q", in.name)
	case in.format != "EPOCH" || out.format != "EPOCH":
		outgoing.Failf("only EPOCH times can be converted")
	default:
		f.transform = Transform{Column: f.Name, Expression: conversion(in, out), ConfigKey: outgoing.Path()}
	}
	return f
}

func readTimeSpec(n *document.Node) timeSpec {
	refuse(n, unsupportedInField)
	spec := timeSpec{name: readColumnName(n.Get("name")), dataType: readDataType(n.Get("dataType"))}
	spec.format = cmp.Or(n.Get("timeFormat").Text(), "EPOCH")
	unit, size := n.Get("timeType").Required().OneOf(unitNames...), cmp.Or(n.Get("timeUnitSize").Int(1, 100_000), 1)
	spec.tick, _ = parseTick(strconv.FormatInt(size, 10), unit) // both parts are checked already
	return spec
}

// conversion returns SQL that recounts an epoch time in other ticks, rounding down, in whole numbers throughout.
func conversion(in, out timeSpec) string {
	divisor, rest := in.tick, out.tick
	for rest != 0 {
		divisor, rest = rest, divisor%rest
	}
	divisor = max(divisor, 1)
	source := `"` + strings.ReplaceAll(in.name, `"`, `""`) + `"`
	return fmt.Sprintf("intDiv(CAST(%s AS LONG) * %d, %d)", source, in.tick/divisor, out.tick/divisor)
}
