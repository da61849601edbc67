// The game's files as the author sees them, kept in step with their store.
//
// Another editor or tab may change a file at any time. If this one has changed it too, the other's text stands and
// this one's is kept in a file beside it, so that neither is lost.

import { checksum } from "#page/bytes.js";

import type { Content, Files } from "../protocol.ts";
import { Queue, Signal } from "../support.ts";
import { type Draft, Drafts, type Lineage } from "./drafts.ts";
import { type Store, type Stored, isEditable, isGame, isPlainName, isSource } from "./store.ts";
import { type Decoded, PLAIN, decode, encode } from "./text.ts";

interface File extends Decoded, Lineage {
  /** What the store had when it was last seen. Both are null if it had no such file. */
  savedText: string | null;
  version: string | null;
  hasDraft: boolean;
  /** Some editors save by removing a file and making another, so one absence means nothing. */
  wasMissing: boolean;
}

export type Change = { name: string; by: "studio" | "another" };

/** In milliseconds. */
const TIME_BETWEEN_LOOKS = 700;
const PAUSE_BEFORE_SAVING = 300;
/** A tab that has fallen further behind than this many keystrokes is taken to clash, and both texts are kept. */
const MOST_EARLIER = 200;

export class Project {
  readonly id: string;
  readonly store: Store;
  /** A file has been made, changed or removed. */
  readonly changed = new Signal<Change>();
  readonly statusChanged = new Signal();
  readonly keptAside = new Signal<{ name: string; copy: string }>();
  /** Why the last attempt to save or to look failed. */
  failure: unknown = null;
  /** Saves what has been typed, and takes in what others have changed. */
  readonly sync: () => Promise<void>;

  #files = new Map<string, File>();
  #drafts: Drafts;
  #queue = new Queue();
  #timer = 0;

  private constructor(id: string, store: Store) {
    this.id = id;
    this.store = store;
    this.#drafts = new Drafts(id);
    this.sync = this.#queue.once(() => this.#sync());
  }

  static async open(id: string, store: Store): Promise<Project> {
    const project = new Project(id, store);
    await project.#look();
    return project;
  }

  /** Takes up any drafts, and from now on keeps in step. */
  start(): void {
    this.#drafts.takeAll((draft) => this.#takeUp(draft));
    setInterval(() => (!document.hidden || this.hasUnsaved) && this.sync(), TIME_BETWEEN_LOOKS);
    addEventListener("focus", () => this.sync());
    addEventListener("blur", () => this.sync());
    addEventListener("beforeunload", (event) => this.hasOnlyInMemory && event.preventDefault());
  }

