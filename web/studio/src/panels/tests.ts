// The tests: running them after each edit, showing what differs, blessing it, and keeping new ones.

import { byId, make } from "#page/dom.js";

import { lineOf } from "../editor/places.ts";
import { shade } from "../editor/shading.ts";
import { Engine, EngineLost } from "../engine/client.ts";
import { stemOf } from "../files/store.ts";
import { titleOf } from "../game/session.ts";
import type { Files, Review } from "../protocol.ts";
import { Queue, button, counted, element, messageOf, onClick, setText } from "../support.ts";
import { askFor } from "../window/dialogs.ts";
import { difference } from "../window/difference.ts";
import { withLinks } from "../window/links.ts";
import { notify, orNotify } from "../window/notices.ts";
import { type Row, Tree } from "../window/tree.ts";
import { Branches, type Knot, type Visit, differs, playTo, sign } from "./branches.ts";
import type { Studio } from "./studio.ts";

/** In milliseconds: the tests wait for a pause in the typing. */
const PAUSE = 500;
const PATIENCE = 300;

/** A failure that belongs to no turn. */
type Other = { name: string; failure: string | null };

export class Tests {
  #studio: Studio;
  #engine: Engine;
  #tree = new Tree(element("test-tree"), () => this.#describe());
  #shades = byId("shade", HTMLInputElement);
  #last: { entry: string; files: Files; review: Review } | null = null;
  #branches: Branches | null = null;
  #run = new Queue().once(() => this.#test());
  #timer = 0;

