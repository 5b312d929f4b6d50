package differential

// A form is a way to compute a value. In its template, {int}, {text} and so on are expressions of that kind,
// {same} is one of the result's kind, every {any} has one kind, and the other holes are listed in constants.
// DuckDB's template, if it needs its own, numbers the holes from {0}.
type form struct {
	result      kind // empty for any
	gamay, duck string
}

var constants = map[string][]string{
	"small":   {"1", "2", "3", "5"},
	"compare": {"=", "=", "<>", "<", "<=", ">", ">="},
	"not":     {"", "NOT "},
	"pattern": {"'a%'", "'%b'", "'%b%'", "'_'", "'c_%'", "'%'", "'a%e_'"},
	"unit":    {"HOUR", "DAY", "WEEK", "MONTH", "YEAR"},
	"field":   {"YEAR", "QUARTER", "MONTH", "DAY", "HOUR"},
	"word":    {"'a'", "'b'", "'ab'"},
	"share":   {"0.25", "0.5", "0.75"},
}

var scalarForms = []form{
	{"", "CASE WHEN {bool} THEN {same} ELSE {same} END", ""},
	{"", "CASE {any} WHEN {any} THEN {same} WHEN {any} THEN {same} END", ""},
	{"", "coalesce({same}, {same})", ""},
	{"", "nullif({same}, {same})", ""},

	// Gamay's arithmetic on INT is in 64 bits.
	{integer, "({int} + {int})", "(CAST({0} AS BIGINT) + {1})"},
	{integer, "({int} - {int})", "(CAST({0} AS BIGINT) - {1})"},
	{integer, "({int} * {small})", "(CAST({0} AS BIGINT) * {1})"},
	{integer, "(({int} % 100) * ({int} % 7))", ""},
	{integer, "({int} % {small})", ""},
	{integer, "(- {int})", ""},
	{integer, "abs({int})", ""},
	{integer, "CAST({bool} AS INTEGER)", ""},
	{integer, "CAST({real} AS BIGINT)", "CAST(trunc({0}) AS BIGINT)"}, // Gamay cuts, and DuckDB rounds
	{integer, "length({text})", ""},
	{integer, "POSITION({word} IN {text})", ""},
	{integer, "EXTRACT({field} FROM {time})", "CAST(EXTRACT({0} FROM {1}) AS BIGINT)"},
	{integer, "arrayLength({ints})", "len({0})"},
	{integer, "{ints}[{small}]", ""},
	{integer, "jsonExtractScalar({json}, '$.n', 'LONG')", "CAST(json_extract({0}, '$.n') AS BIGINT)"},
	// As in Pinot, one NULL makes these NULL.
	{integer, "least({int}, {int})", "CASE WHEN {0} <= {1} THEN {0} WHEN {0} > {1} THEN {1} END"},

	{floating, "({real} + {real})", ""},
	{floating, "({real} - {small})", ""},
	{floating, "({real} * {small})", ""},
	{floating, "(({int} % 1000) / 4)", ""},
	{floating, "CAST({int} % 1000 AS DOUBLE)", ""},
	{floating, "floor({real})", ""},
	{floating, "abs({real})", ""},

	{decimal, "({decimal} + {decimal})", ""},
	{decimal, "({decimal} - {int})", ""},
	{decimal, "({decimal} * {small})", ""},
	{decimal, "CAST({real} AS DECIMAL(18, 2))", ""},
	{decimal, "(- {decimal})", ""},

	{text, "({text} || {text})", ""},
	{text, "upper({text})", ""},
	{text, "reverse({text})", ""},
	{text, "SUBSTRING({text} FROM {small} FOR {small})", ""},
	{text, "replace({text}, {word}, {word})", ""},
	{text, "CAST({int} AS VARCHAR)", ""},
	{text, "CAST({uuid} AS VARCHAR)", ""},
	{text, "bytesToHex({bytes})", "lower(hex({0}))"},
	{text, "jsonExtractScalar({json}, '$.o.s', 'STRING')", "json_extract_string({0}, '$.o.s')"},

	{timestamp, "({time} + INTERVAL '{small}' {unit})", ""},
	{timestamp, "({time} - INTERVAL '1 day 2 hours')", ""},
	{timestamp, "date_trunc('{unit}', {time})", "CAST(date_trunc('{0}', {1}) AS TIMESTAMP)"},

	{binary, "toUtf8({text})", "encode({0})"},

	{boolean, "({bool} AND {bool})", ""},
	{boolean, "({bool} OR {bool})", ""},
	{boolean, "({bool} OR {bool} OR {bool})", ""},
	{boolean, "(NOT {bool})", ""},
	{boolean, "({bool} IS {not}TRUE)", ""},
	{boolean, "({any} IS {not}NULL)", ""},
	{boolean, "({any} IS {not}DISTINCT FROM {any})", ""},
	{boolean, "({any} {not}BETWEEN {any} AND {any})", ""},
	{boolean, "({any} {not}IN ({any}, {any}))", ""},
	{boolean, "({int} {compare} {real})", ""},
	{boolean, "({decimal} {compare} {int})", ""},
	{boolean, "({text} {not}LIKE {pattern})", ""},
	{boolean, "({text} ILIKE {pattern})", ""},
	// A multi-value column matches if any of its elements does.
	{boolean, "({texts} = {word})", "list_contains({0}, {1})"},
	{boolean, "({ints} > {small})", "(list_max({0}) > {1})"},

	{final, "({real} / 3)", "(CAST({0} AS DOUBLE) / 3)"},
	{final, "sqrt(abs({int}))", ""},
	{final, "{ints}", ""},
	{final, "{texts}", ""},
}

// In an aggregate's template, {distinct} may become DISTINCT, and {over} FILTER and OVER.
// DuckDB sums integers in 128 bits, and divides decimals as doubles.
var aggregateForms = []form{
	{"", "min({same}){over}", ""},
	{"", "max({same}){over}", ""},
	{integer, "count(*){over}", ""},
	{integer, "count({distinct}{any}){over}", ""},
	{integer, "sum({distinct}{int}){over}", "CAST(sum({0}{1}){2} AS BIGINT)"},
	{floating, "sum({distinct}{real}){over}", ""},
	{decimal, "sum({distinct}{decimal}){over}", ""},
	{boolean, "bool_and({bool}){over}", ""},
	{boolean, "bool_or({bool}){over}", ""},
	{final, "avg({distinct}{int}){over}", ""},
	{final, "avg({real}){over}", ""},
	{final, "var_pop({real}){over}", ""},
	{final, "covar_samp({real}, {real}){over}", ""},
}

// groupForms are aggregates that are not also tried as window functions.
var groupForms = []form{
	{integer, "count(DISTINCT {any}, {int}){over}", "count(DISTINCT CASE WHEN {0} IS NOT NULL AND {1} IS NOT NULL THEN ({0}, {1}) END){2}"},
	{final, "percentile_cont({share}) WITHIN GROUP (ORDER BY {real}){over}", "quantile_cont(CAST({1} AS DOUBLE), {0}){2}"},
	{integer, "percentile_disc({share}) WITHIN GROUP (ORDER BY {int}){over}", ""},
}
