// The left side: one view, and a state for each file that has been opened, with its own undo.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintKeymap } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { type ChangeSpec, EditorState, type Extension, Transaction, type TransactionSpec } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { diffLines } from "diff";

import type { Engine } from "../engine/client.ts";
import type { Change, Project } from "../files/project.ts";
import { isSource } from "../files/store.ts";
import type { Place } from "../protocol.ts";
import { Signal, element } from "../support.ts";
import { indentation } from "./indent.ts";
import { colours, transcript, zlisp } from "./language.ts";
import { LIBRARY, find, nameOf } from "./places.ts";
import { shading } from "./shading.ts";
import { wrapping } from "./wrapping.ts";

export class Editor {
  readonly view: EditorView;
  /** The file on show. */
  name = "";
  readonly opened = new Signal();
  readonly typed = new Signal();
  /** What the language server adds to a source. It must be given before one is opened. */
  assistance: Extension = [];

  #project: Project;
  #engine: Engine;
  #states = new Map<string, EditorState>();
  #scrolls = new Map<string, TransactionSpec>();
  #bodyForms = new Set<string>();

  constructor(project: Project, engine: Engine) {
    this.#project = project;
    this.#engine = engine;
    this.view = new EditorView({
      parent: element("editor"),
      dispatchTransactions: (transactions, view) => {
        view.update(transactions);
        if (transactions.some((it) => it.docChanged)) this.#save(this.name, view.state);
        if (transactions.some((it) => it.docChanged && it.annotation(Transaction.userEvent))) this.typed.send();
      },
    });
    project.changed.listen((change) => this.#follow(change));
  }

  async learnIndentation(): Promise<void> {
    for (const form of await this.#engine.ask("bodyForms", {})) this.#bodyForms.add(form);
  }

  open(name: string): void {
    if (name === this.name) return;
    if (this.name) this.#states.set(this.name, this.view.state);
    this.#scrolls.set(this.name, { effects: this.view.scrollSnapshot() });
    this.view.setState(this.state(name));
    this.name = name;
    this.view.dispatch(this.#scrolls.get(name) ?? { scrollIntoView: true });
    this.opened.send();
  }

  /** Selects it, or just the `sentence` in it. */
  async goTo(place: Place, sentence?: string): Promise<void> {
    const name = nameOf(place);
    if (place.isLibrary && !this.#states.has(name)) {
      this.#states.set(name, this.#newState(name, await this.#engine.ask("library", { name: place.file }), true));
    } else if (!place.isLibrary && this.#project.content(name) === undefined) {
      throw new Error(`${name} is not one of the game's files.`);
    }
    this.open(name);
    const { from, to } = find(this.view.state.doc, place, sentence);
    const [spot, frame] = [this.view.coordsAtPos(from), this.view.scrollDOM.getBoundingClientRect()];
    const isInView = spot !== null && spot.top > frame.top && spot.bottom < frame.bottom;
    const effects = EditorView.scrollIntoView(from, { y: isInView ? "nearest" : "center" });
    this.view.dispatch({ selection: { anchor: from, head: to }, effects });
    this.view.focus();
  }

  state(name: string): EditorState {
    if (name === this.name) return this.view.state;
    const content = this.#project.content(name) ?? "";
    const text = typeof content === "string" ? content : `; ${name} cannot be shown: ${content.problem}`;
    return this.#states.get(name) ?? this.#newState(name, text, typeof content !== "string");
  }

  /** For any file, whether or not it is on show. */
  apply(name: string, spec: TransactionSpec): void {
    if (name === this.name) return this.view.dispatch(spec);
    const { state, docChanged } = this.state(name).update(spec);
    this.#states.set(name, state);
    if (docChanged) this.#save(name, state);
  }

  #save(name: string, state: EditorState): void {
    const text = state.doc.toString();
    if (!state.readOnly && text !== this.#project.text(name)) this.#project.write(name, text);
  }

  #follow({ name, by }: Change): void {
    if (name !== this.name && !this.#states.has(name)) return;
    const [content, state] = [this.#project.content(name), this.state(name)];
    if (typeof content === "string" && !state.readOnly) {
      const old = state.doc.toString();
      // Undo is for what was done here. It must not quietly take back another editor's work.
      if (old !== content)
        this.apply(name, {
          changes: changesBetween(old, content),
          annotations: Transaction.addToHistory.of(by === "studio"),
        });
      return;
    }
    this.#states.delete(name);
    this.#scrolls.delete(name);
    if (name !== this.name) return;
    this.name = "";
    this.open(content === undefined ? (this.#project.names[0] ?? name) : name);
  }

  #newState(name: string, doc: string, isReadOnly: boolean): EditorState {
    const label = name.startsWith(LIBRARY) ? `The library's ${name.slice(LIBRARY.length)}` : `Source of ${name}`;
    const forSource = [zlisp, indentation(this.#bodyForms), closeBrackets(), bracketMatching(), this.assistance];
    return EditorState.create({
      doc,
      extensions: [
        isSource(name) ? forSource : /\.txt$/.test(name) ? [] : transcript,
        keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
        [history(), lineNumbers(), highlightActiveLineGutter(), highlightSpecialChars(), colours, shading],
        wrapping,
        // The list of mistakes must not come up over the line that is being typed.
        EditorView.cursorScrollMargin.of({ x: 5, y: 100 }),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorState.readOnly.of(isReadOnly),
      ],
    });
  }
}

/** As small as is quick to find, so that the cursor stays where it was. */
function changesBetween(old: string, text: string): ChangeSpec {
  const parts = diffLines(old, text, { maxEditLength: 500 });
  if (!parts) return { from: 0, to: old.length, insert: text };
  const changes: ChangeSpec[] = [];
  let from = 0;
  for (const { value, added, removed } of parts) {
    if (added) changes.push({ from, insert: value });
    if (removed) changes.push({ from, to: from + value.length });
    if (!added) from += value.length;
  }
  return changes;
}
