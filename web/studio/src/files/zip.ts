// A game as one file, to take away or to bring in.

import { download } from "#page/dom.js";
import { unzipSync, zipSync } from "fflate";

import type { Project } from "./project.ts";
import { isGame, isPlainName, isSource, stemOf } from "./store.ts";
import { decode } from "./text.ts";

export const MOST_BYTES = 64 << 20;
const MOST_FILES = 2000;

/** It has all that has been typed, even if that could not be saved. */
export async function downloadZip(project: Project, name: string): Promise<void> {
  const files: Record<string, Uint8Array> = {};
  const stored = await project.store.list().catch(() => new Map<string, string>());
  for (const file of new Set([...project.names, ...stored.keys()])) {
    const bytes = project.bytes(file) ?? (await project.store.read(file).catch(() => null))?.bytes;
    if (bytes) files[`${name}/${file}`] = bytes;
  }
  download(`${name}.zip`, zipSync(files));
}

/** Hidden files are left out, and so is a folder that holds all the rest. */
export function readZip(zip: Uint8Array): Map<string, Uint8Array> {
  let [count, total] = [0, 0];
  const tooMuch = new Error(`It holds over ${MOST_BYTES >> 20} MB, or over ${MOST_FILES} files.`);
  const filter = ({ name, size, originalSize }: { name: string; size: number; originalSize: number }): boolean => {
    if (!isPlainName(tidied(name)) || name.startsWith("__MACOSX")) return false;
    if (++count > MOST_FILES || (total += Math.max(size, originalSize)) > MOST_BYTES) throw tooMuch;
    return true;
  };
  let files: [string, Uint8Array][];
  try {
    files = Object.entries(unzipSync(zip, { filter })).map(([name, bytes]) => [tidied(name), bytes]);
  } catch (error) {
    throw error === tooMuch ? error : new Error("It is not a zip file, or it is damaged.");
  }
  const folder = `${files[0]?.[0].split("/")[0]}/`;
  const start = files.every(([name]) => name.startsWith(folder)) ? folder.length : 0;
  return new Map(files.map(([name, bytes]) => [name.slice(start), bytes]));
}

/** The source that is most likely to be the game. */
export function entryAmong(files: Map<string, Uint8Array>, gameName: string): string | undefined {
  const sources = [...files].filter(([name]) => isSource(name));
  const rank = ([name, bytes]: [string, Uint8Array]): number =>
    name.split("/").length - (stemOf(name) === gameName ? 100 : 0) - (isGame(decode(bytes).text) ? 1000 : 0);
  return sources.sort((a, b) => rank(a) - rank(b))[0]?.[0];
}

/** Windows may write backslashes. macOS writes an accent apart from its letter, and does not say that it uses UTF-8. */
function tidied(name: string): string {
  const asBytes = /^[\0-\xff]*$/.test(name) && decode(Uint8Array.from(name, (character) => character.charCodeAt(0)));
  return (asBytes && !asBytes.problem ? asBytes.text : name).replaceAll("\\", "/").replace(/^\.\//, "").normalize();
}
