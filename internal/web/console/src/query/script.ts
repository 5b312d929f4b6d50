// The editor's text as a list of statements.

import { StateField, type EditorState, type Extension } from "@codemirror/state";
import { Decoration, EditorView } from "@codemirror/view";
import { splitStatements, statementAt, type Range } from "../sql/statements";
import { is, tokenize, withoutComments } from "../sql/tokens";

/** A statement, and where the editor has it. */
export interface Placed {
  sql: string;
  from: number;
}

const statements = StateField.define<Range[]>({
  create: ({ doc }) => splitStatements(doc.toString()),
  update: (before, { docChanged, newDoc }) => (docChanged ? splitStatements(newDoc.toString()) : before),
});

function chosenRange(state: EditorState): Range | undefined {
  const { main } = state.selection;
  return main.empty ? statementAt(state.doc.toString(), state.field(statements), main.head) : main;
}

/** What Run would run: the selection, or else the statement at the cursor. */
export function chosen(state: EditorState): Placed | undefined {
  const range = chosenRange(state);
  const sql = range && state.sliceDoc(range.from, range.to);
  return range && sql?.trim() ? { sql, from: range.from } : undefined;
}

const chosenLine = Decoration.line({ class: "cm-chosen" });

/** Where there are several statements, a bar shows which one would run. */
export const script: Extension = [
  statements,
  EditorView.decorations.compute([statements, "selection"], (state) => {
    const range = state.field(statements).length > 1 && state.selection.main.empty && chosenRange(state);
    if (!range) return Decoration.none;
    const [first, last] = [state.doc.lineAt(range.from).number, state.doc.lineAt(range.to).number];
    return Decoration.set(Array.from({ length: last - first + 1 }, (_, i) => chosenLine.range(state.doc.line(first + i).from)));
  }),
];

/** Puts the cursor in a statement, which is added at the end unless it is there. What the user wrote stays. */
export function bringUp(view: EditorView, statement: string): Placed {
  const { state } = view;
  const sql = state.toText(statement.trim()).toString();
  const text = state.doc.toString();
  const present = state.field(statements).find(({ from, to }) => text.slice(from, to) === sql);
  if (present) {
    view.dispatch({ selection: { anchor: present.to }, scrollIntoView: true });
    return { sql, from: present.from };
  }
  const last = withoutComments(tokenize(text)).at(-1);
  const end = text.trimEnd().length;
  const changes = state.changes([
    last && !is(last, ";") ? { from: last.to, insert: ";" } : [],
    { from: end, to: text.length, insert: (end > 0 ? "\n\n" : "") + sql },
  ]);
  const from = changes.newLength - sql.length;
  view.dispatch({ changes, selection: { anchor: changes.newLength }, scrollIntoView: true });
  return { sql, from };
}

/** Where a statement that was run is now, if it has not been edited since. */
export function find(text: string, { sql, from }: Placed): number | undefined {
  const at = text.startsWith(sql, from) ? from : text.indexOf(sql);
  return at < 0 ? undefined : at;
}
