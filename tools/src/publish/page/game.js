// A game in play, with a journal of every answer that its story has had. The machine is
// deterministic, so playing a journal again brings back everything, the text included. That is how
// the autosave and the Undo button work for any story.

import { Machine } from "./machine.js";
import { fromBase64 } from "./storage.js";

/**
 * @import {Output, Settings, Stop} from "./machine.js"
 *
 * A file is in base 64.
 * @typedef {["line", string, number] | ["key", number] | ["ticks", number] | ["size", number, number]
 *   | ["saved", boolean] | ["file", string | null]} Answer
 * @typedef {{settings: Settings, answers: Answer[]}} Journal
 */

const INSTRUCTIONS_PER_RUN = 500_000;
/** In milliseconds: how long the story may keep the page from responding. */
const LONGEST_STRETCH = 50;
const LONGEST_TRANSCRIPT = 8_000_000;

export class Game {
  /** @type {Stop} */
  stop = { kind: "busy" };
  /** The plain text of the lower window. */
  transcript = "";
  /** Why the last restore failed, if it did. */
  problem = "";
  /** Ends any run that is under way. */
  isAbandoned = false;
  /** Is called now and then during a long run. */
  onProgress = () => {};

  /** @type {Output[]} */
  #output = [];
  /** @type {number[]} The place in the journal of each turn's first answer. */
  #turns = [];
  /** A turn lasts until an input gets a reply, so the keys that build one command are undone together. */
  #isTurnOver = true;

  /**
   * @param {WebAssembly.Instance} instance
   * @param {Uint8Array} story
   * @param {Settings} settings
   */
  constructor(instance, story, settings) {
    this.machine = new Machine(instance, story, settings);
    this.size = { columns: settings.columns, rows: settings.rows };
    /** @type {Journal} */
    this.journal = { settings, answers: [] };
  }

  /**
   * Gives the story each answer in turn, and runs it until it needs another.
   * @param {Answer[]} answers
   */
  async play(answers) {
    let pauseAt = performance.now() + LONGEST_STRETCH;
    const runs = this.#runs(answers);
    while (!this.isAbandoned && !runs.next().done) {
      if (performance.now() < pauseAt) continue;
      this.onProgress();
      await new Promise((resolve) => setTimeout(resolve));
      pauseAt = performance.now() + LONGEST_STRETCH;
    }
  }

  takeOutput() {
    return this.#output.splice(0);
  }

  get canUndo() {
    return this.#turns.length > 0;
  }

  /** @returns {Journal} */
  journalBeforeLastTurn() {
    return { ...this.journal, answers: this.journal.answers.slice(0, this.#turns.at(-1)) };
  }

  /** @param {Answer[]} answers */
  *#runs(answers) {
    yield* this.#settle();
    for (const answer of answers) {
      const isInput = answer[0] === "line" || answer[0] === "key";
      if (isInput && this.#isTurnOver) this.#turns.push(this.journal.answers.length);
      this.#record(answer);
      const printed = this.transcript.length;
      for (let left = answer[0] === "ticks" ? answer[1] : 1; left > 0; left--) {
        this.#give(answer);
        this.stop = { kind: "busy" };
        yield* this.#settle();
      }
      if (isInput) this.#isTurnOver = this.transcript.length !== printed;
    }
  }

  /** @param {Answer} answer */
  #record(answer) {
    const last = this.journal.answers.at(-1);
    if (answer[0] === "ticks" && last?.[0] === "ticks") last[1] += answer[1];
    else this.journal.answers.push([...answer]);
  }

  /** @param {Answer} answer */
  #give(answer) {
    switch (answer[0]) {
      case "line":
        return this.machine.finishLine(answer[1], answer[2]);
      case "key":
        return this.machine.pressKey(answer[1]);
      case "ticks":
        return this.machine.timeOut();
      case "size":
        this.size = { columns: answer[1], rows: answer[2] };
        return this.machine.resize(answer[1], answer[2]);
      case "saved":
        return this.machine.finishSave(answer[1]);
      case "file":
        this.problem = this.machine.finishRestore(answer[1] === null ? null : fromBase64(answer[1]));
    }
  }

  *#settle() {
    while (this.stop.kind === "busy") {
      yield;
      const { output, stop } = this.machine.run(INSTRUCTIONS_PER_RUN);
      this.stop = stop;
      for (const item of output) {
        this.#output.push(item);
        if (item.erased) this.transcript = this.transcript.slice(0, -item.erased);
        this.transcript += item.text;
      }
      if (this.transcript.length > LONGEST_TRANSCRIPT) this.transcript = this.transcript.slice(-LONGEST_TRANSCRIPT / 2);
    }
  }
}
