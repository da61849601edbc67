// The game's side of the window: its frame, its controls, and what is to be said of it.

import { byId, make } from "#page/dom.js";

import { EngineLost } from "../engine/client.ts";
import type { Project } from "../files/project.ts";
import { Signal, counted, element, keepTyping, noticingChange, onClick, remember, setText } from "../support.ts";
import type { Editor } from "../editor/editor.ts";
import { enlargeTools } from "../window/layout.ts";
import { withLinks } from "../window/links.ts";
import { orNotify } from "../window/notices.ts";
import type { Frame, Origin } from "./frame.ts";
import type { Session, Update } from "./session.ts";

export class GamePane {
  /** A sentence or a command has been clicked, or the next change asked for. */
  readonly picked = new Signal<Origin>();
  readonly frame: Frame;
  readonly window: Window;

  #session: Session;
  #project: Project;
  #editor: Editor;
  #update: Update | null = null;
  #lastShownChange = -1;
  #isNews = noticingChange();

  /** The page must have loaded, and so the frame too. */
  constructor(session: Session, project: Project, editor: Editor) {
    this.#session = session;
    this.#project = project;
    this.#editor = editor;
    const inside = byId("game-frame", HTMLIFrameElement).contentWindow as Window & { Frame: typeof Frame };
    this.window = inside;
    this.frame = new inside.Frame({
      take: (step) => orNotify(() => session.take(step)),
      pick: (origin) => this.picked.send(origin),
      formerReply: (turn) => session.formerReply(turn),
    });
    keepTyping(this.frame.keyboard.field, `command/${project.id}`);
    session.updated.listen((update) => {
      this.#update = update;
      if (update.cause === "start") enlargeTools(false);
      this.frame.show(update);
      if (update.cause === "start" || this.frame.keyboard.commands.length === 0) {
        this.frame.keyboard.commands = session.play.steps
          .filter((step) => step.startsWith("> "))
          .map((step) => step.slice(2));
      }
      if (update.cause === "step" || update.cause === "tick") this.#draw();
    });
    session.settled.listen(() => {
      this.#draw();
      this.#listGames();
    });
    this.#setUpControls();
  }

  #setUpControls(): void {
    const session = this.#session;
    const thenFocus = (action: () => Promise<void>) => () => orNotify(action).then(() => this.frame.keyboard.focus());
    onClick(
      "take-back",
      thenFocus(() => session.takeBack()),
    );
    onClick(
      "restart",
      thenFocus(() => session.start({ settings: "", steps: [] })),
    );
    onClick(
      "earlier-play",
      thenFocus(() => session.goBackToEarlierPlay()),
    );
    onClick("next-change", () => {
      const changed = session.changedTurns;
      this.#lastShownChange = changed.find((turn) => turn > this.#lastShownChange) ?? changed[0];
      this.frame.reveal(this.#lastShownChange);
      this.picked.send({ turn: this.#lastShownChange, offset: null, sentence: "" });
    });
    onClick("clear-marks", () => {
      session.clearMarks();
      this.frame.mark(0);
      this.#draw();
      this.frame.keyboard.focus();
    });
    const mode = byId("after-edit", HTMLSelectElement);
    mode.value = session.carries ? "carry" : "replay";
    mode.addEventListener("change", () => {
      session.carries = mode.value === "carry";
      remember("carries", session.carries);
      void session.follow();
    });
    const games = byId("game-list", HTMLSelectElement);
    games.addEventListener("change", () => {
      this.#editor.open(games.value);
      void session.switchTo(games.value);
    });
  }

  #listGames(): void {
    const [list, { entry }] = [byId("game-list", HTMLSelectElement), this.#session];
    const games = this.#project.games.filter((name) => name !== entry);
    const names = [...games, entry].sort();
    if (names.join() !== [...list.options].map((it) => it.value).join())
      list.replaceChildren(...names.map((name) => new Option(name)));
    list.value = entry;
    list.hidden = games.length === 0;
  }

  #draw(): void {
    const { turns, changedTurns, hasEarlierPlay } = this.#session;
    byId("take-back", HTMLButtonElement).disabled = turns.length < 2;
    element("earlier-play").hidden = !hasEarlierPlay;
    element("changes").hidden = changedTurns.length === 0;
    setText(
      "change-count",
      changedTurns.length > 0 ? `${counted(changedTurns.length, "reply", "replies")} changed` : "",
    );

    const [tone, headline, details] = this.#news();
    if (!this.#isNews([headline, details])) return;
    element("game-news").className = tone;
    setText("game-headline", headline);
    element("game-details").hidden = !details;
    element("game-details").lastElementChild?.replaceWith(
      make("pre", { tabIndex: 0 }, ...withLinks(details, this.#project, this.#editor)),
    );
    if (tone === "bad") byId("game-details", HTMLDetailsElement).open = true;
  }

  #news(): [tone: string, headline: string, details: string] {
    const { failure, turns, stepsWaiting } = this.#session;
    const [fault, scene] = [turns.at(-1)?.fault, this.#update?.scene];
    const waiting =
      stepsWaiting > 0
        ? ` ${counted(stepsWaiting, "later step is", "later steps are")} kept, and tried again after each edit.`
        : "";
    if (failure instanceof EngineLost) return ["bad", failure.message + waiting, ""];
    if (failure && turns.length > 0) return ["wary", "This is the last version that worked.", failure.message];
    if (failure) return ["bad", "The game cannot start until the source is mended.", failure.message];
    if (fault)
      return [
        "bad",
        `The game went wrong in ${turns.length > 1 ? "that step, which is taken back" : "its opening"}.${waiting}`,
        fault,
      ];
    if (scene?.warnings.length) return ["wary", scene.warnings[0], scene.warnings.slice(1).join("\n")];
    if (scene?.stop.kind === "quit") return ["calm", `The game has ended.${waiting}`, ""];
    if (scene && "timeout" in scene.stop && scene.stop.timeout > 0)
      return ["calm", "This game's clock runs only while you are playing it.", ""];
    return ["calm", "Click a sentence to find its text, or a command to see why.", ""];
  }
}
