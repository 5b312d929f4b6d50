/** How much of a long line is shown on each side of the mark. */
const context = 60;

/** The word, quoted text or sign that an error points at. */
const token = /^(?:[\p{L}\p{N}_$]+|"[^"\n]*"?|'[^'\n]*'?|.)/u;

interface Place {
  line: number;
  /** Offsets into the SQL. */
  from: number;
  to: number;
  before: string;
  after: string;
}

/** Reads the "line L:C: " with which a message begins. The server counts characters, and JavaScript UTF-16 units. */
function placeOf(message: string, sql: string): Place | undefined {
  const [, line, column] = (/^line (\d+):(\d+): /.exec(message) ?? []).map(Number);
  if (!line || !column) return undefined;
  const lines = sql.split("\n");
  const text = lines[line - 1];
  if (text === undefined) return undefined;
  const before = Array.from(text)
    .slice(0, column - 1)
    .join("");
  const length = token.exec(text.slice(before.length))?.[0].length ?? 0;
  const after = text.slice(before.length + length);
  const from = lines.slice(0, line - 1).reduce((offset, earlier) => offset + earlier.length + 1, before.length);
  return {
    line,
    from,
    to: from + length,
    before: before.length > context ? `…${before.slice(-context)}` : before,
    after: after.length > context ? `${after.slice(0, context)}…` : after,
  };
}

interface Props {
  sql: string;
  message: string;
  onShow(from: number, to: number): void;
}

export function Failure({ sql, message, onShow }: Props) {
  const place = placeOf(message, sql);
  return (
    <div class="failure" role="alert">
      <p>{message}</p>
      {place && (
        <>
          <pre>
            <span class="line-number">{place.line}</span>
            {place.before}
            <mark>{sql.slice(place.from, place.to) || " "}</mark>
            {place.after}
          </pre>
          <button onClick={() => onShow(place.from, place.to)}>Show in the editor</button>
        </>
      )}
    </div>
  );
}
