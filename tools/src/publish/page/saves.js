// The story's own saves and restores: by name in the browser, or as Quetzal files on the disk.

import { byId, download, make, notify } from "./dom.js";
import { attempt, fromBase64, toBase64 } from "./storage.js";

/**
 * @import {FileStop} from "./machine.js"
 * @import {Store} from "./storage.js"
 * @typedef {{name: string, time: number, file: string}} Slot
 */

/** Far more than any saved game, whose memory and stack are each at most 64K words. */
const LARGEST_SAVE = 1 << 20;

export class Saves {
  #store;
  #stem;

  /**
   * @param {Store} store
   * @param {string} stem The start of a downloaded file's name.
   */
  constructor(store, stem) {
    this.#store = store;
    this.#stem = stem;
  }

  /**
   * @param {FileStop} request
   * @param {Uint8Array} file
   * @returns {Promise<boolean>} Whether it was saved.
   */
  async save(request, file) {
    const folder = folderOf(request);
    let name = request.name;
    if (request.prompt) {
      const field = byId("save-name", HTMLInputElement);
      const taken = this.#store.list(folder);
      for (let number = 1; !name || (!request.name && taken.includes(name)); number++) name = `Save ${number}`;
      field.value = name;
      const dialog = byId("save", HTMLDialogElement);
      this.#list(dialog, folder, "Replace", (slot) => {
        field.value = slot.name;
        dialog.close("keep");
      });
      const closed = converse(dialog);
      field.select();
      const choice = await closed;
      name = field.value.trim() || name;
      if (choice === "download") download(request.name || `${this.#stem} ${name}.${request.isGame ? "qzl" : "aux"}`, file);
      if (choice !== "keep") return choice === "download";
    }
    if (!this.#store.set(folder + name, JSON.stringify({ time: Date.now(), file: toBase64(file) }))) {
      notify("This browser would not store the save, so it lasts only until the page closes. To keep one, download it.");
    }
    return true;
  }

  /**
   * @param {FileStop} request
   * @returns {Promise<string | null>} The file in base 64, if there is one.
   */
  async restore(request) {
    const folder = folderOf(request);
    if (!request.prompt) return this.#slot(folder, request.name)?.file ?? null;
    const dialog = byId("restore", HTMLDialogElement);
    const picker = byId("restore-file", HTMLInputElement);
    picker.value = "";
    picker.onchange = async () => {
      const file = await picker.files?.[0]?.slice(0, LARGEST_SAVE).arrayBuffer();
      if (file) dialog.close(toBase64(new Uint8Array(file)));
    };
    byId("restore-open", HTMLElement).onclick = () => picker.click();
    this.#list(dialog, folder, "Restore", (slot) => dialog.close(slot.file));
    return (await converse(dialog)) || null;
  }

  /**
   * @param {string} folder
   * @param {string} name
   * @returns {Slot | undefined} Nothing if it is missing or damaged.
   */
  #slot(folder, name) {
    return attempt(() => {
      const { time, file } = JSON.parse(this.#store.get(folder + name) ?? "");
      return { name, time, file: toBase64(fromBase64(file)) };
    });
  }

  /**
   * Fills a dialog's list of saves, newest first.
   * @param {HTMLDialogElement} dialog
   * @param {string} folder
   * @param {string} verb
   * @param {(slot: Slot) => void} choose
   */
  #list(dialog, folder, verb, choose) {
    const slots = this.#store.list(folder).flatMap((name) => this.#slot(folder, name) ?? []);
    const items = slots
      .sort((a, b) => b.time - a.time)
      .map((slot) => {
        /** @type {(label: string, onclick: () => void) => HTMLElement} */
        const button = (label, onclick) =>
          make("button", { type: "button", ariaLabel: `${label} ${slot.name}`, onclick }, label);
        const time = new Date(slot.time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
        const remove = button("Delete", () => {
          if (remove.textContent === "Delete") return void (remove.textContent = remove.ariaLabel = "Really delete");
          this.#store.delete(folder + slot.name);
          this.#list(dialog, folder, verb, choose);
          dialog.querySelector("button")?.focus();
        });
        const label = make("span", {}, slot.name, make("small", {}, time));
        const use = button(verb, () => choose(slot));
        return make("li", {}, label, use, remove);
      });
    dialog.querySelector("ul")?.replaceChildren(...items);
  }
}

/** @param {FileStop} request */
function folderOf(request) {
  return request.isGame ? "save/" : "table/";
}

/**
 * Shows a dialog until one of its buttons with a value is pressed, or Enter or Escape. It holds no
 * form, since a sandboxed frame may not submit one.
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<string>} The value, which is empty if the player cancelled.
 */
export function converse(dialog) {
  dialog.returnValue = "";
  dialog.onclick = ({ target }) => {
    if (target instanceof HTMLButtonElement && target.hasAttribute("value")) dialog.close(target.value);
  };
  dialog.onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement) || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    dialog.close("keep");
  };
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}
