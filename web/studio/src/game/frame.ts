// The script of the game's frame, which draws a story with the published page's own parts. Those expect a
// document to themselves. Here every sentence also knows its turn, and can be clicked.

import { byId } from "#page/dom.js";
import type { Answer } from "#page/game.js";
import { Keyboard } from "#page/keyboard.js";
import { optionLines } from "#page/listed.js";
import { LowerWindow } from "#page/lower.js";
import { ENTER, KEY_CODES, type Output, type Stop } from "#page/machine.js";
import { Scroller } from "#page/scroller.js";
import { type Mark, type Piece, StoryText } from "#page/text.js";
import { UpperWindow, withTyping } from "#page/upper.js";

import type { Scene, Turn } from "../protocol.ts";
import type { Update } from "./session.ts";

/** A sentence has its offset in the turn's reply. A command has none. */
export type Origin = { turn: number; offset: number | null; sentence: string };

export interface Listener {
  take(step: string): Promise<void>;
  pick(origin: Origin): void;
  formerReply(turn: number): string | undefined;
}

/** The game must never take the focus from the editor. */
class PatientKeyboard extends Keyboard {
  override offerFocus(): void {
    if (document.hasFocus()) super.offerFocus();
  }
}

const SENTENCES = new Intl.Segmenter(undefined, { granularity: "sentence" });

export class Frame {
  readonly keyboard: Keyboard;

  #listener: Listener;
  #scroller = new Scroller();
  #lower = new LowerWindow();
  #upper = new UpperWindow((key) => this.keyboard.press(key));
  #text = new StoryText();
  /** Where each turn's text begins, and then where the last one's ends. */
  #starts: Mark[] = [this.#text.mark()];
  #origins = new WeakMap<Piece | Element, Origin>();
  #scene: Scene | null = null;
  #timer = 0;