  /** The sources come first. */
  get names(): string[] {
    return [...this.#files.keys()].sort((a, b) => Number(isSource(b)) - Number(isSource(a)) || a.localeCompare(b));
  }

  /** The sources that can be played. */
  get games(): string[] {
    return this.names.filter((name) => isSource(name) && isGame(this.text(name)));
  }

  get hasUnsaved(): boolean {
    return [...this.#files.values()].some(isUnsaved);
  }

  /** Whether closing the tab would lose anything. */
  get hasOnlyInMemory(): boolean {
    return [...this.#files.values()].some((file) => isUnsaved(file) && !file.hasDraft);
  }

  content(name: string): Content | undefined {
    const file = this.#files.get(name);
    return file?.problem ?? file?.text;
  }

  text(name: string): string {
    return this.#files.get(name)?.text ?? "";
  }

  snapshot(): Files {
    return new Map([...this.#files].map(([name, file]) => [name, file.problem ?? file.text]));
  }

  /** Whether no file of a snapshot has changed or gone since. */
  stillHas(files: Files): boolean {
    return [...files].every(([name, content]) => this.content(name) === content);
  }

  /** As it would be saved, or nothing unless it is text. */
  bytes(name: string): Uint8Array | undefined {
    const file = this.#files.get(name);
    return file && !file.problem ? encode(file.text, file.manner) : undefined;
  }

  /** Why a new file cannot have this name, or nothing. */
  objectionTo(name: string): string {
    if (!isPlainName(name) || /[*?"<>|]/.test(name))
      return 'A name cannot begin with a full stop, or have any of \\ : * ? " < > |';
    if (/(^|\/)(target|node_modules)\//.test(name))
      return "That folder is for other programs, and zlisp passes it over.";
    if (!isEditable(name)) return "The name should end in .zl, .transcript or .regtest.";
    // Some disks do not tell capitals from small letters.
    const taken = this.names.find((other) => other.toLowerCase() === name.toLowerCase());
    return taken ? `There is already a file called ${taken}.` : "";
  }

  /** Makes the file if there is none. */
  write(name: string, text: string): void {
    const file = this.#files.get(name) ?? { ...UNSTORED, text };
    if (file.problem) throw new Error(`${name} cannot be changed: ${file.problem.problem}`);
    if (isUnsaved(file)) file.earlier = [...file.earlier, sumOf(file.text)].slice(-MOST_EARLIER);
    file.text = text;
    this.#files.set(name, file);
    this.#keepDraft(name, file);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.sync, file.hasDraft ? PAUSE_BEFORE_SAVING : 0);
    this.changed.send({ name, by: "studio" });
    this.statusChanged.send();
  }

  remove(name: string): Promise<void> {
    return this.#queue.run(async () => {
      const version = this.#files.get(name)?.version;
      if (version && !(await this.store.remove(name, version)))
        throw new Error(`${name} has just been changed elsewhere, so it stays.`);
      this.#forget(name, "studio");
    });
  }

  async rename(name: string, newName: string): Promise<void> {
    const [file, text] = [this.#files.get(name), this.text(name)];
    if (!file || file.problem) throw new Error(`${name} cannot be read, so it cannot be renamed here.`);
    this.#files.set(newName, { ...UNSTORED, text, manner: file.manner });
    this.write(newName, text);
    await this.sync();
    if (this.#files.get(newName)?.savedText !== file.text)
      throw new Error(`${newName} is not yet saved, so ${name} stays too.`);
    await this.remove(name);
  }

  async #sync(): Promise<void> {
    const failures: unknown[] = [];
    try {
      await this.#look();
      // One file that cannot be written must not hold up the others.
      for (const [name, file] of this.#files) {
        if (isUnsaved(file)) await this.#save(name, file).catch((error) => failures.push(error));
      }
    } catch (error) {
      failures.push(error);
    }
    this.failure = failures[0] ?? null;
    this.statusChanged.send();
  }

  async #look(): Promise<void> {
    const versions = await this.store.list();
    for (const [name, file] of this.#files) {
      const isMissing = !versions.has(name);
      if (isMissing && isUnsaved(file)) file.version = file.savedText = null;
      else if (isMissing && file.wasMissing) this.#forget(name, "another");
      file.wasMissing = isMissing;
    }
    for (const [name, version] of versions) {
      const stored = isEditable(name) && version !== this.#files.get(name)?.version && (await this.store.read(name));
      if (stored) this.#takeIn(name, stored);
    }
  }

  #takeIn(name: string, { bytes, version }: Stored): void {
    const [theirs, ours] = [decode(bytes), this.#files.get(name)];
    const file: File = { ...UNSTORED, ...theirs, savedText: theirs.text, version };
    if (ours && isUnsaved(ours)) {
      const isNews = theirs.text !== ours.text && theirs.text !== ours.savedText && !wentOnFrom(ours, theirs.text);
      if (isNews || theirs.problem) this.#keepAside(name, ours.text);
      else file.text = ours.text;
    }
    this.#files.set(name, file);
    this.#keepDraft(name, file);
    if (file.text !== ours?.text || file.problem !== ours.problem) this.changed.send({ name, by: "another" });
  }

  /** If it is refused, the next look finds out why. */
  async #save(name: string, file: File): Promise<void> {
    const { text } = file;
    file.sent = sumOf(text);
    this.#keepDraft(name, file);
    const version = await this.store.write(name, encode(text, file.manner), file.version);
    if (version) [file.savedText, file.version, file.earlier] = [text, version, []];
    file.sent = "";
    this.#keepDraft(name, file);
  }

  #takeUp(draft: Draft): void {
    const { name, text, base, earlier } = draft;
    const file = this.#files.get(name);
    if (file && (text === file.text || text === file.savedText || wentOnFrom(file, text))) return;
    const followsOn = !file || (!isUnsaved(file) && file.version === base) || wentOnFrom(draft, file.text);
    if (!followsOn || file?.problem) return this.#keepAside(name, text);
    this.#files.set(name, { ...UNSTORED, text, ...file, earlier });
    this.write(name, text);
  }

  /** The copy is neither a source nor a test, so nothing builds or plays it. */
  #keepAside(name: string, text: string): void {
    let number = 1;
    while (this.#files.has(`${name}.kept-${number}.txt`)) number++;
    const copy = `${name}.kept-${number}.txt`;
    this.write(copy, text);
    this.keptAside.send({ name, copy });
  }

  #keepDraft(name: string, file: File): void {
    const { text, version, sent, earlier } = file;
    // A save that is under way may yet replace the text to which the author has come back.
    if (isUnsaved(file) || sent) file.hasDraft = this.#drafts.keep({ name, text, base: version, sent, earlier });
    else this.#drafts.drop(name);
  }

  #forget(name: string, by: Change["by"]): void {
    this.#files.delete(name);
    this.#drafts.drop(name);
    this.changed.send({ name, by });
  }
}

const UNSTORED = {
  manner: PLAIN,
  savedText: null,
  version: null,
  sent: "",
  earlier: [],
  hasDraft: false,
  wasMissing: false,
};

function isUnsaved(file: File): boolean {
  return file.text !== file.savedText;
}

function wentOnFrom({ sent, earlier }: Lineage, text: string): boolean {
  return [sent, ...earlier].includes(sumOf(text));
}

function sumOf(text: string): string {
  return String(checksum(text));
}
