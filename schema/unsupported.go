package schema

import (
	"regexp"

	"github.com/gamay-db/gamay/schema/internal/document"
)

// A refusal is a setting that would change results, or is needed to connect, and that Gamay does not have yet.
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
		{"name", matches(`^__(header|metadata)\$`), "the record columns __header$ and __metadata$"},
		{"name", matches(`.__(KEYS|VALUES)$`), "the implicit map columns __KEYS and __VALUES"},
		{"transformFunction", isGroovy, groovy},
	}

	unsupportedInTable = []refusal{
		{"tableType", is("OFFLINE"), "OFFLINE tables"},
		{"isDimTable", isTrue, "dimension tables"},
		{"upsertConfig/mode", is("PARTIAL"), "PARTIAL upserts"},
		{"upsertConfig/comparisonColumns", isSeveral, "several comparison columns"},
		{"upsertConfig/dropOutOfOrderRecord", isTrue, "dropping out-of-order records"},
		{"upsertConfig/outOfOrderRecordColumn", isFilled, "marking out-of-order records"},
		{"dedupConfig", func(n *document.Node) bool { return n.Get("dedupEnabled").Bool(true) }, "deduplication"},
		{"tableIndexConfig/aggregateMetrics", isTrue, "aggregation during ingestion"},
		{"ingestionConfig/aggregationConfigs", isFilled, "aggregation during ingestion"},
		{"ingestionConfig/complexTypeConfig", (*document.Node).Exists, "flattening and unnesting"},
		{"ingestionConfig/enrichmentConfigs", isFilled, "record enrichment"},
		{"ingestionConfig/sourceFieldConfigs", isFilled, "source field settings"},
		{"ingestionConfig/schemaConformingTransformerConfig", (*document.Node).Exists, "the schema-conforming transformer"},
		{"ingestionConfig/continueOnError", isTrue, "keeping a row whose transform failed"},
		{"ingestionConfig/rowTimeValueCheck", isTrue, "the check of each row's time"},
		{"ingestionConfig/transformConfigs/[]/transformFunction", isGroovy, groovy},
		{"ingestionConfig/filterConfig/filterFunction", isGroovy, groovy},
		{"ingestionConfig/debeziumConfig/enabled", isNot("true"), "turning Debezium handling off"},
		{"ingestionConfig/debeziumConfig/deletes", isNot("apply"), `any value but "apply"`},
		{"ingestionConfig/debeziumConfig/truncates", isNot("apply"), `any value but "apply"`},
		{"ingestionConfig/debeziumConfig/unavailableValuePlaceholder", isNot("__debezium_unavailable_value"), "another placeholder"},
		{"ingestionConfig/debeziumConfig/columnTypes", isFilled, "declared logical types"},
		{"ingestionConfig/debeziumConfig/autoAddColumns", isTrue, "adding columns automatically"},
		{"ingestionConfig/streamIngestionConfig/streamConfigMaps", isSeveral, "several topics in one table"},
		{"query/expressionOverrideMap", isFilled, "expression overrides"},
		{"task/taskTypeConfigsMap/*", isRowChangingTask, "tasks that add, remove or roll up rows"},
	}

	// Stream settings are tested with their variables filled in.
	unsupportedInStream = []refusal{
		{"streamType", isNot("kafka"), "streams other than Kafka"},
		{kafka + "decoder.class.name", isOtherDecoder, "decoders other than JSON"},
		{kafka + "decoder.prop.jsonFormat", isNot("text", "json", "auto"), "binary JSON formats"},
		{kafka + "metadata.populate", isTrue, "record metadata and header columns"},
		{"stopOnDecodeError", isTrue, "stopping at a bad message"},
		{"security.protocol", isNot("PLAINTEXT"), saslOrTLS},
		{consumerPrefix + "security.protocol", isNot("PLAINTEXT"), saslOrTLS},
		{kafka + "ssl.*", isFilled, saslOrTLS},
		{kafka + "broker.list", matches(`(?i)(SSL|SASL_PLAINTEXT)://`), saslOrTLS},
	}
)

const (
	groovy    = "Groovy (write a SQL expression instead)"
	saslOrTLS = "SASL and TLS connections to Kafka"
)

var (
	isGroovy          = matches(`(?i)^\s*groovy\s*\(`)
	isJSONDecoder     = matches(`(^|\.)(Kafka)?JSONMessageDecoder\s*$`)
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

func isTrue(n *document.Node) bool         { return n.Bool(false) }
func isFilled(n *document.Node) bool       { return !n.IsEmpty() }
func isSeveral(n *document.Node) bool      { return len(n.Items()) > 1 }
func isOtherDecoder(n *document.Node) bool { return !isJSONDecoder(n) }

func is(word string) func(*document.Node) bool {
	return func(n *document.Node) bool { return n.Is(word) }
}

func isNot(words ...string) func(*document.Node) bool {
	return func(n *document.Node) bool { return !n.Is(words...) }
}

func matches(pattern string) func(*document.Node) bool {
	compiled := regexp.MustCompile(pattern)
	return func(n *document.Node) bool { return compiled.MatchString(n.Text()) }
}
