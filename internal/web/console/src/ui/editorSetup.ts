import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { SQLDialect } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, highlightSpecialChars, keymap, lineNumbers, tooltips } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { keywords, typeNames } from "../sql/names";
import { marks } from "./editorMarks";

export type Language = "sql" | "json";

const dialect = SQLDialect.define({
  keywords: keywords.join(" ").toLowerCase(),
  types: typeNames.join(" ").toLowerCase(),
  identifierQuotes: '"`',
});

/** Classes, so that editor.css holds every colour. */
const highlighting = HighlightStyle.define([
  { tag: tags.keyword, class: "tok-keyword" },
  { tag: tags.string, class: "tok-string" },
  { tag: tags.special(tags.string), class: "tok-name" },
  { tag: tags.propertyName, class: "tok-property" },
  { tag: tags.number, class: "tok-number" },
  { tag: [tags.bool, tags.null, tags.typeName], class: "tok-atom" },
  { tag: tags.comment, class: "tok-comment" },
]);

/** CodeMirror adds a style element, which the policy allows only with the nonce that the server gave this page. */
const nonce = document.querySelector<HTMLElement>("link[rel=stylesheet]")?.nonce ?? "";

/** Left to replace coloured text by itself, Chromium carries the colour over in a style attribute, which the policy refuses. */
const typingOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data, isComposing }, view) {
    const { from, to } = view.state.selection.main;
    if (inputType !== "insertText" || data === null || isComposing || from === to) return false;
    const typed = () => view.state.update(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    if (!view.state.facet(EditorView.inputHandler).some((handle) => handle(view, from, to, data, typed))) view.dispatch(typed());
    return true;
  },
});

/** What every editor has. Tab is left to the browser, so that the keyboard is never trapped. */
export function setup(language: Language): Extension {
  return [
    EditorView.cspNonce.of(nonce),
    language === "sql" ? dialect.language : json(),
    syntaxHighlighting(highlighting),
    lineNumbers(),
    highlightActiveLineGutter(),
    EditorView.lineWrapping,
    highlightSpecialChars(),
    history(),
    indentOnInput(),
    bracketMatching(),
    closeBrackets(),
    typingOverSelection,
    tooltips({ position: "fixed" }),
    marks,
    keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
  ];
}
