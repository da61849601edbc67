// Between the engine's ways of naming a place and the editor's.

import type { Text } from "@codemirror/state";

import type { Place, Position, Range } from "../protocol.ts";

export type Stretch = { from: number; to: number };

/** Starts the name of a library's file. No file of the author's can have it. */
export const LIBRARY = "library:";

export function nameOf({ file, isLibrary }: Place): string {
  return isLibrary ? LIBRARY + file : file;
}

export function lineOf(file: string, line: number): Place {
  const start = { line: line - 1, character: 0 };
  return { file, isLibrary: false, range: { start, end: start } };
}

export function uriOf(name: string): string {
  const path = name.startsWith(LIBRARY) ? `library/${name.slice(LIBRARY.length)}` : `game/${name}`;
  return `file:///${path.split("/").map(encodeURIComponent).join("/")}`;
}

export function placeAt(uri: string, range: Range): Place {
  const [folder, ...steps] = decodeURIComponent(uri).slice("file:///".length).split("/");
  return { file: steps.join("/"), isLibrary: folder === "library", range };
}

export function positionOf(doc: Text, offset: number): Position {
  const line = doc.lineAt(offset);
  return { line: line.number - 1, character: offset - line.from };
}

/** What is past the end of its line or of the text is at that end. */
export function stretchOf(doc: Text, { start, end }: Range): Stretch {
  const offsetOf = ({ line, character }: Position): number =>
    line < doc.lines ? Math.min(doc.line(line + 1).from + character, doc.line(line + 1).to) : doc.length;
  return { from: offsetOf(start), to: offsetOf(end) };
}

/**
 * Where a place is now, though the file may have changed since it was built. Of a text, it gives only the `sentence`
 * if that is in it, and never the quotation marks, so that typing over it leaves the source whole.
 */
export function find(doc: Text, place: Place, sentence = ""): Stretch {
  let { from, to } = stretchOf(doc, place.range);
  const { text } = place;
  if (text && doc.sliceString(from, to) !== text) {
    const whole = doc.toString();
    const found = [whole.lastIndexOf(text, from), whole.indexOf(text, from)].filter((at) => at >= 0);
    if (found.length === 0) return { from, to: from };
    from = found.sort((a, b) => Math.abs(a - from) - Math.abs(b - from))[0];
    to = from + text.length;
  }
  const written = doc.sliceString(from, to);
  const words = sentence
    .trim()
    .split(/\s+/)
    .map((word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll('"', '\\\\"'));
  const match = sentence.trim() && new RegExp(words.join("\\s+")).exec(written);
  if (match) return { from: from + match.index, to: from + match.index + match[0].length };
  return /^".*"$/s.test(written) ? { from: from + 1, to: to - 1 } : { from, to };
}
