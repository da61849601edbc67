// What a story lists that can be tapped: keys in the upper window, and numbered options before the prompt.

import { isReversed } from "./dom.js";
import { plainLine } from "./text.js";

/**
 * @import {Run} from "./machine.js"
 * @import {StoryText} from "./text.js"
 */

/** Entries such as `s Save`, `e Écouter` and `2. Hints`. */
const LISTED_KEY = /(^[ >]*| )(\p{Ll}(?= [¿¡]?\p{Lu})|\d(?=\. ))/gu;

/**
 * Finds the keys that a row lists: those above if it begins with one, and any lone character in reverse video.
 * @param {Run[]} row
 * @param {string} text
 * @returns {string[]} The key whose entry covers each column, where there is one.
 */
export function keysByColumn(row, text) {
  const listed = [...text.matchAll(LISTED_KEY)];
  const starts = listed[0]?.index === 0 ? listed.map((match) => match.index + match[1].length) : [];
  let column = 0;
  for (const run of row) {
    if (isReversed(run.style) && /^\S$/.test(run.text)) starts.push(column);
    column += run.text.length;
  }
  /** @type {string[]} */
  const keys = [];
  for (const start of starts.sort((a, b) => a - b)) {
    const gap = `${text}  `.indexOf("  ", start);
    keys.length = start;
    while (keys.length < gap) keys.push(text[start]);
  }
  return keys;
}

const OPTION = /^([1-9]\d?)\. +\S/;
/** Such as `(Type a number, or any other command.)` */
const REMARK = /^(\(.*\)|\[.*\])$/;

/**
 * Finds a list that counts up from `1. `, with nothing between it and the prompt but blank lines and one remark.
 * @param {StoryText} text
 * @returns {number[]} The number of each of its lines in the text, in order.
 */
export function optionLines(text) {
  /** @type {(number: number) => string | null} */
  const read = (number) => {
    const line = number >= text.cleared ? text.line(number) : undefined;
    return line ? plainLine(line).trimEnd() : null;
  };
  let last = text.end - 1;
  while (read(last) === "") last--;
  if (REMARK.test(read(last) ?? "")) last--;
  while (read(last) === "") last--;

  /** @type {(number: number) => number} */
  const numberOn = (number) => Number(OPTION.exec(read(number) ?? "")?.[1] ?? 0);
  const size = numberOn(last);
  const lines = Array.from({ length: size }, (_, index) => last - size + 1 + index);
  return lines.every((number, index) => numberOn(number) === index + 1) ? lines : [];
}
