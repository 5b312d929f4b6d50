import { isReserved } from "./names";

const kinds = ["comment", "string", "quoted", "number", "word", "symbol"] as const;

export interface Token {
  kind: (typeof kinds)[number];
  text: string;
  from: number;
  to: number;
}

/** The rules of internal/sql/lexer.go, a group for each kind. What is never closed runs to the end. */
const pattern = new RegExp(
  [
    /(?:--|\/\/)[^\r\n]*|\/\*[^]*?(?:\*\/|$)/,
    /[xX]?(?:'[^']*'?)+/,
    /(?:"[^"]*"?)+|(?:`[^`]*`?)+/,
    /(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[\p{L}\p{Nd}_$]*/u,
    /[\p{L}\p{Nd}_$]+/u,
    /<=|>=|<>|!=|==|\|\||::|<<|>>|\S/,
  ]
    .map(({ source }) => `(${source})`)
    .join("|"),
  "gu",
);

export function tokenize(sql: string): Token[] {
  return Array.from(sql.matchAll(pattern), (match) => ({
    kind: kinds.find((_, i) => match[i + 1] !== undefined)!,
    text: match[0],
    from: match.index,
    to: match.index + match[0].length,
  }));
}

export function withoutComments(tokens: Token[]): Token[] {
  return tokens.filter(({ kind }) => kind !== "comment");
}

/** Whether a token is one of these signs, or one of these keywords in any letter case. */
export function is(token: Token | undefined, ...texts: string[]): boolean {
  return (token?.kind === "word" || token?.kind === "symbol") && texts.includes(token.text.toUpperCase());
}

/** The name that a token stands for, if it can be one. */
export function nameOf(token: Token | undefined): string | undefined {
  if (token?.kind === "word") return isReserved(token.text) ? undefined : token.text;
  if (token?.kind !== "quoted") return undefined;
  const quote = token.text[0]!;
  return token.text.slice(1, token.text.endsWith(quote) ? -1 : undefined).replaceAll(quote + quote, quote);
}
