package schema

import (
	"regexp"

	"github.com/gamay-db/gamay/internal/schema/internal/document"
)

// A refusal is a setting that would change results and that Gamay does not have yet.
// To support one, delete its line and read its key. docs/configuration.md repeats the list.
type refusal struct {
	path    string // as for document.Node.Select
	when    func(*document.Node) bool
	feature string
}

var (
	unsupportedInSchema = []refusal{
		{"complexFieldSpecs", isFilled, "complex fields (declare a JSON column instead)"},
	}

	unsupportedInField = []refusal{
		{"allowTrailingZeros", isTrue, "keeping the trailing zeros of decimals"},
		{"virtualColumnProvider", isFilled, "custom virtual columns"},
	}

	unsupportedInTable = []refusal{
		{"isDimTable", isTrue, "dimension tables"},
		{"tableIndexConfig/aggregateMetrics", isTrue, "aggregation during ingestion"},
		{"ingestionConfig/aggregationConfigs", isFilled, "aggregation during ingestion"},
		{"ingestionConfig/enrichmentConfigs", isFilled, "record enrichment"},
		{"ingestionConfig/sourceFieldConfigs", isFilled, "source field settings"},
		{"ingestionConfig/schemaConformingTransformerConfig", (*document.Node).Exists, "the schema-conforming transformer"},
		{"ingestionConfig/rowTimeValueCheck", isTrue, "the check of each row's time"},
		{"ingestionConfig/streamIngestionConfig/streamConfigMaps", isSeveral, "several topics in one table"},
		{"query/expressionOverrideMap", isFilled, "expression overrides"},
		{"task/taskTypeConfigsMap/*", isRowChangingTask, "tasks that add, remove or roll up rows"},
	}

	unsupportedInPartialUpsert = []refusal{
		{"partialUpsertMergerClass", isFilled, "custom mergers"},
		{"postPartialUpsertTransformConfigs", isFilled, "transforms of the merged row"},
	}

	// Stream settings are tested with their variables filled in.
	unsupportedInStream = []refusal{
		{"streamType", isNot("kafka"), "streams other than Kafka"},
		{kafka + "decoder.prop.jsonFormat", isNot("text", "json", "auto"), "binary JSON formats"},
	}
)

var (
	isRowChangingTask = func(n *document.Node) bool { return rowChangingTasks.MatchString(n.Key()) }
	rowChangingTasks  = regexp.MustCompile(`^(Purge|MergeRollup|RealtimeToOfflineSegments|SegmentGenerationAndPush)Task$`)
)

func refuse(n *document.Node, refusals []refusal) {
	for _, r := range refusals {
		for _, found := range n.Select(r.path) {
			r.check(found)
		}
	}
}

func (r refusal) check(n *document.Node) {
	if r.when(n) {
		n.Failf("not supported yet: %s", r.feature)
	}
}

func isTrue(n *document.Node) bool    { return n.Bool(false) }
func isFilled(n *document.Node) bool  { return !n.IsEmpty() }
func isSeveral(n *document.Node) bool { return len(n.Items()) > 1 }

func isNot(words ...string) func(*document.Node) bool {
	return func(n *document.Node) bool { return !n.Is(words...) }
}
