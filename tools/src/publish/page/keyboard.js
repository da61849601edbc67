// Taking lines and single keys from the player. One text field serves for both, because a screen
// reader passes keys on, and a phone offers its keyboard, only while such a field has the focus.

import { isDialogOpen } from "./dialogs.js";
import { byId } from "./dom.js";
import { ENTER, KEY_CODES } from "./machine.js";
import { say } from "./wording.js";

/**
 * @import {Answer} from "./game.js"
 * @import {KeyStop, LineStop} from "./machine.js"
 * @import {Scroller} from "./scroller.js"
 */

/** Reload, full screen and the developer's tools. */
const BROWSER_KEYS = ["F5", "F11", "F12"];
const MOST_COMMANDS = 200;
/** What a dead key puts in the field while it waits for its letter. */
const LONE_ACCENT = /^[`^~¨´ˆ˜]$/;

export class Keyboard {
  field = byId("command", HTMLInputElement);

  #scroller;
  #onAnswer;
  /** @type {LineStop | KeyStop | null} */
  #request = null;
  /** Whether the story is at work on a key. Characters wait in the field meanwhile. */
  #isPressing = false;
  /** @type {string[]} */
  #commands = [];
  #recalled = 0;
  #draft = "";

  /**
   * @param {Scroller} scroller
   * @param {(answer: Answer) => Promise<void>} onAnswer
   */
  constructor(scroller, onAnswer) {
    this.#scroller = scroller;
    this.#onAnswer = onAnswer;
    this.field.addEventListener("input", (event) => {
      const isHalfTyped = event instanceof InputEvent && event.isComposing && LONE_ACCENT.test(this.field.value);
      if (!isHalfTyped) this.#takeTypedKeys();
    });
    this.field.addEventListener("compositionend", () => this.#takeTypedKeys());
    document.addEventListener("keydown", (event) => this.#keyDown(event));
    for (const button of byId("keys", HTMLElement).querySelectorAll("button")) {
      button.addEventListener("click", () => (button.value ? this.press(button.value) : this.focus()));
    }
    // A control that is clicked or tapped leaves the focus alone, or else the next Space would press it again.
    document.addEventListener("mousedown", (event) => {
      if (!isDialogOpen() && isWithin(event, "button, [data-key]")) event.preventDefault();
    });
    document.addEventListener("click", (event) => {
      if (isDialogOpen()) return;
      const option = optionAt(event);
      // The second of two quick clicks would land on the next list. A screen reader's click counts as none.
      if (option && (event.detail === 0 || (event.detail === 1 && getSelection()?.isCollapsed))) this.#pick(option);
      else if (event.detail === 0) return;
      else if (isWithin(event, "button, [data-key]")) this.offerFocus();
      else if (!getSelection()?.isCollapsed || !isWithin(event, "#windows")) return;
      else if (this.#request?.kind === "line" && (isWithin(event, "#entry") || !hasOptions())) this.focus();
      else this.offerFocus();
    });
  }

  /** What Up recalls, oldest first. */
  get commands() {
    return this.#commands;
  }

  set commands(lines) {
    this.#commands = lines.filter((line, index) => line.trim() && line !== lines[index - 1]).slice(-MOST_COMMANDS);
    this.#recalled = this.#commands.length;
  }

  /** @param {LineStop | KeyStop} request */
  ask(request) {
    const isLine = request.kind === "line";
    const before = this.#request;
    if (isLine && !request.resumed && request !== before) {
      const isUntouched = before?.kind === "line" && this.field.value === before.preloaded;
      this.field.value = request.preloaded || (isUntouched ? "" : this.field.value);
    }
    this.#request = request;
    if (isLine) this.field.maxLength = request.maxLength;
    else this.field.removeAttribute("maxlength");
    if (document.body.dataset.wants === request.kind) return;
    this.field.ariaLabel = say(isLine ? "command" : "pressKey");
    this.field.placeholder = say(isLine ? "typeCommand" : "pressKey");
    if (!isLine) this.field.value = "";
    document.body.dataset.wants = request.kind;
    this.offerFocus();
  }

  /** Takes the field away, when the story has ended. */
  close() {
    this.#request = null;
    document.body.dataset.wants = "nothing";
  }

  focus() {
    const { field } = this;
    const [start, end, direction] = [field.selectionStart, field.selectionEnd, field.selectionDirection];
    field.focus({ preventScroll: true });
    // After a click elsewhere, Chromium can give the field the focus but not the caret, and it then takes no text.
    field.setSelectionRange(start, end, direction ?? undefined);
  }

  /** Focuses the field, unless that would bring up a phone's keyboard unasked. */
  offerFocus() {
    if (document.activeElement === this.field || !matchMedia("(pointer: coarse)").matches) this.focus();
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
    // A story knows "é" only as one character, and parts words only at a plain space.
    const line = this.field.value.normalize().replace(/[\u00a0\u202f]/g, " ");
    this.field.value = "";
    this.commands = [...this.#commands, line];
    return this.#onAnswer(["line", line, code]);
  }

  /**
   * Answers with an option's number. Whatever the player had begun to type stays in the field.
   * @param {string} number
   */
  #pick(number) {
    this.offerFocus();
    this.#onAnswer(["line", number, ENTER]);
  }

  /**
   * A phone's keyboard does not say which key was pressed, so characters are also taken from the field.
   * @param {string} [first] One that never reached it.
   */
  async #takeTypedKeys(first) {
    if (this.#isPressing) return;
    this.#isPressing = true;
    if (first) await this.press(first);
    while (this.#request?.kind === "key" && this.field.value) {
      const [next, ...others] = this.field.value;
      this.field.value = others.join("");
      await this.press(next);
      this.#scroller.holdStill();
    }
    this.#isPressing = false;
  }

  /** @param {KeyboardEvent} event */
  #keyDown(event) {
    const { key, target } = event;
    const isForButton = target instanceof HTMLButtonElement && target.offsetParent !== null;
    if (event.ctrlKey || event.metaKey || event.isComposing || isDialogOpen()) return;
    if (isForButton && (key === "Enter" || key === " ")) return;
    if ((key.startsWith("Arrow") || key.startsWith("Page")) && isWithin(event, "#news-text, #upper")) return;
    const option = optionAt(event);
    if (option && (key === "Enter" || key === " ")) {
      this.#pick(option);
    } else if (key === "PageUp" || key === "PageDown") {
      this.#scroller.turnPage(key === "PageUp" ? -1 : 1);
    } else if ([...key].length === 1) {
      this.focus();
      if (this.#request?.kind !== "key" || this.#isPressing || event.altKey) return;
      this.#takeTypedKeys(key);
    } else if (!KEY_CODES.has(key) || event.altKey || BROWSER_KEYS.includes(key) || !this.#request) {
      return;
    } else if (!this.press(key)) {
      if (target !== this.field) this.focus();
      if (key !== "ArrowUp" && key !== "ArrowDown") return;
      this.#recall(key === "ArrowUp" ? -1 : 1);
    }
    event.preventDefault();
  }

  /** @param {number} step */
  #recall(step) {
    if (this.#recalled === this.#commands.length) this.#draft = this.field.value;
    this.#recalled = Math.min(Math.max(this.#recalled + step, 0), this.#commands.length);
    this.field.value = this.#commands[this.#recalled] ?? this.#draft;
    this.field.dispatchEvent(new Event("input"));
    this.#scroller.showEnd();
  }
}

/**
 * @param {Event} event
 * @param {string} selector
 */
function isWithin({ target }, selector) {
  return target instanceof Element && target.closest(selector) !== null;
}

/** @param {Event} event */
function optionAt({ target }) {
  return target instanceof Element ? target.closest("[data-option]")?.getAttribute("data-option") : null;
}

/** While there are any, a tap that misses them is no request for a phone's keyboard. */
function hasOptions() {
  return document.querySelector("[data-option]") !== null;
}
