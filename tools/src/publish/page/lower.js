// The lower window: a log that scrolls, and that a screen reader announces as it grows.

import { byId, make, paint, styledSpan } from "./dom.js";

/** @import {Output} from "./machine.js" */

/** In characters, with a line's end counting as several. Older text is only in the transcript. */
const SCROLLBACK = 200_000;
const LINE_WEIGHT = 40;

export class LowerWindow {
  #scroller = byId("scroller", HTMLElement);
  #log = byId("log", HTMLElement);
  #line = make("p");
  #weight = 0;
  /** @type {HTMLElement | null} The first line that the player has yet to read. */
  #unread = null;

  constructor() {
    this.reset("");
  }

  /** @param {string} style */
  reset(style) {
    this.#log.replaceChildren();
    this.#weight = 0;
    this.#unread = null;
    this.#beginLine();
    paint(byId("game", HTMLElement), style);
  }

  /** @param {Output[]} output */
  show(output) {
    if (output.length === 0) return;
    this.#line.className = "";
    this.#line.ariaHidden = null;
    const cleared = output.findLastIndex((item) => item.kind === "clear");
    if (cleared >= 0) this.reset(output[cleared].style);
    for (const item of latest(output.slice(cleared + 1))) this.#write(item);
    while (this.#weight > SCROLLBACK && this.#log.firstChild !== this.#line) {
      this.#weight -= (this.#log.firstChild?.textContent?.length ?? 0) + LINE_WEIGHT;
      this.#log.firstChild?.remove();
    }
  }

  /**
   * Shows a whole game, which a screen reader should not read out a second time.
   * @param {Output[]} output
   */
  showAgain(output) {
    this.#log.ariaLive = "off";
    this.reset("");
    this.show(output);
    this.markRead();
    setTimeout(() => (this.#log.ariaLive = "polite"), 500);
  }

  /**
   * Hides the unfinished last line, so that it can be shown beside the place for typing. It stays in
   * the log for screen readers, unless it is only the usual prompt.
   * @param {number} preloaded How many characters at its end are the start of the answer.
   * @returns {Node[]} A copy of it.
   */
  lendPrompt(preloaded) {
    const copy = /** @type {HTMLElement} */ (this.#line.cloneNode(true));
    erase(copy, preloaded);
    this.#line.className = "unseen";
    this.#line.ariaHidden = String(copy.textContent?.trim() === ">");
    return [...copy.childNodes];
  }

  /** Notes that the player has read all so far. */
  markRead() {
    this.#unread = this.#line;
  }

  get isAtEnd() {
    return this.#scroller.scrollHeight - this.#scroller.scrollTop - this.#scroller.clientHeight < 40;
  }

  /** Scrolls towards the end, but not past anything unread. */
  scroll() {
    const top = this.#unread?.isConnected ? this.#unread.offsetTop - 12 : 0;
    this.#scroller.scrollTop = this.#unread === this.#line ? this.#scroller.scrollHeight : top;
  }

  /** @param {Output} item */
  #write({ kind, text, style, erased }) {
    erase(this.#line, erased);
    this.#weight -= erased;
    text.split("\n").forEach((part, index) => {
      if (index > 0) this.#beginLine();
      if (part === "") return;
      const span = styledSpan({ text: part, style });
      span.classList.toggle("typed", kind === "echo");
      this.#line.append(span);
      this.#weight += part.length;
    });
    // Only whole lines are dropped, so a story that never ends one must not fill the page with it.
    if (this.#weight > 2 * SCROLLBACK) this.#beginLine();
  }

  #beginLine() {
    this.#line = this.#log.appendChild(make("p"));
    this.#weight += LINE_WEIGHT;
  }
}

/**
 * @param {Output[]} output
 * @returns {Output[]} As much of its end as the scrollback could hold.
 */
function latest(output) {
  let room = SCROLLBACK;
  const first = output.findLastIndex((item) => (room -= item.text.length + LINE_WEIGHT) < 0);
  return output.slice(Math.max(first, 0)).map((item) => ({ ...item, text: item.text.slice(-SCROLLBACK) }));
}

/**
 * @param {HTMLElement} line
 * @param {number} count How many characters to take from its end.
 */
function erase(line, count) {
  while (count > 0 && line.lastChild) {
    const text = line.lastChild.textContent ?? "";
    if (text.length > count) line.lastChild.textContent = text.slice(0, -count);
    else line.lastChild.remove();
    count -= text.length;
  }
}
