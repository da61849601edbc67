// Taking lines and single keys from the player. One text field serves for both, because a screen
// reader passes keys on, and a phone offers its keyboard, only while such a field has the focus.

import { byId } from "./dom.js";
import { ENTER, KEY_CODES } from "./machine.js";

/**
 * @import {Answer} from "./game.js"
 * @import {KeyStop, LineStop} from "./machine.js"
 */

export class Keyboard {
  #field = byId("command", HTMLInputElement);
  #onAnswer;
  /** @type {LineStop | KeyStop | null} */
  #request = null;
  /** @type {string[]} */
  #history = [];
  #recalled = 0;
  #draft = "";

  /** @param {(answer: Answer) => Promise<void>} onAnswer */
  constructor(onAnswer) {
    this.#onAnswer = onAnswer;
    this.#field.addEventListener("input", () => this.#takeTypedKeys());
    document.addEventListener("keydown", (event) => this.#keyDown(event));
    byId("scroller", HTMLElement).addEventListener("click", () => {
      if (this.#request?.kind === "line" && getSelection()?.isCollapsed) this.focus();
    });
    for (const button of byId("keys", HTMLElement).querySelectorAll("button")) {
      button.addEventListener("click", () => (button.value ? this.press(button.value) : this.#field.focus()));
    }
  }

  /**
   * @param {LineStop | KeyStop} request
   * @param {Node[]} prompt
   */
  ask(request, prompt) {
    const isLine = request.kind === "line";
    if (isLine && !request.resumed) this.#field.value = request.preloaded || this.#field.value;
    this.#request = request;
    if (isLine) this.#field.maxLength = request.maxLength;
    else this.#field.removeAttribute("maxlength");
    byId("prompt", HTMLElement).replaceChildren(...prompt);
    if (document.body.dataset.wants === request.kind) return;
    this.#field.ariaLabel = isLine ? "Command" : "Press a key";
    this.#field.placeholder = isLine ? "Type a command" : "Press a key";
    if (!isLine) this.#field.value = "";
    document.body.dataset.wants = request.kind;
    if (!matchMedia("(pointer: coarse)").matches) this.focus();
  }

  /** Takes the field away, when the story has ended. */
  close() {
    this.#request = null;
    document.body.dataset.wants = "nothing";
  }

  focus() {
    this.#field.focus({ preventScroll: true });
  }

  /**
   * @param {string} key A character, or the browser's name for a key.
   * @returns {Promise<void> | undefined} Nothing if the story has no use for it.
   */
  press(key) {
    const request = this.#request;
    const code = KEY_CODES.get(key) ?? key.codePointAt(0) ?? 0;
    if (request?.kind === "key") return this.#onAnswer(["key", code]);
    if (!request || (code !== ENTER && !request.terminators.includes(String.fromCodePoint(code)))) return;
    const line = this.#field.value;
    this.#field.value = "";
    if (line.trim() && line !== this.#history.at(-1)) this.#history.push(line);
    this.#recalled = this.#history.length;
    return this.#onAnswer(["line", line, code]);
  }

  /** A phone's keyboard does not say which key was pressed, so characters are taken from the field. */
  async #takeTypedKeys() {
    while (this.#request?.kind === "key" && this.#field.value) {
      const [first, ...others] = this.#field.value;
      this.#field.value = others.join("");
      await this.press(first);
    }
  }

  /** @param {KeyboardEvent} event */
  #keyDown(event) {
    const { key, target } = event;
    const isForButton = target instanceof HTMLButtonElement && (key === "Enter" || key === " ");
    if (event.ctrlKey || event.metaKey || event.isComposing || isForButton) return;
    if (document.querySelector("dialog[open]")) return;
    if (key === "PageUp" || key === "PageDown") {
      const scroller = byId("scroller", HTMLElement);
      scroller.scrollBy(0, (key === "PageUp" ? -0.85 : 0.85) * scroller.clientHeight);
    } else if ([...key].length === 1) {
      return this.focus();
    } else if (!KEY_CODES.has(key) || event.altKey || BROWSER_KEYS.includes(key)) {
      return;
    } else if (!this.press(key)) {
      if (target !== this.#field || (key !== "ArrowUp" && key !== "ArrowDown")) return;
      this.#recall(key === "ArrowUp" ? -1 : 1);
    }
    event.preventDefault();
  }

  /** @param {number} step */
  #recall(step) {
    if (this.#recalled === this.#history.length) this.#draft = this.#field.value;
    this.#recalled = Math.min(Math.max(this.#recalled + step, 0), this.#history.length);
    this.#field.value = this.#history[this.#recalled] ?? this.#draft;
  }
}

/** Reload, full screen and the developer's tools. */
const BROWSER_KEYS = ["F5", "F11", "F12"];
