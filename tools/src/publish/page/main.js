// Joins the game to the page. `zlisp publish` puts these modules into one script and drops their
// imports, so no two may have a top-level name in common.

import { setUpAppearance } from "./appearance.js";
import { byId, download, notify } from "./dom.js";
import { Game } from "./game.js";
import { Keyboard } from "./keyboard.js";
import { LowerWindow } from "./lower.js";
import { Saves, converse } from "./saves.js";
import { Store, attempt, fromBase64 } from "./storage.js";
import { UpperWindow } from "./upper.js";

/** @import {Answer, Journal} from "./game.js" */

class Page {
  #module;
  #story = embedded("story");
  /** A journal fits only the very story that it was made with. */
  #edition = this.#story.reduce((hash, byte) => Math.imul(hash ^ byte, 16777619), 0);
  #store;
  #saves;
  #lower = new LowerWindow();
  #keyboard = new Keyboard((answer) => this.#enqueue(answer));
  #upper = new UpperWindow((key) => this.#keyboard.press(key));
  /** @type {Game | null} */
  #game = null;
  /** Counts the games begun, so that one whose replay is overtaken can tell. */
  #beginnings = 0;
  /** Answers wait their turn here, so that none is lost while the story is running. */
  #queue = Promise.resolve();
  #timer = 0;
  #hasWarned = false;

