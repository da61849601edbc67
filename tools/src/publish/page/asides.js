// The list of games that have been set aside, from which the player can go back to any.

import { ASIDE, BEFORE_RESTART, OTHER_TAB } from "./autosave.js";
import { cancelDialogs, converse, listItems, offerToOpen } from "./dialogs.js";
import { byId, download, fileName } from "./dom.js";
import { readRecord } from "./record.js";
import { say } from "./wording.js";

/**
 * @import {Found} from "./autosave.js"
 * @import {Item} from "./dialogs.js"
 * @import {GameRecord} from "./record.js"
 * @import {Store} from "./storage.js"
 */

/** A browser's storage holds less. */
const LARGEST_RECORD = 16 << 20;

export class Asides {
  #store;
  #edition;
  #onResume;
  #onDelete;

  /**
   * @param {Store} store
   * @param {number} edition
   * @param {(found: Found) => void} onResume
   * @param {() => void} onDelete
   */
  constructor(store, edition, onResume, onDelete) {
    this.#store = store;
    this.#edition = edition;
    this.#onResume = onResume;
    this.#onDelete = onDelete;
    offerToOpen("asides-open", async (file) => this.#resume({ name: "", stored: await file.slice(0, LARGEST_RECORD).text() }));
    for (const button of document.querySelectorAll(".asides")) {
      button.addEventListener("click", () => {
        const dialog = byId("asides", HTMLDialogElement);
        listItems(dialog, say("resume"), () => store.list(ASIDE).map((name) => this.#item(ASIDE + name)));
        converse(dialog);
      });
    }
  }

  /** @param {Found} found */
  #resume(found) {
    cancelDialogs();
    this.#onResume(found);
  }

  /**
   * @param {string} key
   * @returns {Item}
   */
  #item(key) {
    const stored = this.#store.get(key) ?? "";
    const record = readRecord(stored);
    const name = this.#describe(key, record);
    const problems = { damaged: say("asideUnreadable"), later: say("asideTooNew"), place: "", journal: "" };
    return {
      name,
      time: record.kind === "place" ? record.time : null,
      problem: problems[record.kind],
      use: () => this.#resume({ name: key, stored }),
      download: () => download(fileName(name, "json"), stored),
      remove: () => {
        this.#store.delete(key);
        this.#onDelete();
      },
    };
  }

  /**
   * @param {string} key
   * @param {GameRecord} record
   */
  #describe(key, record) {
    if (record.kind === "damaged") return say("asideDamaged");
    if (record.kind === "later") return say("asideLater");
    if (record.edition !== this.#edition) return say("asideOtherRelease");
    if (key === BEFORE_RESTART) return say("asideBeforeRestart");
    return key.startsWith(OTHER_TAB) ? say("asideOtherTab") : say("asideEarlier");
  }
}
