// Passing the player's answers, and the time, to the game that is on show.

import { isDialogOpen } from "./dialogs.js";
import { notify } from "./notices.js";
import { withLosses } from "./resume.js";
import { View } from "./view.js";
import { say, sayReason } from "./wording.js";

/**
 * @import {Answer, Game} from "./game.js"
 * @import {News} from "./notices.js"
 * @import {Saves} from "./saves.js"
 */

export class Play {
  /** @type {Game | null} */
  game = null;
  /** Whether time has passed in it since this was last cleared. */
  hasTicked = false;
  view = new View((answer) => this.#enqueue(answer));

  #saves;
  #news;
  #onChange;
  /** Answers wait their turn here, so that none is lost while the story is running. */
  #queue = Promise.resolve();
  /** Counts the times that play has jumped, so that whatever was under way can tell. */
  #jumps = 0;
  #timer = 0;

  /**
   * @param {Saves} saves
   * @param {News} news
   * @param {(isMove: boolean) => void} onChange Is called when the game has changed, by a move or with time.
   */
  constructor(saves, news, onChange) {
    this.#saves = saves;
    this.#news = news;
    this.#onChange = onChange;
  }

  /** Ends the game. Anything that the player types is kept for the next. */
  stop() {
    this.#jumps++;
    this.game?.halt();
    this.game = null;
  }

  /**
   * Goes on with a game from where it is, which may be its very start.
   * @param {Game} game
   * @param {boolean} hasBeenRead
   */
  take(game, hasBeenRead) {
    const jump = ++this.#jumps;
    this.game = game;
    game.onProgress = () => this.view.draw(game, false);
    const show = async () => {
      if (game.stop.kind === "busy") await game.run();
      if (jump !== this.#jumps) return;
      this.view.replace(game, hasBeenRead);
      await this.#attend(game, jump, false);
    };
    this.#queue = show().catch(reportError);
  }

  undo() {
    const game = this.game;
    const moment = game?.undo();
    if (!game || !moment) return;
    notify(say(moment.isIdle ? "timeUndone" : "turnUndone"));
    this.take(game, true);
    this.#onChange(true);
  }

  /** The story's time stands still while the player is elsewhere. */
  setTimer() {
    clearTimeout(this.#timer);
    const stop = this.game?.stop;
    if (!stop || !("timeout" in stop) || stop.timeout === 0) return;
    this.#timer = setTimeout(() => !document.hidden && !isDialogOpen() && this.#enqueue(["tick"]), stop.timeout);
  }

  /** @param {Answer} answer A line, a key or a tick. */
  #enqueue(answer) {
    const jump = this.#jumps;
    this.#queue = this.#queue.then(() => this.#answer(answer, jump)).catch(reportError);
    return this.#queue;
  }

  /**
   * @param {Answer} answer
   * @param {number} jump
   */
  async #answer(answer, jump) {
    const [game, isTick] = [this.game, answer[0] === "tick"];
    if (!game || jump !== this.#jumps || !(isTick ? "timeout" in game.stop : answer[0] === game.stop.kind)) return;
    clearTimeout(this.#timer);
    // The story learns of a new size just before it runs, since only then can it draw again.
    game.resize(this.view.measure());
    this.view.expectReply(game, isTick);
    if (isTick) this.hasTicked = true;
    else notify("");
    await game.play(answer);
    const hasChanged = await this.#attend(game, jump, isTick);
    if (jump === this.#jumps && (hasChanged || !isTick)) this.#onChange(!isTick);
  }

  /**
   * Shows what the story has done, and sees to its files.
   * @param {Game} game
   * @param {number} jump
   * @param {boolean} isTick
   * @returns {Promise<boolean>} Whether there was anything to show.
   */
  async #attend(game, jump, isTick) {
    let hasChanged = false;
    while (jump === this.#jumps) {
      hasChanged = this.view.draw(game, isTick) || hasChanged;
      const { stop, machine } = game;
      /** @type {Answer} */
      let answer;
      if (stop.kind === "save") answer = ["saved", await this.#saves.save(stop, machine.fileToSave())];
      else if (stop.kind === "restore") answer = ["file", await this.#saves.restore(stop, machine)];
      else break;
      if (jump === this.#jumps) await game.play(answer);
      if (jump === this.#jumps) this.#tellOfRestore(game);
    }
    this.setTimer();
    return hasChanged;
  }

  /** @param {Game} game */
  #tellOfRestore(game) {
    const { problem, losses } = game.restored ?? {};
    game.restored = null;
    if (problem) notify(say("restoreFailed", { reason: sayReason(problem) }));
    if (losses) this.#news.tell(withLosses(say("newsSaveCarried"), losses));
  }
}
