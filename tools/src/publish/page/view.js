// Showing a game, and offering the player what its story asks for.

import { byId } from "./dom.js";
import { Keyboard } from "./keyboard.js";
import { optionLines } from "./listed.js";
import { LowerWindow } from "./lower.js";
import { notify } from "./notices.js";
import { Scroller } from "./scroller.js";
import { translateStatus } from "./status.js";
import { UpperWindow, withTyping } from "./upper.js";
import { say } from "./wording.js";

/** @import {Answer, Game} from "./game.js" */

export class View {
  #scroller = new Scroller();
  #lower = new LowerWindow();
  #upper = new UpperWindow((key) => this.keyboard.press(key));
  /** @type {Game | null} */
  #game = null;
  /** The number of the first line that the player has yet to read. */
  #unread = -1;

  /** @param {(answer: Answer) => Promise<void>} onAnswer */
  constructor(onAnswer) {
    this.keyboard = new Keyboard(this.#scroller, (answer) => {
      // A second tap must not be taken for an answer to the next list.
      this.#lower.showOptions([]);
      return onAnswer(answer);
    });
    for (const type of ["input", "keyup"]) {
      this.keyboard.field.addEventListener(type, () => this.#game?.machine.cursor() && this.#drawUpper(this.#game));
    }
  }

  measure() {
    return this.#upper.measure();
  }

  /**
   * Notes that the story is about to be answered, and so that its reply begins here.
   * @param {Game} game
   * @param {boolean} isTick
   */
  expectReply(game, isTick) {
    if (!isTick || this.#scroller.isAtEnd) this.#unread = game.text.end;
  }

  /**
   * Shows another game, or another moment of this one.
   * @param {Game} game
   * @param {boolean} hasBeenRead
   */
  replace(game, hasBeenRead) {
    if (hasBeenRead) this.#lower.recall(game.text);
    this.#unread = hasBeenRead ? game.text.end : -1;
    this.draw(game, false);
    this.#scroll(game);
  }

  /**
   * @param {Game} game
   * @param {boolean} isTick
   * @returns {boolean} Whether anything has changed.
   */
  draw(game, isTick) {
    const { stop } = game;
    const wasAtEnd = this.#scroller.isAtEnd;
    this.#game = game;
    const hasPrinted = this.#lower.show(game.text);
    if (game.hasRung) ring();
    game.hasRung = false;

    const hasEnded = stop.kind === "quit" || stop.kind === "fault";
    if (stop.kind === "line" || stop.kind === "key") {
      this.#lower.lendPrompt(stop.kind === "line" && !game.machine.cursor() ? stop.preloaded.length : 0);
      this.keyboard.ask(stop);
    } else {
      this.#lower.takeBackPrompt();
    }
    const takesNumber = stop.kind === "line" && !stop.preloaded && !game.machine.cursor();
    this.#lower.showOptions(takesNumber ? optionLines(game.text) : []);
    if (hasEnded) {
      this.keyboard.close();
      notify(stop.kind === "fault" ? say("fault", { fault: stop.message }) : say("ended"));
    }
    byId("again", HTMLElement).hidden = !hasEnded;
    byId("undo", HTMLButtonElement).disabled = !game.canUndo;

    const changed = this.#drawUpper(game);
    // Menus and panels are the whole game while it reads keys. A ticking clock is not news.
    if (stop.kind === "key" && changed.length > (isTick ? 1 : 0)) {
      byId("announcer", HTMLElement).textContent = changed.map((row) => row.trim().replace(/ +/g, " ")).join(". ");
    }
    if (hasPrinted && (wasAtEnd || !isTick)) this.#scroll(game);
    return hasPrinted || changed.length > 0;
  }

  /**
   * Goes towards the end, but not past anything unread.
   * @param {Game} game
   */
  #scroll(game) {
    const line = this.#lower.lineAt(this.#unread);
    if (line && this.#unread === game.text.end) this.#scroller.showEnd();
    else this.#scroller.showFrom(line);
  }

  /** @param {Game} game */
  #drawUpper({ machine, stop, text }) {
    const rows = machine.screen();
    if (machine.drawsStatus) rows[0] = translateStatus(rows[0]);
    const cursor = stop.kind === "line" || stop.kind === "key" ? machine.cursor() : null;
    if (cursor && stop.kind === "line" && rows[cursor.row]) {
      const { value, selectionEnd } = this.keyboard.field;
      const start = Math.max(cursor.column - stop.preloaded.length, 0);
      rows[cursor.row] = withTyping(rows[cursor.row], start, value.padEnd(stop.preloaded.length));
      cursor.column = start + (selectionEnd ?? value.length);
    }
    return this.#upper.show(rows, cursor, stop, text.isEmpty);
  }
}

/** @type {AudioContext | undefined} */
let audio;

function ring() {
  audio ??= new AudioContext();
  const tone = new OscillatorNode(audio, { frequency: 660 });
  tone.connect(new GainNode(audio, { gain: 0.1 })).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.1);
}
