// The story's own saves and restores: by name in the browser, or as Quetzal files on the disk.

import { fromBase64, toBase64 } from "./bytes.js";
import { conclude, converse, isConfirmed, listItems, offerToOpen } from "./dialogs.js";
import { byId, download, fileName } from "./dom.js";
import { attempt } from "./storage.js";
import { say, sayReason } from "./wording.js";

/**
 * @import {Item} from "./dialogs.js"
 * @import {FileStop, Machine} from "./machine.js"
 * @import {Store} from "./storage.js"
 */

/** Far more than any saved game, whose memory and stack are each at most 64K words. */
const LARGEST_SAVE = 1 << 20;

export class Saves {
  #store;
  #onDelete;
  /** @type {Map<string, string>} Why each file cannot be restored, since finding out means carrying it. */
  #problems = new Map();

  /**
   * @param {Store} store
   * @param {() => void} onDelete
   */
  constructor(store, onDelete) {
    this.#store = store;
    this.#onDelete = onDelete;
  }

  /**
   * @param {FileStop} request
   * @param {Uint8Array} file
   * @returns {Promise<boolean>} Whether it was saved.
   */
  async save(request, file) {
    /** @type {(name: string) => void} */
    const keep = (name) => this.#store.set(folderOf(request) + name, JSON.stringify({ time: Date.now(), file: toBase64(file) }));
    if (!request.prompt) {
      keep(request.name);
      return true;
    }
    const [dialog, field] = [byId("save", HTMLDialogElement), byId("save-name", HTMLInputElement)];
    const offered = request.name || this.#unusedName(request);
    const chosen = () => field.value.trim() || offered;
    /** @param {string} name */
    const keepIfAllowed = async (name) => {
      const isUsed = this.#store.get(folderOf(request) + name) !== null;
      if (isUsed && !(await isConfirmed(say("replaceQuestion", { name }), say("replaceWarning"), say("replace")))) return;
      keep(name);
      conclude(dialog, "kept");
    };
    field.value = offered;
    byId("save-keep", HTMLElement).onclick = () => keepIfAllowed(chosen());
    listItems(dialog, say("replace"), () => this.#items(request, keepIfAllowed, () => ""));
    const closed = converse(dialog);
    field.select();
    const choice = await closed;
    if (choice === "download") downloadSave(request, chosen(), file);
    return choice !== "";
  }

  /**
   * @param {FileStop} request
   * @param {Machine} machine
   * @returns {Promise<Uint8Array | null>}
   */
  async restore(request, machine) {
    if (!request.prompt) return this.#read(request, request.name).file;
    const dialog = byId("restore", HTMLDialogElement);
    /** @type {Uint8Array | null} */
    let chosen = null;
    /** @param {Uint8Array | null} file */
    const choose = (file) => {
      chosen = file;
      conclude(dialog, "chosen");
    };
    /** @param {Uint8Array | null} file */
    const examine = (file) => {
      const problem = file ? request.isGame && this.#examine(file, machine) : say("saveDamaged");
      return problem ? say("saveUnusable", { reason: sayReason(problem) }) : "";
    };
    offerToOpen("restore-open", async (file) => choose(new Uint8Array(await file.slice(0, LARGEST_SAVE).arrayBuffer())));
    listItems(dialog, say("restore"), () => this.#items(request, (name) => choose(this.#read(request, name).file), examine));
    await converse(dialog);
    return chosen;
  }

  /**
   * @param {Uint8Array} file
   * @param {Machine} machine
   */
  #examine(file, machine) {
    const key = toBase64(file);
    if (!this.#problems.has(key)) this.#problems.set(key, machine.examine(file));
    return this.#problems.get(key);
  }

  /** @param {FileStop} request */
  #unusedName(request) {
    const taken = this.#store.list(folderOf(request));
    let number = 1;
    while (taken.includes(say("numberedSave", { number }))) number++;
    return say("numberedSave", { number });
  }

  /**
   * @param {FileStop} request
   * @param {string} name
   * @returns {{time: unknown, file: Uint8Array | null, stored: string}} No file if it is missing or damaged.
   */
  #read(request, name) {
    const stored = this.#store.get(folderOf(request) + name) ?? "";
    const { time, file } = attempt(() => JSON.parse(stored)) ?? {};
    return { time, stored, file: typeof file === "string" ? (attempt(() => fromBase64(file)) ?? null) : null };
  }

  /**
   * @param {FileStop} request
   * @param {(name: string) => void} use
   * @param {(file: Uint8Array | null) => string} examine
   * @returns {Item[]}
   */
  #items(request, use, examine) {
    return this.#store.list(folderOf(request)).map((name) => {
      const { time, file, stored } = this.#read(request, name);
      return {
        name,
        time,
        problem: examine(file),
        use: () => use(name),
        download: () => (file ? downloadSave(request, name, file) : download(fileName(name, "txt"), stored)),
        remove: () => {
          this.#store.delete(folderOf(request) + name);
          this.#onDelete();
        },
      };
    });
  }
}

/** @param {FileStop} request */
function folderOf(request) {
  return request.isGame ? "save/" : "table/";
}

/**
 * @param {FileStop} request
 * @param {string} name
 * @param {Uint8Array} file
 */
function downloadSave({ isGame }, name, file) {
  download(!isGame && name.endsWith(".aux") ? name : fileName(name, isGame ? "qzl" : "aux"), file);
}
