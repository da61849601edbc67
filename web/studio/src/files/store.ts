// Where a game's files are kept: on the disk, by the program, or in the browser.

export type Stored = { bytes: Uint8Array; version: string };

/** A change names the version that it replaces, or null for no file, and is refused if that is not what is there. */
export interface Store {
  /** The version of each file that can be edited, and perhaps of others. */
  list(): Promise<Map<string, string>>;
  read(name: string): Promise<Stored | null>;
  /** Gives the new version, or null if it was refused. */
  write(name: string, bytes: Uint8Array, base: string | null): Promise<string | null>;
  remove(name: string, base: string): Promise<boolean>;
}

export class Unreachable extends Error {}

export function isSource(name: string): boolean {
  return /\.zl$/i.test(name);
}

export function isGame(source: string): boolean {
  return /^\((story|defn main)\s/m.test(source);
}

export function isEditable(name: string): boolean {
  return isSource(name) || /\.(transcript|regtest|kept-.*\.txt)$/.test(name);
}

/** Whether the name stays within the game's folder, is not hidden, and suits every system. */
export function isPlainName(name: string): boolean {
  return name.split("/").every((step) => /^[^.\\:\p{Cc}][^\\:\p{Cc}]*$/u.test(step));
}

export function stemOf(name: string): string {
  return name.replace(/\.[^./]*$/, "");
}
