import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { yaml } from '@codemirror/lang-yaml';
import { syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics, type Diagnostic as Mark } from '@codemirror/lint';
import { EditorState, type Extension, type Text } from '@codemirror/state';
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from '@codemirror/view';
import { classHighlighter } from '@lezer/highlight';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { cleanText, type Diagnostic, type Excerpt } from '../../core/contract/diagnostic.js';
import './yaml-editor.css';

/** The page's policy refuses the style element that CodeMirror adds unless it has this. */
const styleNonce = document.querySelector<HTMLLinkElement>('link[rel=stylesheet]')?.nonce ?? '';

interface YamlEditorProps {
  /** Each name keeps its own cursor and undo history. */
  readonly name: string;
  readonly text: string;
  /** Without it, the text cannot be changed. */
  readonly onChange?: (text: string) => void;
  /** Undefined while they are being worked out: the old marks then move with the text. */
  readonly diagnostics?: readonly Diagnostic[];
  /** Each new object is selected and focused. */
  readonly reveal?: Excerpt;
}

/** Tab is left to the browser, so the keyboard is never trapped. Ctrl+] and Ctrl+[ indent. */
export function YamlEditor({ name, text, onChange, diagnostics, reveal }: YamlEditorProps): JSX.Element {
  const parent = useRef<HTMLDivElement | null>(null);
  const view = useRef<EditorView | undefined>(undefined);
  const states = useRef(new Map<string, EditorState>());
  const report = useRef(onChange);
  report.current = onChange;

  useLayoutEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, state }) => {
      if (docChanged) report.current?.(state.doc.toString());
    });
    const extensions = [extensionsFor(name, !report.current), listener];
    const state = states.current.get(name) ?? EditorState.create({ doc: cleanText(text), extensions });
    const editor = (view.current = new EditorView({ state, parent: parent.current ?? undefined }));
    return () => {
      states.current.set(name, editor.state);
      editor.destroy();
    };
  }, [name]);

  useLayoutEffect(() => {
    const editor = view.current;
    const insert = cleanText(text);
    if (editor && editor.state.doc.toString() !== insert)
      editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert } });
  }, [name, text]);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || !diagnostics) return;
    const marks = diagnostics
      .filter(({ file }) => file === name)
      .map((each): Mark => ({
        ...rangeOf(editor.state.doc, each),
        severity: 'error',
        message: `${each.message}\n${each.hint}`,
      }));
    editor.dispatch(setDiagnostics(editor.state, marks));
  }, [name, diagnostics]);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || reveal?.file !== name) return;
    const { from, to } = rangeOf(editor.state.doc, reveal);
    editor.dispatch({
      selection: { anchor: from, head: to },
      effects: EditorView.scrollIntoView(from, { y: 'center' }),
    });
    editor.focus();
  }, [reveal]);

  return <div class="yaml-editor" ref={parent} />;
}

function extensionsFor(name: string, readOnly: boolean): Extension {
  return [
    EditorView.cspNonce.of(styleNonce),
    EditorView.contentAttributes.of({ 'aria-label': name, tabindex: '0' }),
    EditorState.readOnly.of(readOnly),
    lineNumbers(),
    highlightSpecialChars({ addSpecialChars: /\p{Default_Ignorable_Code_Point}/u }),
    EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
    history(),
    keymap.of([...defaultKeymap, ...historyKeymap]),
    yaml(),
    syntaxHighlighting(classHighlighter),
  ];
}

/** Left to Chromium, this would carry the old text's colour over in a style attribute, which the policy forbids. */
function typeOverSelection({ inputType, data }: InputEvent, view: EditorView): boolean {
  const { state } = view;
  if (inputType !== 'insertText' || data === null || state.readOnly || state.selection.main.empty)
    return false;
  view.dispatch(state.replaceSelection(data), { scrollIntoView: true, userEvent: 'input.type' });
  return true;
}

/** A diagnostic counts columns in characters, and the editor in UTF-16 units. */
function rangeOf(doc: Text, { line, column, text }: Excerpt): { from: number; to: number } {
  const row = doc.line(Math.min(line, doc.lines));
  const from =
    row.from +
    Array.from(row.text)
      .slice(0, column - 1)
      .join('').length;
  return { from, to: Math.min(from + text.length, doc.length) };
}