  /**
   * @param {WebAssembly.Module} module
   * @param {Store} store
   */
  constructor(module, store) {
    const stem = document.title.replace(/[^\p{L}\p{N}]+/gu, " ").trim() || "story";
    this.#module = module;
    this.#store = store;
    this.#saves = new Saves(store, stem);
    /** @type {(id: string, action: () => void) => void} */
    const onClick = (id, action) => byId(id, HTMLElement).addEventListener("click", action);
    onClick("undo", () => this.#game?.canUndo && this.#begin(this.#game.journalBeforeLastTurn(), "The last turn was taken back."));
    onClick("restart", async () => (await converse(byId("confirm", HTMLDialogElement))) && this.#begin(this.#fresh(), ""));
    onClick("again", () => this.#begin(this.#fresh(), ""));
    onClick("transcript", () => download(`${stem}.txt`, this.#game?.transcript ?? ""));
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) this.#autosave();
      this.#setTimer();
    });
    for (const dialog of document.querySelectorAll("dialog")) dialog.addEventListener("close", () => this.#setTimer());
  }

  /** Goes on from the autosave, or else begins. */
  async open() {
    const kept = attempt(() => JSON.parse(this.#store.get("autosave") ?? ""));
    if (!kept?.journal?.answers?.length) return this.#begin(this.#fresh(), "");
    if (kept.edition !== this.#edition) {
      return this.#begin(this.#fresh(), "The story has changed since you last played, so it begins again.");
    }
    await this.#begin(kept.journal, "This is where you left off.").catch(() =>
      this.#begin(this.#fresh(), "The autosave was damaged, so the story begins again."),
    );
  }

  /** @returns {Journal} */
  #fresh() {
    const [seed] = crypto.getRandomValues(new Uint32Array(1));
    return { settings: { seed, timers: true, ...this.#upper.measure() }, answers: [] };
  }

  /**
   * Replaces the game with the one that a journal gives.
   * @param {Journal} journal
   * @param {string} remark
   */
  async #begin({ settings, answers }, remark) {
    const beginning = ++this.#beginnings;
    const isReplay = answers.length > 0;
    if (this.#game) this.#game.isAbandoned = true;
    this.#game = null;
    this.#keyboard.close();
    if (!isReplay) this.#lower.reset("");
    const game = new Game(await WebAssembly.instantiate(this.#module), this.#story, settings);
    game.onProgress = () => {
      game.isAbandoned ||= beginning !== this.#beginnings;
      if (game.isAbandoned) return;
      if (isReplay && !this.#game) notify("Finding your place…");
      else this.#draw(game, false);
    };
    await game.play(answers);
    if (beginning !== this.#beginnings) return;
    this.#game = game;
    game.problem = "";
    notify(remark);
    if (isReplay) this.#lower.showAgain(game.takeOutput());
    this.#autosave();
    this.#queue = this.#attend(game, false);
  }

  /** @param {Answer} answer A line, a key or a tick. */
  #enqueue(answer) {
    const game = this.#game;
    const answered = this.#queue.then(() => (game && !game.isAbandoned ? this.#answer(game, answer) : undefined));
    this.#queue = answered.catch(reportError);
    return this.#queue;
  }

  /**
   * @param {Game} game
   * @param {Answer} answer
   */
  async #answer(game, answer) {
    const isTick = answer[0] === "ticks";
    if (!isTick && answer[0] !== game.stop.kind) return;
    clearTimeout(this.#timer);
    if (!isTick) notify("");
    if (!isTick || this.#lower.isAtEnd) this.#lower.markRead();
    // The story learns of a new size just before it runs, since only then can it draw again.
    const { columns, rows } = this.#upper.measure();
    const printed = game.transcript.length;
    await game.play(columns === game.size.columns && rows === game.size.rows ? [answer] : [["size", columns, rows], answer]);
    await this.#attend(game, isTick);
    if (!isTick || game.transcript.length !== printed) this.#autosave();
  }

  /**
   * Shows what the story has done, sees to its files, and offers the player what it asks for.
   * @param {Game} game
   * @param {boolean} isTick
   */
  async #attend(game, isTick) {
    while (!game.isAbandoned) {
      this.#draw(game, isTick);
      const { stop } = game;
      if (stop.kind === "save") await game.play([["saved", await this.#saves.save(stop, game.machine.fileToSave())]]);
      else if (stop.kind === "restore") await game.play([["file", await this.#saves.restore(stop)]]);
      else return this.#setTimer();
      if (game.problem) notify(`That cannot be restored: ${game.problem}.`);
      game.problem = "";
    }
  }

  /**
   * @param {Game} game
   * @param {boolean} isTick
   */
  #draw(game, isTick) {
    const { stop } = game;
    const output = game.takeOutput();
    const shouldScroll = !isTick || (output.length > 0 && this.#lower.isAtEnd);
    this.#lower.show(output);
    if (output.some((item) => item.kind === "bell")) ring();
    const changed = this.#upper.show(game.machine.screen(), stop.kind === "key");
    // Menus and panels are the whole game while it reads keys. A ticking clock is not news.
    if (stop.kind === "key" && changed.length > (isTick ? 1 : 0)) {
      byId("announcer", HTMLElement).textContent = changed.map((row) => row.trim().replace(/ +/g, " ")).join(". ");
    }
    byId("undo", HTMLButtonElement).disabled = !game.canUndo;
    if (stop.kind === "line" || stop.kind === "key") {
      this.#keyboard.ask(stop, this.#lower.lendPrompt(stop.kind === "line" ? stop.preloaded.length : 0));
    } else if (stop.kind === "quit" || stop.kind === "fault") {
      this.#keyboard.close();
      notify(stop.kind === "fault" ? `The story stopped with a fault: ${stop.message}.` : "The story has ended.");
    } else {
      byId("prompt", HTMLElement).replaceChildren();
    }
    byId("again", HTMLElement).hidden = stop.kind !== "quit" && stop.kind !== "fault";
    if (shouldScroll) this.#lower.scroll();
  }

  /** The story's time stands still while the player is elsewhere. */
  #setTimer() {
    clearTimeout(this.#timer);
    const stop = this.#game?.stop;
    if (!stop || !("timeout" in stop) || stop.timeout === 0) return;
    const isWatched = () => !document.hidden && !document.querySelector("dialog[open]");
    this.#timer = setTimeout(() => isWatched() && this.#enqueue(["ticks", 1]), stop.timeout);
  }

  /** A story that is still running may never stop, and must not be come back to. */
  #autosave() {
    if (!this.#game || this.#game.stop.kind === "busy") return;
    const kept = this.#store.set("autosave", JSON.stringify({ edition: this.#edition, journal: this.#game.journal }));
    if (kept || this.#hasWarned) return;
    this.#hasWarned = true;
    notify("This browser will not store your place. To keep it, save the game and download the file.");
  }
}

/** @param {string} id */
function embedded(id) {
  return fromBase64(byId(id, HTMLScriptElement).text);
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

try {
  const store = new Store(byId("ifid", HTMLMetaElement).content);
  setUpAppearance(store);
  await new Page(await WebAssembly.compile(embedded("module")), store).open();
} catch (error) {
  notify(`This browser cannot play the story. ${error}`);
}
