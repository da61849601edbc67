// What the language server does for the editor when asked: completion, hover, definitions, renaming and tidying.

import {
  type Completion,
  type CompletionContext,
  type CompletionResult,
  acceptCompletion,
  autocompletion,
  moveCompletionSelection,
} from "@codemirror/autocomplete";
import { syntaxTree } from "@codemirror/language";
import type { Extension, Text } from "@codemirror/state";
import { EditorView, type KeyBinding, type Tooltip, hoverTooltip, keymap } from "@codemirror/view";
import { make } from "#page/dom.js";

import type { Engine } from "../engine/client.ts";
import type { Project } from "../files/project.ts";
import type { Range } from "../protocol.ts";
import { askFor, tell } from "../window/dialogs.ts";
import { render } from "../window/markdown.ts";
import { notify, orNotify } from "../window/notices.ts";
import type { Editor } from "./editor.ts";
import { WORD } from "./language.ts";
import { nameOf, placeAt, positionOf, stretchOf, uriOf } from "./places.ts";

type Markup = { value: string };
type Edit = { range: Range; newText: string };
type Offer = { label: string; detail?: string; documentation?: Markup; textEdit: Edit };

interface Answers {
  completion: Offer[];
  hover: { contents: Markup; range: Range };
  definition: { uri: string; range: Range };
  prepareRename: Range | { range: Range };
  rename: { changes: Record<string, Edit[]> };
  formatting: Edit[];
}

export class Assistant {
  readonly extension: Extension;

  #editor: Editor;
  #project: Project;
  #engine: Engine;
  #openFiles: () => string[];

  constructor(editor: Editor, project: Project, engine: Engine, openFiles: () => string[]) {
    this.#editor = editor;
    this.#project = project;
    this.#engine = engine;
    this.#openFiles = openFiles;
    const bind = (key: string, action: () => Promise<void>): KeyBinding => ({
      key,
      run: () => Boolean(orNotify(action)),
    });
    this.extension = [
      // Nothing is chosen at first, so that Enter after a name of one's own starts a new line and leaves it alone.
      autocompletion({ override: [(context) => this.#complete(context)], icons: false, selectOnOpen: false }),
      hoverTooltip((view, offset) => this.#hover(view.state.doc, offset), { hideOnChange: true }),
      keymap.of([
        { key: "Tab", run: takeOffer },
        bind("F1", () => this.describe()),
        bind("F2", () => this.rename()),
        bind("F12", () => this.goToDefinition()),
        bind("Mod-b", () => this.goToDefinition()),
        bind("Shift-Alt-f", () => this.tidy()),
      ]),
      EditorView.domEventHandlers({
        click: (event) => void ((event.ctrlKey || event.metaKey) && orNotify(() => this.goToDefinition())),
      }),
    ];
  }

  /** What hovering shows, for the keyboard. */
  async describe(): Promise<void> {
    const hover = await this.#ask("hover");
    if (hover) await tell("About this name", render(hover.contents.value));
    else notify("Put the cursor on a name to see what it means.");
  }

  async goToDefinition(): Promise<void> {
    const location = await this.#ask("definition");
    if (location) await this.#editor.goTo(placeAt(location.uri, location.range));
    else notify("The cursor is not on a name that is defined anywhere.");
  }

  async rename(): Promise<void> {
    const { state } = this.#editor.view;
    const prepared = await this.#ask("prepareRename");
    if (!prepared) return notify("Put the cursor on a name of your own to rename it.");
    const { from, to } = stretchOf(state.doc, "range" in prepared ? prepared.range : prepared);
    await askFor("Rename everywhere", "New name", state.sliceDoc(from, to), "Rename", async (newName) => {
      const renaming = await this.#askForEdits("rename", { newName });
      for (const [uri, edits] of Object.entries(renaming?.changes ?? {}))
        this.#apply(nameOf(placeAt(uri, edits[0].range)), edits);
    });
    this.#editor.view.focus();
  }

  async tidy(): Promise<void> {
    const name = this.#editor.name;
    const edits = await this.#askForEdits("formatting", {});
    if (edits) this.#apply(name, edits);
    else notify("This file cannot be tidied until its brackets and quotation marks are all closed.");
    this.#editor.view.focus();
  }

  #apply(name: string, edits: Edit[]): void {
    const { doc } = this.#editor.state(name);
    if (this.#editor.state(name).readOnly) return;
    this.#editor.apply(name, {
      changes: edits.map(({ range, newText }) => ({ ...stretchOf(doc, range), insert: newText })),
    });
  }

  /** Edits that were worked out for another text would damage this one. */
  async #askForEdits<M extends keyof Answers>(method: M, more: object): Promise<Answers[M] | null> {
    const before = this.#project.snapshot();
    const answer = await this.#ask(method, undefined, more);
    if (!this.#project.stillHas(before)) throw new Error("The source changed meanwhile. Try again.");
    return answer;
  }

  async #ask<M extends keyof Answers>(method: M, offset?: number, more = {}): Promise<Answers[M] | null> {
    const { doc, selection } = this.#editor.view.state;
    const params = {
      textDocument: { uri: uriOf(this.#editor.name) },
      position: positionOf(doc, offset ?? selection.main.from),
      ...more,
    };
    const request = { open: this.#openFiles(), method: `textDocument/${method}`, params };
    return (await this.#engine.ask("ask", request, this.#project.snapshot())) as Answers[M] | null;
  }

  async #complete(context: CompletionContext): Promise<CompletionResult | null> {
    const isProse = ["string", "comment"].includes(syntaxTree(context.state).resolveInner(context.pos, -1).name);
    const typed = context.matchBefore(WORD)?.text ?? "";
    if (!context.explicit && (isProse || /^-?\d*$/.test(typed))) return null;
    const offers = await this.#ask("completion", context.pos).catch(() => null);
    if (!offers?.length) return null;
    const toOption = ({ label, detail, documentation }: Offer, rank: number): Completion => ({
      label,
      detail,
      // The server puts the likeliest first.
      boost: -rank / offers.length,
      info: documentation && (() => render(documentation.value)),
    });
    const { from } = stretchOf(context.state.doc, offers[0].textEdit.range);
    return { from, options: offers.map(toOption), validFor: /^[^\s()[\]{}";`,'/]+$/ };
  }

  async #hover(doc: Text, offset: number): Promise<Tooltip | null> {
    const hover = await this.#ask("hover", offset).catch(() => null);
    if (!hover) return null;
    const { from, to } = stretchOf(doc, hover.range);
    return {
      pos: from,
      end: to,
      above: true,
      create: () => ({ dom: make("div", { className: "hover" }, render(hover.contents.value)) }),
    };
  }
}

/** The one that is chosen, or else the first. With no list on show, Tab leaves the editor as usual. */
function takeOffer(view: EditorView): boolean {
  return acceptCompletion(view) || (moveCompletionSelection(true)(view) && acceptCompletion(view));
}
