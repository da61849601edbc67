// Chooses which game is played, and keeps it stored. `zlisp publish` puts these modules into one
// script and drops their imports, so no two may have a top-level name in common.

import { adopt } from "./adopt.js";
import { setUpAppearance } from "./appearance.js";
import { Asides } from "./asides.js";
import { ASIDE, Autosave, BEFORE_RESTART } from "./autosave.js";
import { checksum, fromBase64 } from "./bytes.js";
import { converse, isConfirmed, setUpDialogs } from "./dialogs.js";
import { byId, download, fileName } from "./dom.js";
import { Game, randomSeed } from "./game.js";
import { Machine } from "./machine.js";
import { News, notify, warn } from "./notices.js";
import { Play } from "./play.js";
import { readRecord } from "./record.js";
import { resume } from "./resume.js";
import { SMALLEST_SCREEN } from "./room.js";
import { Saves } from "./saves.js";
import { Store, attempt } from "./storage.js";
import { say } from "./wording.js";

/**
 * @import {Found} from "./autosave.js"
 * @import {Place} from "./record.js"
 */

/** In milliseconds: how often a game is stored while only time is changing it. */
const IDLE_STORING = 5000;

class Page {
  #module;
  #store;
  #autosave;
  #play;
  #story = embedded("story");
  #schema = fromBase64(byId("story", HTMLElement).dataset.edition ?? "");
  #edition = checksum(this.#story);
  #news = new News(() => this.#keep(false));
  /** @type {Game | null} A stored game that is being made ready. */
  #coming = null;
  #storedAt = 0;
  #isRefused = attempt(() => localStorage.length) === undefined;

