import { Annotation, type Extension } from "@codemirror/state";
import { EditorView, placeholder } from "@codemirror/view";
import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { setMarks, type Mark } from "./editorMarks";
import { setup, type Language } from "./editorSetup";

export type { Mark };

interface Props {
  language: Language;
  /** For screen readers. */
  label: string;
  /** The text is replaced when this changes to something else than the editor holds. */
  value: string;
  onChange?(value: string): void;
  /** Underlined until the text under them is edited. They are placed anew when their content changes. */
  marks?: readonly Mark[] | undefined;
  /** Receives the editor, to move its cursor or read its selection. */
  view?: RefObject<EditorView | null>;

  // The rest are read once.
  id?: string;
  hint?: string;
  extensions?: Extension;
}

const fromProps = Annotation.define<boolean>();

/** CodeMirror. It grows with its text, and scrolls if .code-editor is given a height or a max-height. */
export function CodeEditor(props: Props) {
  const { language, label, value, marks, id, hint } = props;
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const editor = new EditorView({
      parent: host.current!,
      doc: value,
      extensions: [
        props.extensions ?? [],
        setup(language),
        hint ? placeholder(hint) : [],
        EditorView.contentAttributes.of({ "aria-label": label, ...(id && { id }) }),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          if (docChanged && !transactions.some((change) => change.annotation(fromProps))) latest.current.onChange?.(state.doc.toString());
        }),
      ],
    });
    view.current = editor;
    if (props.view) props.view.current = editor;
    return () => editor.destroy();
  }, []);

  useLayoutEffect(() => {
    const editor = view.current!;
    if (editor.state.doc.toString() === value) return;
    editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: value }, annotations: fromProps.of(true) });
  }, [value]);

  useLayoutEffect(() => view.current!.dispatch({ effects: setMarks.of(marks ?? []) }), [JSON.stringify(marks)]);

  return <div ref={host} class="code-editor" />;
}
