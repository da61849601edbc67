// The lower window: a log of the latest text, which a screen reader announces as it grows.

import { byId, make, ownLocale, paint, styledSpan } from "./dom.js";
import { plainLine, withoutEnd } from "./text.js";

/** @import {Line, StoryText} from "./text.js" */

/** As `text.js` weighs it. Older text is only in the transcript. */
const SCROLLBACK = 150_000;
/** Laying out all of that at once would hold up a reload. */
const FIRST_SHOWN = 15_000;

export class LowerWindow {
  #log = byId("log", HTMLElement);
  /** @type {Map<number, {line: Line, element: HTMLElement}>} By the lines' numbers. */
  #drawn = new Map();
  /** @type {Line | null} */
  #last = null;
  /** @type {HTMLElement | null} The line that is shown beside the place for typing instead. */
  #lent = null;
  /** @type {HTMLElement[]} The lines that can be picked. */
  #options = [];
  #silence = 0;
  /** How much of the scrollback is shown. */
  #reach = SCROLLBACK;

  /**
   * Changes only what differs, so that a screen reader announces only that.
   * @param {StoryText} text
   * @returns {boolean} Whether anything did.
   */
  show(text) {
    paint(byId("game", HTMLElement), text.paper);
    const last = text.line(text.end);
    if (last === this.#last) return false;
    this.#last = last;
    this.takeBackPrompt();
    this.#drawLines(text);
    return true;
  }

  /**
   * Gets ready to show text that the player has read. A screen reader should not announce it again,
   * and all but its end can wait.
   * @param {StoryText} text
   */
  recall(text) {
    this.hush();
    if (this.#drawn.size > 0 || text.startOfLast(FIRST_SHOWN) === text.startOfLast(SCROLLBACK)) return;
    this.#reach = FIRST_SHOWN;
    const fill = () => {
      this.hush();
      this.#reach = Math.min(this.#reach + 3 * FIRST_SHOWN, SCROLLBACK);
      if (this.#last === text.line(text.end)) this.#drawLines(text);
      if (this.#reach < SCROLLBACK) setTimeout(fill, 50);
    };
    setTimeout(fill, 100);
  }

  /** @param {StoryText} text */
  #drawLines(text) {
    const start = Math.max(text.startOfLast(this.#reach), text.cleared);
    for (const [number, { element }] of this.#drawn) {
      if (start <= number && number <= text.end) continue;
      element.remove();
      this.#drawn.delete(number);
    }
    let next = this.#log.firstChild;
    for (let number = start; number <= text.end; number++) {
      const [line, old] = [text.line(number), this.#drawn.get(number)];
      const element = old?.element ?? make("p");
      if (line !== old?.line) {
        redrawLine(element, old?.line ?? [], line);
        this.#drawn.set(number, { line, element });
      }
      if (old) next = element.nextSibling;
      else this.#log.insertBefore(element, next);
    }
  }

  /** A screen reader is not to announce what is shown next. */
  hush() {
    this.#log.ariaLive = "off";
    clearTimeout(this.#silence);
    this.#silence = setTimeout(() => (this.#log.ariaLive = "polite"), 500);
  }

  /**
   * @param {number} number
   * @returns {HTMLElement | null} Nothing if that line is no longer shown.
   */
  lineAt(number) {
    return this.#drawn.get(number)?.element ?? null;
  }

  /**
   * Makes these lines buttons, and any others plain text again. Only attributes change, so that a screen reader does
   * not announce them twice.
   * @param {number[]} numbers The first is option 1.
   */
  showOptions(numbers) {
    const elements = numbers.map((number) => this.lineAt(number));
    for (const element of this.#options.filter((element) => !elements.includes(element))) {
      for (const name of ["role", "tabindex", "data-option"]) element.removeAttribute(name);
    }
    this.#options = [];
    for (const [index, element] of elements.entries()) {
      if (!element) continue;
      element.setAttribute("role", "button");
      element.tabIndex = 0;
      element.dataset.option = String(index + 1);
      this.#options.push(element);
    }
  }

  /**
   * Shows the unfinished last line beside the place for typing. It stays in the log for screen
   * readers, unless it is only the usual prompt.
   * @param {number} preloaded How many characters at its end are the start of the answer.
   */
  lendPrompt(preloaded) {
    const element = this.#log.lastElementChild;
    if (!(element instanceof HTMLElement) || element === this.#lent) return;
    const prompt = withoutEnd(this.#last ?? [], preloaded);
    this.#lent = element;
    element.className = "unseen";
    element.ariaHidden = String(plainLine(prompt).trim() === ">");
    byId("prompt", HTMLElement).replaceChildren(...prompt.map(([text, style]) => styledSpan(text, style)));
  }

  takeBackPrompt() {
    this.#lent?.removeAttribute("class");
    this.#lent?.removeAttribute("aria-hidden");
    this.#lent = null;
    byId("prompt", HTMLElement).replaceChildren();
  }
}

/**
 * @param {HTMLElement} element
 * @param {Line} old
 * @param {Line} line
 */
function redrawLine(element, old, line) {
  let same = 0;
  while (same < line.length && line[same][0] === old[same]?.[0] && line[same][1] === old[same][1]) same++;
  for (let count = old.length; count > same; count--) element.lastChild?.remove();
  for (const [text, style] of line.slice(same)) element.append(styledSpan(keptTogether(text), style));
}

/**
 * French has spaces inside its quotation marks and before some stops, where a line must not break.
 * @param {string} text
 */
function keptTogether(text) {
  return ownLocale()?.startsWith("fr") ? text.replace(/ ([?!:;»])/g, "\u00a0$1").replaceAll("« ", "«\u00a0") : text;
}
