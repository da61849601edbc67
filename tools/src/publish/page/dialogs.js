// Asking the player things. A dialog holds no form, since a sandboxed frame may not submit one.

import { byId, make, ownLocale } from "./dom.js";
import { say } from "./wording.js";

/** @type {Map<HTMLDialogElement, (value: string) => void>} */
const listeners = new Map();

/** @param {() => void} onAllClosed */
export function setUpDialogs(onAllClosed) {
  for (const dialog of document.querySelectorAll("dialog")) {
    // The second half of a double click would answer a question that the player has not seen.
    dialog.addEventListener("click", (event) => event.detail > 1 && event.stopImmediatePropagation(), true);
    dialog.addEventListener("click", ({ target }) => {
      if (target instanceof HTMLButtonElement && target.hasAttribute("value")) conclude(dialog, target.value);
    });
    dialog.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.stopPropagation();
      const isInField = event.target instanceof HTMLInputElement;
      if (isInField || event.repeat) event.preventDefault();
      if (isInField && !event.repeat) dialog.querySelector("footer")?.querySelector("button")?.click();
    });
    dialog.addEventListener("close", () => {
      if (!dialog.open) conclude(dialog, "");
      if (!isDialogOpen()) onAllClosed();
    });
  }
}

export function isDialogOpen() {
  return document.querySelector("dialog[open]") !== null;
}

/**
 * Shows a dialog until one of its buttons with a value is pressed, or Escape.
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<string>} The value, which is empty if the player cancelled.
 */
export function converse(dialog) {
  conclude(dialog, "");
  dialog.showModal();
  return new Promise((resolve) => listeners.set(dialog, resolve));
}

/**
 * Gives the answer at once. The browser's own event comes later, when keys may already have been typed.
 * @param {HTMLDialogElement} dialog
 * @param {string} value
 */
export function conclude(dialog, value) {
  dialog.close();
  listeners.get(dialog)?.(value);
  listeners.delete(dialog);
}

export function cancelDialogs() {
  for (const dialog of [...listeners.keys()].reverse()) conclude(dialog, "");
}

/**
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 */
export async function isConfirmed(question, consequence, verb) {
  byId("confirm-heading", HTMLElement).textContent = question;
  byId("confirm-text", HTMLElement).textContent = consequence;
  byId("confirm-yes", HTMLElement).textContent = verb;
  return (await converse(byId("confirm", HTMLDialogElement))) !== "";
}

/**
 * Something stored. `problem` says why it cannot be used, if so.
 * @typedef {{name: string, time: unknown, problem: string, use: () => void, download: () => void,
 *   remove: () => void}} Item
 */

/**
 * Fills a dialog's list, newest first.
 * @param {HTMLDialogElement} dialog
 * @param {string} verb What using an item is called.
 * @param {() => Item[]} findItems
 */
export function listItems(dialog, verb, findItems) {
  const items = findItems().sort((a, b) => (Number(b.time) || 0) - (Number(a.time) || 0));
  const rows = items.map((item) => {
    const { name } = item;
    const remove = async () => {
      if (!(await isConfirmed(say("deleteQuestion", { name }), say("deleteWarning"), say("delete")))) return;
      item.remove();
      listItems(dialog, verb, findItems);
      dialog.querySelector("footer")?.querySelector("button")?.focus();
    };
    /** @type {(label: string, onclick: () => void) => HTMLElement} */
    const button = (label, onclick) =>
      make("button", { ariaLabel: say("itemButton", { verb: label, name }), onclick }, label);
    const buttons = [button(say("download"), item.download), button(say("delete"), remove)];
    if (!item.problem) buttons.unshift(button(verb, item.use));

    const date = new Date(Number(item.time));
    const time = date.getTime() ? date.toLocaleString(ownLocale(), { dateStyle: "medium", timeStyle: "short" }) : "";
    const notes = [time, item.problem].filter(Boolean).map((note) => make("small", {}, note));
    return make("li", {}, make("span", {}, name, ...notes), make("div", {}, ...buttons));
  });
  dialog.querySelector("ul")?.replaceChildren(...rows);
}

/**
 * Lets a dialog's button open a file.
 * @param {string} id The button's. The field that follows it does the work.
 * @param {(file: File) => void} take
 */
export function offerToOpen(id, take) {
  const button = byId(id, HTMLElement);
  const picker = /** @type {HTMLInputElement} */ (button.nextElementSibling);
  button.onclick = () => {
    picker.value = "";
    picker.click();
  };
  picker.onchange = () => picker.files?.[0] && take(picker.files[0]);
}
