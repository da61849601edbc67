// The status line and the upper window: a grid of characters, scaled to be seen whole beside the story's text.

import { byId } from "./dom.js";
import { keysByColumn } from "./listed.js";
import { drawRow } from "./row.js";

/**
 * @import {Cursor, Run, Stop} from "./machine.js"
 * @import {Size} from "./room.js"
 */

/** In pixels. Rows that would need less are scrolled instead. */
const SMALLEST_FONT = 8;
/** Of the height that the two windows have. */
const UPPER_SHARE = 0.62;
/** Heights of a row, in ems. */
const [TIGHT_ROW, USUAL_ROW, TAPPED_ROW] = [1.15, 1.5, 2.3];
/** How much of a row's height a blank one gets, where rows are tapped. */
const BLANK_ROW = 0.4;

export class UpperWindow {
  /** Whether a panel goes beside the text on a low screen, for which its story must be able to use fewer columns. */
  mayGoBeside = true;

  #element = byId("upper", HTMLElement);
  #windows = byId("windows", HTMLElement);
  #ruler = byId("ruler", HTMLElement);
  /** @type {string[]} */
  #drawn = [];
  /** @type {string[]} */
  #texts = [];
  #wantsKey = false;
  /** Whether there is nothing to read in the lower window, or the player is at work in this one. */
  #isAlone = false;
  /** Whether it is the controls of a story with a clock, which draws them again when their room changes. */
  #isPanel = false;

  /** @param {(key: string) => void} onTap */
  constructor(onTap) {
    this.#element.addEventListener("click", ({ target }) => {
      if (target instanceof HTMLElement && target.dataset.key) onTap(target.dataset.key);
    });
    const observer = new ResizeObserver(() => this.#fit());
    for (const element of [this.#windows, this.#ruler]) observer.observe(element);
  }

  /** @returns {Size} What there is room for at the size of text that the player has chosen. */
  measure() {
    const { width, height } = this.#ruler.getBoundingClientRect();
    /** @type {(value: number, most: number) => number} */
    const upTo = (value, most) => Math.min(Math.floor(value) || most, most);
    return { columns: upTo((10 * this.#element.clientWidth) / width, 80), rows: upTo(this.#windows.clientHeight / height, 60) };
  }

  /**
   * @param {Run[][]} rows
   * @param {Cursor | null} cursor
   * @param {Stop} stop
   * @param {boolean} isLowerEmpty
   * @returns {string[]} The text of each row that has changed.
   */
  show(rows, cursor, stop, isLowerEmpty) {
    const wantsKey = stop.kind === "key";
    const texts = rows.map((row) => row.map((run) => run.text).join(""));
    const cursors = rows.map((_, index) => (index === cursor?.row ? Math.min(cursor.column, texts[index].length - 1) : -1));
    const drawn = rows.map((row, index) => JSON.stringify([row, wantsKey, cursors[index]]));
    for (const [index, row] of rows.entries()) {
      if (drawn[index] === this.#drawn[index]) continue;
      const element = drawRow(row, wantsKey ? keysByColumn(row, texts[index]) : [], cursors[index]);
      const old = this.#element.children[index];
      if (old) old.replaceWith(element);
      else this.#element.append(element);
    }
    while (this.#element.children.length > rows.length) this.#element.lastChild?.remove();

    const changed = texts.filter((text, index) => text !== this.#texts[index] && text.trim());
    [this.#drawn, this.#texts, this.#wantsKey] = [drawn, texts, wantsKey];
    this.#isAlone = isLowerEmpty || cursor !== null;
    // A question or a dialog in the middle of play does not move the panel.
    const hasClock = stop.kind === "key" && stop.timeout > 0;
    this.#isPanel = rows.length > 4 && !this.#isAlone && stop.kind !== "line" && (hasClock || this.#isPanel);
    this.#fit();
    return changed;
  }

  #fit() {
    const isLow = matchMedia("(max-height: 30rem) and (min-aspect-ratio: 3/2)").matches;
    const isBeside = this.mayGoBeside && this.#isPanel && isLow;
    document.body.classList.toggle("beside", isBeside);
    const isTapped = this.#wantsKey && matchMedia("(any-pointer: coarse)").matches;
    const blanks = isTapped ? this.#element.querySelectorAll(".blank").length : 0;
    const rows = this.#texts.length - (1 - BLANK_ROW) * blanks;
    const height = this.#windows.clientHeight;
    const room = isBeside ? height : Math.max(UPPER_SHARE * height, this.#isAlone ? height - 64 : 0);

    const chosen = parseFloat(getComputedStyle(this.#ruler).fontSize);
    const wide = (10 * this.#element.offsetWidth) / ((this.#texts[0]?.length ?? 1) * this.#ruler.getBoundingClientRect().width);
    const font = Math.min(chosen * Math.min(wide, 1.25), Math.max(room / rows / TIGHT_ROW, SMALLEST_FONT));
    const row = Math.max(Math.min(font * (isTapped ? TAPPED_ROW : USUAL_ROW), room / rows), font * TIGHT_ROW);
    const { style } = this.#element;
    style.fontSize = `${font}px`;
    style.maxHeight = `${room}px`;
    style.setProperty("--row", `${row}px`);
    style.setProperty("--blank-row", `${isTapped ? BLANK_ROW * row : row}px`);
    const isScrolled = rows * row > room + 1;
    this.#element.classList.toggle("scrolled", isScrolled);
    if (isScrolled) this.#element.tabIndex = 0;
    else this.#element.removeAttribute("tabindex");
  }
}

/**
 * Shows a line where it is being typed.
 * @param {Run[]} row
 * @param {number} column
 * @param {string} typed
 * @returns {Run[]}
 */
export function withTyping(row, column, typed) {
  let start = 0;
  return row.map(({ text, style }) => {
    const characters = text.split("").map((character, index) => typed[start + index - column] ?? character);
    start += text.length;
    return { text: characters.join(""), style };
  });
}
