import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, type DecorationSet } from "@codemirror/view";

// CodeMirror's lint package draws its underline with a data: image, which the content security policy refuses.

/** A mistake, between two offsets of the text. */
export interface Mark {
  from: number;
  to: number;
  message: string;
}

export const setMarks = StateEffect.define<readonly Mark[]>();

function underline(marks: readonly Mark[], length: number): DecorationSet {
  if (length === 0) return Decoration.none;
  const ranges = marks.map(({ from, to, message }) => {
    const start = Math.max(0, Math.min(from, length - 1)); // what is missing at the end marks the last character
    const end = Math.min(Math.max(to, start + 1), length);
    return Decoration.mark({ class: "cm-mistake", attributes: { title: message } }).range(start, end);
  });
  return Decoration.set(ranges, true);
}

export const marks = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shown, { effects, changes, newDoc }) {
    for (const effect of effects) if (effect.is(setMarks)) return underline(effect.value, newDoc.length);
    return shown.update({ filter: (from, to) => !changes.touchesRange(from, to) }).map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
