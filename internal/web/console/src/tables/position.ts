// A table stores a place in any database's log as two numbers, and not which database it was.

import type { Position } from "../api/inspection";

const hex = (n: bigint, digits = 0) => n.toString(16).padStart(digits, "0");

/** Each undoes the packing of one connector's position. */
export const notations = {
  "As stored": (high, low) => (high === 0n ? `${low}` : `${high}, ${low}`),
  PostgreSQL: (_, low) => `LSN ${hex(low >> 32n)}/${hex(low & 0xffffffffn)}`.toUpperCase(),
  "MySQL, MariaDB": (high, low) => `file ${high}, pos ${low >> 24n}, row ${low & 0xffffffn}`,
  "SQL Server": (high, low) => `commit LSN ${hex(high >> 32n, 8)}:${hex(high & 0xffffffffn, 8)}:${hex(low >> 48n, 4)}`,
  Oracle: (high, low) => `SCN ${low}, commit ${high}`,
} satisfies Record<string, (high: bigint, low: bigint) => string>;

export type Notation = keyof typeof notations;

export function describePosition({ epoch, snapshot, high, low }: Position, notation: Notation): string {
  return [notations[notation](BigInt(high), BigInt(low)), snapshot && "snapshot", epoch > 0 && `epoch ${epoch}`].filter(Boolean).join(" · ");
}
