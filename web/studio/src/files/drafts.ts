// What has been typed and not yet saved. Saving takes a moment and can fail, but a draft is kept before the
// keystroke is over. Each tab has its own, and the next tab to open takes up any that are left.

import { attempt } from "#page/storage.js";

import { STORED, newId } from "../support.ts";

/** The texts that a draft has gone on from, by their checksums. To find one of them saved is no clash. */
export interface Lineage {
  /** A save that may or may not have arrived. */
  sent: string;
  /** The latest drafts before this one, any of which another tab may have taken up. */
  earlier: string[];
}

/** `base` is the version that it was typed on. */
export type Draft = Lineage & { name: string; text: string; base: string | null };

export class Drafts {
  #prefix: string;
  #tab = newId();

  constructor(game: string) {
    this.#prefix = `${STORED}draft/${game}/`;
  }

  /** Gives false if the browser has no room for it. */
  keep(draft: Draft): boolean {
    const isKept = attempt(() => {
      localStorage.setItem(this.#keyOf(draft.name), JSON.stringify(draft));
      return true;
    });
    return isKept ?? false;
  }

  drop(name: string): void {
    attempt(() => localStorage.removeItem(this.#keyOf(name)));
  }

  /** Each is removed just before `takeUp` gets it, which leaves room to keep it again. */
  takeAll(takeUp: (draft: Draft) => void): void {
    for (const key of attempt(() => Object.keys(localStorage)) ?? []) {
      const draft: Draft | undefined = key.startsWith(this.#prefix)
        ? attempt(() => JSON.parse(localStorage[key]))
        : undefined;
      if (typeof draft?.text !== "string") continue;
      localStorage.removeItem(key);
      takeUp(draft);
    }
  }

  #keyOf(name: string): string {
    return `${this.#prefix}${this.#tab}/${name}`;
  }
}