  /**
   * @param {WebAssembly.Module} module
   * @param {Store} store
   */
  constructor(module, store) {
    const useRoom = () => {
      store.retry();
      this.#keep(false);
      this.#showStorage();
    };
    this.#module = module;
    this.#store = store;
    this.#autosave = new Autosave(store, this.#edition);
    this.#play = new Play(new Saves(store, useRoom), this.#news, (isMove) => {
      if (isMove || Math.abs(Date.now() - this.#storedAt) > IDLE_STORING) this.#keep(isMove);
    });
    new Asides(store, this.#edition, (found) => this.#goBackTo(found), useRoom);
    this.#autosave.onClash = () => this.#news.add(say("otherTab"));
    store.onChange = () => this.#showStorage();

    /** @type {(id: string, action: () => void) => void} */
    const onClick = (id, action) => byId(id, HTMLElement).addEventListener("click", action);
    onClick("undo", () => this.#play.undo());
    onClick("again", () => this.#restart());
    onClick("restart", async () => (await converse(byId("begin", HTMLDialogElement))) && this.#restart());
    onClick("transcript", () => download(fileName("", "txt"), String(this.#play.game?.text ?? "")));
    setUpDialogs(() => {
      this.#play.view.keyboard.offerFocus();
      this.#play.setTimer();
    });
    // Every move has already been stored.
    const leave = () => this.#play.hasTicked && this.#keep(false);
    addEventListener("pagehide", leave);
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) leave();
      this.#play.setTimer();
    });
  }

  /** Goes on from the autosave, or else begins. */
  async open() {
    const found = this.#autosave.find();
    const game = await this.#newGame();
    const problem = found && (await this.#takeUp(game, found));
    if (problem === "") return;
    this.#begin(problem ? await this.#newGame() : game);
    if (problem) {
      this.#news.tell([say("beginsAgain", { cause: problem })]);
      this.#keep(true);
    } else if (this.#autosave.hasLaterVersion) {
      this.#news.tell([say("laterLeftAlone")]);
    }
    this.#showStorage();
  }

  async #newGame() {
    const settings = { seed: 0, timers: true, ...SMALLEST_SCREEN };
    return new Game(new Machine(await WebAssembly.instantiate(this.#module), this.#story, settings, this.#schema));
  }

  /** @param {Game} game */
  #begin(game) {
    game.begin(randomSeed(), this.#play.view.measure());
    notify("");
    this.#play.take(game, false);
  }

  async #restart() {
    const game = await this.#newGame();
    const isKept = !this.#play.game?.hasProgress || this.#autosave.keep(this.#place(false), BEFORE_RESTART);
    if (!isKept && !(await isConfirmed(say("loseQuestion"), say("loseWarning"), say("beginAgain")))) return;
    this.#coming = null;
    this.#play.stop();
    this.#news.tell([]);
    this.#begin(game);
    this.#keep(true);
  }

  /** @param {Found} found A game that was set aside. */
  async #goBackTo(found) {
    const [game, old] = [await this.#newGame(), this.#play.game];
    const place = this.#place(false);
    this.#play.stop();
    const makeWay = () => !old?.hasProgress || this.#autosave.keep(place);
    const problem = await this.#takeUp(game, found, makeWay);
    if (!problem) return;
    notify("");
    this.#news.tell([say("notResumed", { cause: problem })]);
    if (old) this.#play.take(old, true);
    else this.#begin(await this.#newGame());
  }

  /**
   * @param {Game} game
   * @param {Found} found
   * @param {() => boolean} [makeWay] Is given if the player chose this game over another.
   * @returns {Promise<string>} Why it cannot be, as the start of a sentence; or nothing.
   */
  async #takeUp(game, found, makeWay) {
    const record = readRecord(found.stored);
    this.#coming = game;
    game.onProgress = () => {
      if (this.#coming !== game) throw new Error("the player has begun again");
      notify(say("findingPlace"));
    };
    if (!makeWay) this.#autosave.follow(found, null);
    const resumed = await resume(game, record, this.#edition, this.#play.view.measure()).catch(
      () => say("causeDamaged"),
    );
    if (this.#coming !== game) return "";
    if (typeof resumed === "string") return resumed;
    if (makeWay && !makeWay()) return say("causeNoRoom");

    if (resumed.isAsItWas && record.kind === "place") this.#autosave.follow(found, record);
    this.#play.view.keyboard.commands = resumed.commands;
    this.#news.tell(resumed.news);
    notify(resumed.news.length > 0 ? "" : say("leftOff"));
    this.#play.take(game, true);
    if (makeWay || !resumed.isAsItWas) this.#keep(true);
    this.#showStorage();
    return "";
  }

  /**
   * @param {boolean} isBare
   * @returns {Place | null} Nothing while the story is running or has a fault, which must not be come back to.
   */
  #place(isBare) {
    const game = this.#play.game?.toStored(isBare);
    return game ? { game, commands: this.#play.view.keyboard.commands, news: this.#news.lines } : null;
  }

  /** @param {boolean} isMove */
  #keep(isMove) {
    const game = this.#play.game;
    if (isMove) this.#autosave.noteMove();
    if (!game || (game.hasProgress && !game.canBeStored)) return;
    this.#autosave.write(game.hasProgress ? (isBare) => /** @type {Place} */ (this.#place(isBare)) : null);
    [this.#storedAt, this.#play.hasTicked] = [Date.now(), false];
    this.#showStorage();
  }

  #showStorage() {
    const hasLooseSaves = this.#store.unstored.some((name) => /^(save|table)\//.test(name));
    const advice = this.#isRefused ? "" : ` ${say("makeRoom")}`;
    if (hasLooseSaves) {
      warn(say("saveNotStored") + advice);
    } else if (this.#isRefused || this.#autosave.isFailing) {
      warn(say("placeNotStored") + advice);
    } else {
      warn("");
    }
    document.body.classList.toggle("has-asides", this.#store.list(ASIDE).length > 0);
  }
}

/** @param {string} id */
function embedded(id) {
  return fromBase64(byId(id, HTMLScriptElement).text);
}

async function compileModule() {
  const stream = new Response(embedded("module")).body?.pipeThrough(new DecompressionStream("deflate"));
  return WebAssembly.compile(await new Response(stream).arrayBuffer());
}

try {
  const [name, ...earlierNames] = JSON.parse(byId("story", HTMLElement).dataset.names ?? "");
  const store = new Store(name);
  adopt(store, earlierNames);
  setUpAppearance(store);
  await new Page(await compileModule(), store).open();
} catch (error) {
  notify(say("cannotPlay", { error: String(error) }));
}
