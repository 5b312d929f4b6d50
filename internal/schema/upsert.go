package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
	"github.com/gamay-db/gamay/internal/vector"
)

const (
	modeFull    = "FULL"
	modePartial = "PARTIAL"
	modeNone    = "NONE"
)

// strategyNames is indexed by Strategy.
var strategyNames = []string{"OVERWRITE", "FORCE_OVERWRITE", "IGNORE", "INCREMENT", "MAX", "MIN", "APPEND", "UNION"}

// upsertConfig is that section of a table config. Under the mode NONE it holds nothing else.
type upsertConfig struct {
	mode                           string
	comparisonColumns              []reference
	deleteColumn, outOfOrderColumn reference
	dropOutOfOrder                 bool
	strategies                     []columnStrategy
	defaultStrategy                columnStrategy // without a name
}

type columnStrategy struct {
	reference
	strategy Strategy
}

func (u *upsertConfig) isOn() bool { return u.mode != modeNone }

func readUpsertConfig(config *document.Node) upsertConfig {
	if !config.Exists() {
		return upsertConfig{mode: modeNone}
	}
	mode, drop := config.Get("mode"), config.Get("dropOutOfOrderRecord")
	mode.SetText(cmp.Or(mode.OneOf(modeFull, modePartial, modeNone), modeFull))
	u := upsertConfig{
		mode: mode.Text(), comparisonColumns: readComparisonColumns(config), dropOutOfOrder: drop.Bool(false),
		deleteColumn: readReference(config.Get("deleteRecordColumn")), outOfOrderColumn: readReference(config.Get("outOfOrderRecordColumn")),
	}
	if !u.isOn() {
		return upsertConfig{mode: modeNone}
	}
	if u.dropOutOfOrder && u.outOfOrderColumn.name != "" {
		drop.Failf("contradicts outOfOrderRecordColumn, which marks the rows that this would drop; keep one")
	}
	if u.mode == modePartial {
		refuse(config, unsupportedInPartialUpsert)
		u.defaultStrategy = readStrategy("", config.Get("defaultPartialUpsertStrategy"))
		for _, member := range config.Get("partialUpsertStrategies").Members() {
			u.strategies = append(u.strategies, readStrategy(member.Key(), member.Required()))
		}
	}
	return u
}

func readComparisonColumns(config *document.Node) (columns []reference) {
	for _, item := range config.Get("comparisonColumns").Items() {
		if slices.Contains(namesOf(columns), item.Text()) {
			item.Failf("column %s is listed twice", vector.Excerpt(item.Text()))
		}
		columns = append(columns, readReference(item.Required()))
	}
	switch single := config.Get("comparisonColumn"); {
	case single.Text() == "":
	case len(columns) == 0:
		columns = append(columns, readReference(single))
	case len(columns) > 1 || columns[0].name != single.Text():
		single.Failf("contradicts comparisonColumns; keep one")
	}
	return columns
}

func readStrategy(column string, n *document.Node) columnStrategy {
	place := max(slices.Index(strategyNames, n.OneOf(strategyNames...)), 0)
	return columnStrategy{reference{column, n.Path()}, Strategy(place)}
}

func isSingle(f field) bool { return !f.Type.IsList() }

// resolveKey finds the primary key that a section of the table config needs.
func resolveKey(s *Schema, complaint string) (key []int, err error) {
	if len(s.key) == 0 {
		return nil, errors.New(complaint + " needs primaryKeyColumns in its schema")
	}
	for _, name := range s.key {
		place, err := s.find(reference{name, "primaryKeyColumns"}, "single-value", isSingle)
		if err != nil {
			return nil, err
		}
		key = append(key, place)
	}
	return key, nil
}

// resolve fills in the Key and the Upsert of a definition that has its columns.
func (u *upsertConfig) resolve(s *Schema, def *Definition) (err error) {
	if def.Key, err = resolveKey(s, "upsertConfig: an upsert table"); err != nil {
		return err
	}
	upsert := &Upsert{DropOutOfOrder: u.dropOutOfOrder}
	for _, column := range u.comparisonColumns {
		place, err := s.find(column, "single-value", isSingle)
		if err != nil {
			return err
		}
		upsert.ComparisonColumns = append(upsert.ComparisonColumns, place)
	}
	upsert.DeleteColumn, err = s.find(u.deleteColumn, "a single BOOLEAN, STRING or number", func(f field) bool {
		return f.Type == vector.Bool || f.Type == vector.String || f.Type.IsNumeric()
	})
	if err != nil {
		return err
	}
	upsert.OutOfOrderColumn, err = s.find(u.outOfOrderColumn, "a single BOOLEAN with no other role", func(f field) bool {
		return f.Type == vector.Bool && f.Name != u.deleteColumn.name && !slices.Contains(slices.Concat(s.key, namesOf(u.comparisonColumns)), f.Name)
	})
	if def.Upsert = upsert; err == nil && u.mode == modePartial {
		upsert.Strategies, err = u.resolveStrategies(s, def)
	}
	return err
}

func (u *upsertConfig) resolveStrategies(s *Schema, def *Definition) ([]Strategy, error) {
	if !s.nullByColumn && !def.Columns[0].Nullable {
		return nil, errors.New("upsertConfig.mode: PARTIAL must tell a missing value from a default; " +
			"set enableColumnBasedNullHandling in the schema, or tableIndexConfig.nullHandlingEnabled")
	}
	unmerged := slices.Concat(def.Key, def.Upsert.ComparisonColumns)
	if len(def.Upsert.ComparisonColumns) == 0 {
		unmerged = append(unmerged, def.TimeColumn)
	}
	chosen := map[int]columnStrategy{}
	for _, given := range u.strategies {
		place, err := s.find(given.reference, "merged: it is a key or comparison column", func(f field) bool {
			return !slices.Contains(unmerged, s.places[f.Name])
		})
		if err != nil {
			return nil, err
		}
		chosen[place] = given
	}
	unmerged = append(unmerged, def.Upsert.DeleteColumn, def.Upsert.OutOfOrderColumn)
	strategies := make([]Strategy, len(s.fields))
	for place, f := range s.fields {
		choice, given := chosen[place]
		if !given && !slices.Contains(unmerged, place) {
			choice = u.defaultStrategy
		}
		if need := choice.strategy.unmetNeed(f); need != "" {
			return nil, fmt.Errorf("%s: %s needs %s, and column %q (%s, at %s) is not one", choice.path, strategyNames[choice.strategy], need, f.Name, f.Type, f.path)
		}
		strategies[place] = choice.strategy
	}
	return strategies, nil
}

// unmetNeed describes the columns that a strategy works on, or returns "" if f is one of them.
func (s Strategy) unmetNeed(f field) string {
	switch {
	case s == Increment && (!f.Type.IsNumeric() || f.kind == dateTime):
		return "a single number that is no time"
	case (s == Max || s == Min) && f.Type.IsList():
		return "a single value"
	case (s == Append || s == Union) && !f.Type.IsList():
		return "a multi-value column"
	}
	return ""
}
