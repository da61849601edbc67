// Errors and warnings as the author types: underlined in the source, and listed below it.

import { setDiagnostics } from "@codemirror/lint";
import { make } from "#page/dom.js";

import { type Engine, EngineLost } from "../engine/client.ts";
import type { Project } from "../files/project.ts";
import type { Diagnostic } from "../protocol.ts";
import { Queue, button, counted, element, noticingChange, pause, setText } from "../support.ts";
import type { Editor } from "./editor.ts";
import { placeAt, stretchOf } from "./places.ts";

const ERROR = 1;
const MOST_LISTED = 50;
/** In milliseconds. The slow part of the search waits for a pause in the typing. */
const PAUSE = 600;

export class Problems {
  readonly look: () => Promise<void>;

  #editor: Editor;
  #project: Project;
  #engine: Engine;
  #openFiles: () => string[];
  /** By the URI of their file. */
  #lists = new Map<string, Diagnostic[]>();
  #engineLosses = 0;
  /** Counts the looks that have been asked for, so that one which is overtaken can tell. */
  #looks = 0;
  #isNewList = noticingChange();

  constructor(editor: Editor, project: Project, engine: Engine, openFiles: () => string[]) {
    this.#editor = editor;
    this.#project = project;
    this.#engine = engine;
    this.#openFiles = openFiles;
    const search = new Queue().once(() => this.#search(false));
    this.look = () => {
      this.#looks++;
      return search();
    };
    editor.opened.listen(() => {
      this.#underline();
      void this.look();
    });
  }

  async #search(hasPaused: boolean): Promise<void> {
    const [looks, files] = [this.#looks, this.#project.snapshot()];
    const isCurrent = (): boolean => this.#project.stillHas(files);
    try {
      while (looks === this.#looks && isCurrent()) {
        const { lists, next } = await this.#engine.ask("diagnose", { open: this.#openFiles() }, files);
        if (this.#engineLosses !== this.#engine.losses) this.#lists.clear();
        this.#engineLosses = this.#engine.losses;
        for (const { uri, diagnostics } of lists) this.#lists.set(uri, diagnostics);
        if (isCurrent()) this.#show();
        if (next === "slow" && !hasPaused)
          void pause(PAUSE).then(() => (looks === this.#looks ? this.#search(true) : undefined));
        if (next !== "quick") return;
      }
    } catch (error) {
      // The game's pane tells of a lost engine.
      if (!(error instanceof EngineLost)) throw error;
    }
  }

  #all(): (Diagnostic & { file: string })[] {
    const all = [...this.#lists].flatMap(([uri, list]) =>
      list.map((it) => ({ ...it, file: placeAt(uri, it.range).file })),
    );
    return all.sort((a, b) => a.severity - b.severity);
  }

  #show(): void {
    this.#underline();
    const all = this.#all();
    if (!this.#isNewList(all)) return;
    const errors = all.filter((it) => it.severity === ERROR).length;
    const counts = [
      errors && counted(errors, "mistake"),
      all.length - errors && counted(all.length - errors, "warning"),
    ];
    setText("problem-count", counts.filter(Boolean).join(", ") || "No mistakes");
    element("problem-count").className = errors ? "bad" : "";
    const items = all.slice(0, MOST_LISTED).map(({ file, range, severity, message }) => {
      const link = button(
        `${file}:${range.start.line + 1}`,
        () => this.#editor.goTo({ file, isLibrary: false, range }),
        "link",
      );
      return make("li", { className: severity === ERROR ? "error" : "warning" }, link, " ", make("span", {}, message));
    });
    element("problems").replaceChildren(...items);
  }

  #underline(): void {
    const { view, name } = this.#editor;
    const own = this.#all().filter((it) => it.file === name);
    const marks = own.map(({ range, severity, message }) => ({
      ...stretchOf(view.state.doc, range),
      severity: severity === ERROR ? ("error" as const) : ("warning" as const),
      message,
    }));
    view.dispatch(setDiagnostics(view.state, marks));
  }
}
