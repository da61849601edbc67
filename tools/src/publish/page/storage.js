// What the page keeps in the browser. A browser may refuse, or be full: things are then kept only
// until the page closes.

export class Store {
  #prefix;
  /** @type {Map<string, string>} */
  #unstored = new Map();

  /** @param {string} ifid Sites such as itch.io give many games one storage. */
  constructor(ifid) {
    this.#prefix = `zlisp/${ifid}/`;
  }

  /** @param {string} name */
  get(name) {
    return this.#unstored.get(name) ?? attempt(() => localStorage.getItem(this.#prefix + name)) ?? null;
  }

  /**
   * @param {string} name
   * @param {string} value
   * @returns {boolean} Whether it will outlast the page.
   */
  set(name, value) {
    this.#unstored.set(name, value);
    const store = () => {
      localStorage.setItem(this.#prefix + name, value);
      return this.#unstored.delete(name);
    };
    return attempt(store) ?? false;
  }

  /** @param {string} name */
  delete(name) {
    this.#unstored.delete(name);
    attempt(() => localStorage.removeItem(this.#prefix + name));
  }

  /**
   * @param {string} folder
   * @returns {string[]} What follows `folder` in each name that begins with it.
   */
  list(folder) {
    const start = this.#prefix + folder;
    const unstored = [...this.#unstored.keys()].map((name) => this.#prefix + name);
    const keys = new Set([...(attempt(() => Object.keys(localStorage)) ?? []), ...unstored]);
    return [...keys].filter((key) => key.startsWith(start)).map((key) => key.slice(start.length));
  }
}

/**
 * @template T
 * @param {() => T} action
 * @returns {T | undefined} Nothing if it throws.
 */
export function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** @param {string} text */
export function fromBase64(text) {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

/** @param {Uint8Array} bytes */
export function toBase64(bytes) {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
