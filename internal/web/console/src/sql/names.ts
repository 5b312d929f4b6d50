const words = (text: string) => text.trim().split(/\s+/);

/** The words that the parser does not take for a name, anywhere or after an expression. A test in internal/sql checks it. */
const reserved = words(`
  SELECT FROM WHERE GROUP HAVING ORDER LIMIT DISTINCT BETWEEN LIKE ILIKE CASE WHEN THEN ELSE END AND OR NOT IN IS AS ON NULL
  TRUE FALSE JOIN UNION INTERSECT EXCEPT WITH OFFSET FETCH OPTION WINDOW OVER MINUS QUALIFY INNER LEFT RIGHT FULL CROSS NATURAL
  ASOF SEMI ANTI USING MATCH_CONDITION LATERAL VALUES ALL INTERVAL CURRENT_DATE CURRENT_TIMESTAMP LOCALTIMESTAMP`);

export const keywords = reserved.concat(
  words(`
  BY ASC DESC NULLS FIRST LAST OUTER EXISTS ANY CAST TRY_CAST FILTER PARTITION ROWS RANGE UNBOUNDED PRECEDING FOLLOWING CURRENT
  ROW ARRAY UNNEST ORDINALITY ROLLUP CUBE GROUPING SETS ESCAPE SET EXPLAIN ANALYZE SHOW TABLES DESCRIBE CREATE REPLACE DROP VIEW`),
);

export const typeNames = words("BOOLEAN INT INTEGER LONG BIGINT FLOAT DOUBLE BIG_DECIMAL DECIMAL TIMESTAMP STRING VARCHAR JSON BYTES UUID");

const reservedSet = new Set(reserved);

export function isReserved(word: string): boolean {
  return reservedSet.has(word.toUpperCase());
}

export function inQuotes(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A name as SQL has to spell it: bare if it can be. */
export function quoteName(name: string): string {
  return /^[\p{L}_][\p{L}\p{Nd}_$]*$/u.test(name) && !isReserved(name) ? name : inQuotes(name);
}

export function firstRowsOf(table: string): string {
  return `SELECT * FROM ${quoteName(table)} LIMIT 100`;
}
