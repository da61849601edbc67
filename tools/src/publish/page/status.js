// The status line of a version 3 story, which the module words, in English, and the story cannot.

import { ownLocale } from "./dom.js";
import { say } from "./wording.js";

/** @import {Run} from "./machine.js" */

/** As `vm/src/machine/output.rs` writes them. A narrow screen gets bare numbers, which need nothing. */
const STATUS_SCORE = / Score: (-?\d+) {2}Moves: (\d+) $/;
const STATUS_TIME = / Time: (\d+):([0-5]\d) ([AP])M $/;

/**
 * @param {Run[]} row
 * @returns {Run[]} One of the same width, in the page's language.
 */
export function translateStatus(row) {
  const locale = ownLocale();
  if (!locale || row.length !== 1) return row;
  const [{ text, style }] = row;
  const [score, time] = [STATUS_SCORE.exec(text), STATUS_TIME.exec(text)];
  const found = score ?? time;
  if (!found) return row;
  const progress = score
    ? say("statusScore", { score: score[1], moves: score[2] })
    : say("statusTime", { time: clockTime(found, locale) });
  const place = text.slice(0, found.index).trimEnd();
  const room = text.length - progress.length - 2;
  const fitted = place.length > room ? `${place.slice(0, room - 1)}…` : place.padEnd(room);
  return [{ text: `${fitted} ${progress} `, style }];
}

/**
 * @param {string[]} match Of `STATUS_TIME`.
 * @param {string} locale
 */
function clockTime([, hour, minute, half], locale) {
  const time = Date.UTC(2000, 0, 1, (Number(hour) % 12) + (half === "P" ? 12 : 0), Number(minute));
  return new Intl.DateTimeFormat(locale, { timeStyle: "short", timeZone: "UTC" }).format(time);
}