  constructor(studio: Studio) {
    const { home, project, session, tabs, editor } = (this.#studio = studio);
    this.#engine = new Engine(home.connect, PATIENCE);
    const runSoon = (): void => {
      clearTimeout(this.#timer);
      if (tabs.current === "tests" || this.#shades.checked) this.#timer = setTimeout(this.#run, PAUSE);
    };
    project.changed.listen(runSoon);
    session.settled.listen(runSoon);
    tabs.whileShown("tests", this.#run);
    const redraw = tabs.whileShown("tests", () => this.#draw());
    session.updated.listen(({ cause }) => (cause === "step" || cause === "start") && redraw());
    editor.opened.listen(() => this.#shade());
    this.#shades.addEventListener("change", () => this.#shade());
    onClick("next-difference", () => this.#showNextDifference());
    onClick("bless-all", () => orNotify(() => this.#bless(this.#branches?.troubled ?? [])));
    onClick("keep-test", () => this.#keepPlay());
  }

  get #isCurrent(): boolean {
    const [last, { project, session }] = [this.#last, this.#studio];
    if (last?.entry !== session.entry || last.files.size !== project.names.length) return false;
    return project.stillHas(last.files);
  }

  async #test(): Promise<void> {
    const [{ entry }, files] = [this.#studio.session, this.#studio.project.snapshot()];
    element("tests").ariaBusy = "true";
    try {
      if (!this.#isCurrent) this.#last = { entry, files, review: await this.#engine.ask("test", { entry }, files) };
      this.#draw();
      this.#shade();
    } catch (error) {
      setText(
        "test-summary",
        error instanceof EngineLost ? error.message : "The tests wait until the source is mended.",
      );
      if (!this.#studio.session.failure) element("test-turn").replaceChildren(this.#report(messageOf(error)));
    }
    element("tests").ariaBusy = "false";
  }

  get #others(): Other[] {
    const { transcripts = [], others = [], warnings = [] } = this.#last?.review ?? {};
    const unread = transcripts.filter((it) => it.problem).map((it) => ({ name: it.file, failure: it.problem }));
    return [...unread, ...others, ...warnings.map((failure) => ({ name: "A warning", failure }))];
  }

  #draw(): void {
    if (!this.#last) return;
    const { transcripts, others, coverage } = this.#last.review;
    const branches = (this.#branches = new Branches(transcripts, this.#studio.session.play));
    const rowOf = ({ name, failure }: Other, index: number): Row => ({
      key: `other ${index}`,
      label: [sign(failure ? "differs" : "passes"), name],
      children: [],
    });
    this.#tree.show([...branches.rows(), ...this.#others.map(rowOf)]);

    const total = transcripts.length + others.length;
    const failed =
      transcripts.filter((it) => it.problem || it.turns.some((turn) => differs(turn) || turn.fault)).length +
      others.filter((it) => it.failure).length;
    const verdict =
      failed > 0
        ? `${failed} of ${counted(total, "test")} ${failed === 1 ? "fails" : "fail"}.`
        : `${counted(total, "test passes", "tests pass")}.`;
    if (this.#isCurrent)
      setText(
        "test-summary",
        total > 0
          ? `${verdict} They reach ${coverage}.`
          : "There are no tests yet. Play a little, and keep that as one.",
      );
    element("next-difference").hidden = element("bless-all").hidden = branches.troubled.length === 0;
    byId("keep-test", HTMLButtonElement).disabled = !branches.hasUnkeptPlay;
    this.#describe();
  }

  #describe(): void {
    const { selected } = this.#tree;
    const [knot, other] = [
      this.#branches?.knots.get(selected.replace(/^run /, "")),
      this.#others[Number(selected.replace("other ", "") || NaN)],
    ];
    const help = make("p", { className: "faint" }, "Choose a turn to see its reply, or to play on from it.");
    const parts = knot
      ? this.#partsOf(knot)
      : other
        ? [make("h3", {}, other.name), this.#report(other.failure ?? "It passes.")]
        : [help];
    const hadFocus = element("test-turn").contains(document.activeElement);
    element("test-turn").replaceChildren(...parts);
    if (hadFocus) element("test-tree").focus();
  }

  #partsOf(knot: Knot): HTMLElement[] {
    const { session, editor, pane } = this.#studio;
    const actions = make(
      "div",
      { className: "row" },
      button("Play from here", () => session.start(playTo(knot)).then(() => pane.frame.keyboard.focus())),
    );
    if (knot.visits.some(differs))
      actions.prepend(button("Bless this reply", () => orNotify(() => this.#bless([knot])), "usual"));
    const parts: HTMLElement[] = [make("h3", {}, titleOf(knot.step)), actions];
    // Transcripts that share a turn nearly always expect the same of it.
    const alike = new Map<string, Visit[]>();
    for (const visit of knot.visits) alike.set(visit.expected, [...(alike.get(visit.expected) ?? []), visit]);
    for (const visits of alike.values()) {
      const { expected, actual, fault } = visits[0];
      const links = visits.flatMap(({ file, line }) => [
        button(`${file}:${line}`, () => orNotify(() => editor.goTo(lineOf(file, line))), "link"),
        " ",
      ]);
      parts.push(fault ? this.#report(fault) : difference(expected, actual ?? expected), make("p", {}, ...links));
    }
    return parts;
  }

  #report(text: string): HTMLElement {
    return make("pre", {}, ...withLinks(text, this.#studio.project, this.#studio.editor));
  }

  #showNextDifference(): void {
    const keys = this.#branches?.troubled.map((knot) => knot.key) ?? [];
    this.#tree.reveal(keys[(keys.indexOf(this.#tree.selected) + 1) % keys.length]);
  }

  /** Only what the author has been shown is blessed. */
  async #bless(knots: Knot[]): Promise<void> {
    const turns = new Map<string, number[]>();
    for (const { file, index } of knots.flatMap((knot) => knot.visits).filter(differs))
      turns.set(file, [...(turns.get(file) ?? []), index]);
    if (turns.size === 0) return notify("A step that goes wrong cannot be blessed. Mend the source first.");
    const last = this.#last;
    const written =
      last &&
      this.#isCurrent &&
      (await this.#engine.ask("bless", { entry: last.entry, turns: [...turns] }, last.files));
    if (!written || last !== this.#last || !this.#isCurrent)
      return notify("The game has changed since these tests ran, so nothing was blessed.");
    for (const [name, text] of Object.entries(written)) this.#studio.project.write(name, text);
    await this.#run();
  }

  #keepPlay(): Promise<void> {
    const { session, project } = this.#studio;
    return askFor("Keep this play as a test", "A word or two to name it", "", "Keep", async (words) => {
      const name = `${stemOf(session.entry)}.${words.replace(/[\s./]+/g, "-")}.transcript`;
      const text = await this.#engine.ask("record", { entry: session.entry, ...session.play }, project.snapshot());
      if (project.objectionTo(name)) throw new Error(project.objectionTo(name));
      project.write(name, text);
      await this.#run();
    });
  }

  #shade(): void {
    const { editor, project } = this.#studio;
    const fits = this.#last?.files.get(editor.name) === project.content(editor.name);
    if (!this.#shades.checked) editor.view.dispatch({ effects: shade.of([]) });
    else if (fits) editor.view.dispatch({ effects: shade.of(this.#last?.review.unreached[editor.name] ?? []) });
  }
}
