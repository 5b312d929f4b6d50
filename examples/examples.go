// Package examples holds the schemas and table configs of the quickstart's shop, as Pinot would take them. They are
// embedded so that `gamay quickstart` works in any folder; README.md says how to post them to a server of your own.
package examples

import "embed"

// Files holds NAME-schema.json and NAME-table.json for each table, and the statements of the two materialized views.
//
//go:embed *.json customer-totals.sql customer-orders.sql
var Files embed.FS
