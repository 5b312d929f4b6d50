package schema

import (
	"fmt"
	"strings"
	"testing"
)

func TestIndexesAreReadFromEitherPlaceAndChecked(t *testing.T) {
	const columns = `{"schemaName":"t","dimensionFieldSpecs":[{"name":"n","dataType":"INT"},{"name":"doc","dataType":"JSON"},
		{"name":"flag","dataType":"BOOLEAN"},{"name":"tags","dataType":"STRING","singleValueField":false}]}`
	for config, want := range map[string]string{
		`"tableIndexConfig":{"invertedIndexColumns":["tags","n","n"],"rangeIndexColumns":["n"],"sortedColumn":[""]}`:                                           "n inverted; n range; tags inverted; ",
		`"tableIndexConfig":{"sortedColumn":["n","flag"]}`:                                                                                                     "flag range; n sorted; ",
		`"tableIndexConfig":{"bloomFilterColumns":["n"],"bloomFilterConfigs":{"n":{"fpp":0.001,"loadOnHeap":true}}}`:                                           "n bloom 0.001; ",
		`"tableIndexConfig":{"jsonIndexConfigs":{"doc":{"maxLevels":2,"excludeArray":true,"excludePaths":["$.a"]}}}`:                                           "doc json {2 true [] [$.a] []}; ",
		`"fieldConfigList":[{"name":"n","indexTypes":["RANGE","TEXT"],"indexes":{"bloom":{},"fst":{}}},{"name":"doc","indexType":"JSON"}]`:                     "doc json; n bloom; n range; ",
		`"tableIndexConfig":{"invertedIndexColumns":["n"]},"fieldConfigList":[{"name":"n","indexes":{"inverted":{"disabled":true},"json":{"disabled":true}}}]`: "",

		`"tableIndexConfig":{"rangeIndexColumns":["n","m"]}`:        "tableIndexConfig.rangeIndexColumns[1]: ...",
		`"tableIndexConfig":{"rangeIndexColumns":"n"}`:              "table config: tableIndexConfig.rangeIndexColumns: ...",
		`"tableIndexConfig":{"jsonIndexColumns":["n"]}`:             `tableIndexConfig.jsonIndexColumns[0]: column "n" (INT...`,
		`"tableIndexConfig":{"sortedColumn":["tags"]}`:              `tableIndexConfig.sortedColumn[0]: column "tags"...`,
		`"tableIndexConfig":{"bloomFilterConfigs":{"flag":{}}}`:     `tableIndexConfig.bloomFilterConfigs.flag: column "flag"...`,
		`"tableIndexConfig":{"bloomFilterConfigs":{"n":{"fpp":2}}}`: "table config: tableIndexConfig.bloomFilterConfigs.n.fpp: must be...",
		`"fieldConfigList":[{"name":"m","indexType":"INVERTED"}]`:   "fieldConfigList[0].name: ...",
	} {
		var got string
		def, err := Define(columns, `{"tableName":"t","tableType":"REALTIME",`+config+`}`)
		if err != nil {
			got, def = err.Error(), &Definition{}
		}
		for _, x := range def.Indexes {
			got += fmt.Sprint(x.Column, " ", x.Kind)
			if x.FalsePositives > 0 {
				got += fmt.Sprint(" ", x.FalsePositives)
			} else if x.Paths.MaxLevels > 0 {
				got += fmt.Sprint(" ", x.Paths)
			}
			got += "; "
		}
		if start, isError := strings.CutSuffix(want, "..."); got != want && (!isError || !strings.HasPrefix(got, start)) {
			t.Errorf("%s:\n got %s\nwant %s", config, got, want)
		}
	}
}
