package main

import "strings"

const (
	jsonOS       = `jsonExtractScalar(attributes, '$.device.os', 'STRING')`
	jsonGrams    = `jsonExtractScalar(attributes, '$.grams', 'LONG')`
	jsonCampaign = `JSON_MATCH(attributes, '"$.campaign" = ''c42'' AND "$.device.os" = ''android''')`
	jsonTag      = `JSON_MATCH(attributes, '"$.tags[*]" = ''review''')`
)

// The parts of the queries that each peer spells in its own way, or has a quicker form of.
var (
	duckDBSpelling = strings.NewReplacer(
		jsonOS, `attributes.device.os::VARCHAR`,
		jsonGrams, `attributes.grams::BIGINT`,
		jsonCampaign, `attributes.campaign::VARCHAR = 'c42' AND attributes.device.os::VARCHAR = 'android'`,
		jsonTag, `list_contains(attributes.tags::VARCHAR[], 'review')`,
		`REGEXP_LIKE(`, `regexp_matches(`,
		`percentileCont(`, `quantile_cont(`,
	)
	clickHouseSpelling = strings.NewReplacer(
		jsonOS, `attributes.device.os`,
		jsonGrams, `attributes.grams`,
		jsonCampaign, `attributes.campaign = 'c42' AND attributes.device.os = 'android'`,
		jsonTag, `has(attributes.tags, 'review')`,
		`REGEXP_LIKE(`, `match(`,
		`lag(amount)`, `lag(toNullable(amount))`,
		`percentileCont(amount, 0.95)`, `quantileExactInclusive(0.95)(amount)`,
	)
)
