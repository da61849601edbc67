// The Z-machine, inside the WebAssembly module that is built from `web/`.

/**
 * `style` is as `web/src/report.rs` writes it. `erased` counts the earlier characters that an echo replaces.
 * @typedef {{kind: string, text: string, style: string, erased: number}} Output
 * @typedef {{text: string, style: string}} Run
 *
 * A timeout is in milliseconds, and 0 if there is none. Each character of `terminators` is a key's code.
 * @typedef {{kind: "line", timeout: number, preloaded: string, maxLength: number, terminators: string, resumed: boolean}} LineStop
 * @typedef {{kind: "key", timeout: number}} KeyStop
 * @typedef {{kind: "save" | "restore", isGame: boolean, name: string, prompt: boolean}} FileStop
 * @typedef {LineStop | KeyStop | FileStop | {kind: "quit" | "busy"} | {kind: "fault", message: string}} Stop
 *
 * @typedef {{seed: number, columns: number, rows: number, timers: boolean}} Settings
 * @typedef {{row: number, column: number}} Cursor
 *
 * `problem` is why a file cannot be restored. There are `losses`, or an empty list, if it was of another release.
 * @typedef {{problem: string, losses: string[] | null}} Restored
 */

/** The codes of the keys that type nothing, by the browser's names. Any other key's is its code point. */
export const KEY_CODES = new Map(
  Object.entries({
    Backspace: 8,
    Enter: 13,
    Escape: 27,
    ArrowUp: 129,
    ArrowDown: 130,
    ArrowLeft: 131,
    ArrowRight: 132,
    ...Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`F${index + 1}`, 133 + index])),
  }),
);
export const ENTER = 13;

export class Machine {
  #memory;
  #exports;
  #story;

  /**
   * @param {WebAssembly.Instance} instance
   * @param {Uint8Array} story
   * @param {Settings} settings
   * @param {Uint8Array} [edition] What carrying saves between releases needs, if the story has it.
   */
  constructor(instance, story, settings, edition = new Uint8Array()) {
    this.#memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
    this.#exports = /** @type {Record<string, (...numbers: number[]) => number>} */ (instance.exports);
    this.#story = story;
    this.start(settings);
    this.#put(edition);
    this.#exports.set_edition();
  }

  /** @param {Settings} settings */
  start({ seed, columns, rows, timers }) {
    this.#put(this.#story);
    this.#exports.start(seed, columns, rows, Number(timers));
    this.#throwAnyProblem();
  }

  /**
   * @param {number} budget The most instructions to run.
   * @returns {{output: Output[], stop: Stop}}
   */
  run(budget) {
    this.#exports.run(budget);
    const records = this.#records();
    const stop = readStop(records.pop() ?? []);
    return { output: records.map(([kind, text, style, erased]) => ({ kind, text, style, erased: +erased })), stop };
  }

  /** @returns {Run[][]} The rows of the status line and the upper window. */
  screen() {
    this.#exports.screen();
    return this.#records().map((row) => row.flatMap((text, at) => (at % 2 ? [] : [{ text, style: row[at + 1] }])));
  }

  /** Whether the first of those rows is the module's work, as it is up to version 3. */
  get drawsStatus() {
    return this.#story[0] <= 3;
  }

  /** @returns {Cursor | null} Nothing unless it is in the upper window. */
  cursor() {
    this.#exports.cursor();
    const [[, row, column]] = this.#records();
    return row ? { row: +row, column: +column } : null;
  }

  /** The furthest column beyond the screen that the story has tried to draw at, or 0. */
  columnsWanted() {
    this.#exports.cursor();
    return +this.#records()[0][0];
  }

  /** The whole machine, if it is waiting for input or has ended. */
  freeze() {
    this.#exports.freeze();
    return this.#anyBytes();
  }

  /** @param {Uint8Array} frozen If this throws, the machine is as it was. */
  thaw(frozen) {
    this.#put(frozen);
    this.#exports.thaw();
    this.#throwAnyProblem();
  }

  /** The state by name, which other releases can go on from, unless the story is in the middle of something. */
  bookmark() {
    this.#exports.bookmark();
    return this.#anyBytes();
  }

  /** @param {Uint8Array} bookmark */
  restoreBookmark(bookmark) {
    this.#put(bookmark);
    this.#exports.restore_bookmark();
    return this.#restored();
  }

  /**
   * @param {Uint8Array} file
   * @returns {string} Why it could not be restored, or nothing.
   */
  examine(file) {
    this.#put(file);
    this.#exports.examine();
    return this.#restored().problem;
  }

  /** @returns {Uint8Array} */
  fileToSave() {
    this.#exports.file_to_save();
    return this.#buffer().slice();
  }

  /**
   * @param {string} line
   * @param {number} terminator
   */
  finishLine(line, terminator) {
    this.#put(new TextEncoder().encode(line));
    this.#exports.finish_line(terminator);
  }

  /** @param {number} code */
  pressKey(code) {
    this.#exports.press_key(code);
  }

  timeOut() {
    this.#exports.time_out();
  }

  /** @param {boolean} written */
  finishSave(written) {
    this.#exports.finish_save(Number(written));
  }

  /** @param {Uint8Array | null} file */
  finishRestore(file) {
    this.#put(file ?? new Uint8Array());
    this.#exports.finish_restore(Number(file !== null));
    return this.#restored();
  }

  /**
   * @param {number} columns
   * @param {number} rows
   */
  resize(columns, rows) {
    this.#exports.resize(columns, rows);
  }

  /** The view is good only until the next call, which may move the memory. */
  #buffer() {
    return new Uint8Array(this.#memory.buffer, this.#exports.buffer_address(), this.#exports.buffer_length());
  }

  /** @param {Uint8Array} bytes */
  #put(bytes) {
    this.#exports.resize_buffer(bytes.length);
    this.#buffer().set(bytes);
  }

  #anyBytes() {
    return this.#buffer().length > 0 ? this.#buffer().slice() : null;
  }

  #throwAnyProblem() {
    const problem = this.#text();
    if (problem) throw new Error(problem);
  }

  /** @returns {Restored} */
  #restored() {
    const [[kind, ...fields] = []] = this.#records();
    return { problem: kind === "failed" ? fields[0] : "", losses: kind === "carried" ? fields : null };
  }

  #text() {
    return decoder.decode(this.#buffer());
  }

  #records() {
    const records = this.#text().split("\x1e").slice(0, -1);
    return records.map((record) => record.split("\x1f"));
  }
}

const decoder = new TextDecoder();

/**
 * @param {string[]} record
 * @returns {Stop}
 */
function readStop([kind, ...fields]) {
  switch (kind) {
    case "line": {
      const [timeout, preloaded, maxLength, terminators, resumed] = fields;
      return { kind, timeout: +timeout, preloaded, maxLength: +maxLength, terminators, resumed: resumed === "true" };
    }
    case "key":
      return { kind, timeout: +fields[0] };
    case "save":
    case "restore":
      return { kind, isGame: fields[0] === "true", name: fields[1], prompt: fields[2] === "true" };
    case "quit":
    case "busy":
      return { kind };
    default:
      return { kind: "fault", message: fields[0] };
  }
}
