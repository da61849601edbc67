// The status line and the upper window: a grid of characters, scaled to fill the page's width.

import { byId, isReversed, make, styledSpan } from "./dom.js";

/** @import {Run} from "./machine.js" */

export class UpperWindow {
  #element = byId("upper", HTMLElement);
  #ruler = byId("ruler", HTMLElement);
  /** @type {string[]} */
  #drawn = [];
  /** @type {string[]} */
  #texts = [];
  #columns = 80;

  /** @param {(key: string) => void} onTap */
  constructor(onTap) {
    this.#element.addEventListener("click", ({ target }) => {
      if (target instanceof HTMLElement && target.dataset.key) onTap(target.dataset.key);
    });
    new ResizeObserver(() => this.#fit()).observe(byId("game", HTMLElement));
  }

  /** The size that the story should be told the screen has. */
  measure() {
    const { width, height } = this.#ruler.getBoundingClientRect();
    /** @type {(least: number, value: number, most: number) => number} */
    const within = (least, value, most) => Math.min(Math.max(Math.floor(value) || most, least), most);
    return {
      columns: within(40, (10 * this.#element.clientWidth) / width, 80),
      rows: within(20, byId("game", HTMLElement).clientHeight / height, 60),
    };
  }

  /**
   * @param {Run[][]} rows
   * @param {boolean} wantsKey Whether to let the keys that it lists be tapped.
   * @returns {string[]} The text of each row that has changed.
   */
  show(rows, wantsKey) {
    const texts = rows.map((row) => row.map((run) => run.text).join(""));
    const drawn = rows.map((row) => JSON.stringify([row, wantsKey]));
    rows.forEach((row, index) => {
      if (drawn[index] === this.#drawn[index]) return;
      const spans = spansOf(row, wantsKey ? keysByColumn(row, texts[index]) : []);
      const line = make("div", { className: texts[index].trim() ? "" : "blank" }, ...spans);
      const old = this.#element.children[index];
      if (old) old.replaceWith(line);
      else this.#element.append(line);
    });
    while (this.#element.children.length > rows.length) this.#element.lastChild?.remove();

    const changed = texts.filter((text, index) => text !== this.#texts[index] && text.trim());
    [this.#drawn, this.#texts] = [drawn, texts];
    if (texts.length > 0 && texts[0].length !== this.#columns) {
      this.#columns = texts[0].length;
      this.#fit();
    }
    return changed;
  }

  #fit() {
    const scale = (10 * this.#element.clientWidth) / (this.#columns * this.#ruler.getBoundingClientRect().width);
    this.#element.style.setProperty("--scale", String(Math.min(scale, 1.25)));
  }
}

/** Entries such as `s Save` and `2. Hints`. */
const LISTED_KEY = /(^[ >]*| )([a-z](?= [A-Z])|\d(?=\. ))/g;

/**
 * Finds the keys that a row lists: those above if it begins with one, and any lone character in reverse video.
 * @param {Run[]} row
 * @param {string} text
 * @returns {string[]} The key whose entry covers each column, where there is one.
 */
function keysByColumn(row, text) {
  const listed = [...text.matchAll(LISTED_KEY)];
  const starts = listed[0]?.index === 0 ? listed.map((match) => match.index + match[1].length) : [];
  let column = 0;
  for (const run of row) {
    if (isReversed(run.style) && /^\S$/.test(run.text)) starts.push(column);
    column += run.text.length;
  }
  /** @type {string[]} */
  const keys = [];
  for (const start of starts.sort((a, b) => a - b)) {
    const gap = `${text}  `.indexOf("  ", start);
    keys.length = start;
    while (keys.length < gap) keys.push(text[start]);
  }
  return keys;
}

/**
 * @param {Run[]} row
 * @param {string[]} keys
 */
function spansOf(row, keys) {
  const spans = [];
  let column = 0;
  for (const { text, style } of row) {
    for (let start = 0, end = 1; end <= text.length; end++) {
      const key = keys[column + start];
      if (end < text.length && keys[column + end] === key) continue;
      const span = styledSpan({ text: text.slice(start, end), style });
      span.style.width = `${end - start}ch`;
      if (key) span.dataset.key = key;
      span.classList.toggle("keycap", key === text);
      spans.push(span);
      start = end;
    }
    column += text.length;
  }
  return spans;
}