  constructor(listener: Listener) {
    this.#listener = listener;
    this.#upper.mayGoBeside = false;
    this.keyboard = new PatientKeyboard(this.#scroller, (answer) => this.#answer(answer));
    for (const type of ["input", "keyup"])
      this.keyboard.field.addEventListener(type, () => this.#scene?.cursor && this.#drawUpper());
    addEventListener("focus", () => this.#setTimer());
    document.addEventListener("click", (event) => this.#click(event), true);
  }

  show({ scene, cause, edited }: Update): void {
    const wasAtEnd = this.#scroller.isAtEnd;
    this.#scene = scene;
    this.#text.rewind(this.#starts[scene.from]);
    this.#starts.length = scene.from + 1;
    for (const turn of scene.turns) {
      this.#add(turn, this.#starts.length - 1);
      this.#starts.push(this.#text.mark());
    }
    // A screen reader is told how many replies have changed, and need not hear them all at each keystroke.
    if (cause === "edit" || cause === "start") this.#lower.hush();
    this.#lower.show(this.#text);
    this.mark(scene.from);
    this.#ask(scene.stop);
    const changedRows = this.#drawUpper();
    if (scene.stop.kind === "key" && cause !== "edit" && changedRows.length > (cause === "tick" ? 1 : 0)) {
      byId("announcer", HTMLElement).textContent = changedRows.map((row) => row.trim().replace(/ +/g, " ")).join(". ");
    }

    if (cause === "step" || (cause === "start" && this.#starts.length === 2)) this.reveal(this.#starts.length - 2);
    else if (cause === "start" || wasAtEnd) this.#scroller.showEnd();
    if (edited.length > 0 && !edited.some((turn) => this.#isInView(turn))) this.reveal(edited[edited.length - 1]);
    this.#setTimer();
  }

  /** Marks the replies that have changed, and within them the sentences, from this turn on. */
  mark(from: number): void {
    const former = new Map<number, string | undefined>();
    for (let number = this.#text.end; number >= this.#starts[from].end; number--) {
      const line = this.#lower.lineAt(number);
      if (!line) break;
      let isChanged = false;
      for (const [index, piece] of this.#text.line(number).entries()) {
        const [span, origin] = [line.children[index], this.#origins.get(piece)];
        if (origin) this.#origins.set(span, origin);
        if (origin && !former.has(origin.turn)) former.set(origin.turn, this.#listener.formerReply(origin.turn));
        const old = origin && former.get(origin.turn);
        span.classList.toggle("traceable", origin !== undefined);
        span.classList.toggle("new", old !== undefined && !old.includes(origin?.sentence ?? ""));
        isChanged ||= old !== undefined;
      }
      line.toggleAttribute("data-changed", isChanged);
    }
  }

  reveal(turn: number): void {
    this.#scroller.showFrom(this.#lower.lineAt(Math.max(this.#starts[turn]?.end ?? 0, this.#text.cleared)));
  }

  /** As if it had been clicked. */
  pickLastSentence(): void {
    const origins = [...document.querySelectorAll("#log .traceable")].map((span) => this.#origins.get(span));
    const last = origins.findLast((origin) => origin?.sentence);
    if (last) this.#listener.pick(last);
  }

  #isInView(turn: number): boolean {
    const view = byId("scroller", HTMLElement).getBoundingClientRect();
    const [first, last] = [this.#starts[turn].end, this.#starts[turn + 1].end - 1].map((it) =>
      this.#lower.lineAt(it)?.getBoundingClientRect(),
    );
    return first !== undefined && last !== undefined && first.top < view.bottom && last.bottom > view.top;
  }

  #add({ step, pieces, resumption, fault }: Turn, turn: number): void {
    const prompt = this.#text.mark();
    if (step?.startsWith("@eval")) {
      this.#text.rewind({ ...prompt, line: [] });
      this.#text.add({ kind: "text", text: `${step}\n`, style: "f,,", erased: 0 });
    }
    let offset = 0;
    for (const piece of pieces) {
      if (piece.kind === "text") this.#addSentences(piece, turn, offset);
      else if (piece.kind === "echo") this.#addTraceable(piece, { turn, offset: null, sentence: "" });
      else this.#text.add(piece);
      if (piece.kind === "text") offset += piece.text.length;
    }
    // Neither leaves the story anywhere but at the prompt where it was.
    if (fault || step?.startsWith("@eval")) {
      this.#text.finishLine();
      this.#text.rewind({ ...this.#text.mark(), line: prompt.line });
    }
    if (resumption.length > 0) this.#text.rewind({ ...this.#text.mark(), line: [] });
    for (const piece of resumption) this.#text.add(piece);
    this.#text.endReply();
  }

  #addSentences(piece: Output, turn: number, start: number): void {
    for (const { segment, index } of SENTENCES.segment(piece.text)) {
      const letter = segment.search(/[\p{L}\p{N}]/u);
      if (letter < 0) this.#text.add({ ...piece, text: segment });
      else
        this.#addTraceable(
          { ...piece, text: segment },
          { turn, offset: start + index + letter, sentence: segment.trim() },
        );
    }
  }

  #addTraceable(piece: Output, origin: Origin): void {
    const words = piece.text.trimEnd();
    this.#text.add({ ...piece, text: words });
    const added = this.#text.line(this.#text.end).at(-1);
    if (added && words) this.#origins.set(added, origin);
    this.#text.add({ ...piece, text: piece.text.slice(words.length), erased: 0 });
  }

  #ask(stop: Stop): void {
    const isInLower = stop.kind === "line" && !this.#scene?.cursor;
    if (stop.kind === "line" || stop.kind === "key") {
      this.#lower.lendPrompt(isInLower ? stop.preloaded.length : 0);
      this.keyboard.ask(stop);
    } else {
      this.#lower.takeBackPrompt();
      this.keyboard.close();
    }
    this.#lower.showOptions(isInLower && !stop.preloaded ? optionLines(this.#text) : []);
  }

  #drawUpper(): string[] {
    if (!this.#scene) return [];
    const { stop, screen, cursor } = this.#scene;
    if (!cursor || stop.kind !== "line" || !screen[cursor.row]) {
      return this.#upper.show(screen, stop.kind === "key" ? cursor : null, stop, this.#text.isEmpty);
    }
    const [{ value }, start] = [this.keyboard.field, Math.max(cursor.column - stop.preloaded.length, 0)];
    const rows = screen.with(cursor.row, withTyping(screen[cursor.row], start, value.padEnd(stop.preloaded.length)));
    return this.#upper.show(rows, { ...cursor, column: start + value.length }, stop, this.#text.isEmpty);
  }

  /** Time stands still while the author is elsewhere. */
  #setTimer(): void {
    clearTimeout(this.#timer);
    const stop = this.#scene?.stop;
    if (!stop || !("timeout" in stop) || stop.timeout === 0 || this.#scene?.turns.at(-1)?.fault) return;
    this.#timer = setTimeout(
      () => document.hasFocus() && !document.hidden && this.#listener.take(`@wait ${stop.timeout / 1000}s`),
      stop.timeout,
    );
  }

  #answer(answer: Answer): Promise<void> {
    clearTimeout(this.#timer);
    this.#lower.showOptions([]);
    if (answer[0] === "key") return this.#listener.take(`@key ${keyName(answer[1])}`);
    if (answer[0] !== "line") return Promise.resolve();
    const [, line, terminator] = answer;
    // A step's text goes after whatever the story has already put on the line.
    const preloaded = this.#scene?.stop.kind === "line" ? this.#scene.stop.preloaded : "";
    const typed = line.startsWith(preloaded) ? line.slice(preloaded.length) : line;
    if (terminator === ENTER) return this.#listener.take(`> ${typed.trim()}`.trim());
    // A step cannot hold both, so the line stays to be sent.
    this.keyboard.field.value = line;
    return this.#listener.take(`@key ${keyName(terminator)}`);
  }

  /** An option in a list is picked, as in the page, unless Alt is held. */
  #click(event: MouseEvent): void {
    const span = event.target instanceof Element ? event.target.closest(".traceable") : null;
    const origin = span && this.#origins.get(span);
    if (!origin || !getSelection()?.isCollapsed || (span.closest("[data-option]") && !event.altKey)) return;
    event.stopPropagation();
    this.#listener.pick(origin);
  }
}

/** As a transcript writes it. */
function keyName(code: number): string {
  const [name] = [...KEY_CODES].find((entry) => entry[1] === code) ?? [];
  const character = String.fromCodePoint(code);
  return name?.replace("Arrow", "").toLowerCase() ?? (character.trim() ? character : "space");
}

Object.assign(window, { Frame });
