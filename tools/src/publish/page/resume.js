// Going on from a stored game, by the best way that it allows.

import { fromBase64 } from "./bytes.js";
import { MOST_UNSEEN_RUNS, randomSeed } from "./game.js";
import { replay } from "./journal.js";
import { attempt } from "./storage.js";
import { StoryText } from "./text.js";
import { say, sayReason } from "./wording.js";

/**
 * @import {Game} from "./game.js"
 * @import {Journal} from "./journal.js"
 * @import {GameRecord} from "./record.js"
 * @import {Size} from "./room.js"
 * @import {StoredText} from "./text.js"
 *
 * `news` is for the player: a sentence, and any details.
 * @typedef {{isAsItWas: boolean, news: string[], commands: string[]}} Resumed
 */

const CHANGED = say("causeChanged");
const DAMAGED = say("causeDamaged");

/**
 * @param {Game} game One that has not begun.
 * @param {GameRecord} record
 * @param {number} edition
 * @param {Size} size
 * @returns {Promise<Resumed | string>} Or else why play cannot go on, as the start of a sentence.
 */
export async function resume(game, record, edition, size) {
  if (record.kind === "later") return say("causeLater");
  if (record.kind === "journal") return resumeJournal(game, record.journal, record.edition === edition);

  const place = record.kind === "place" ? record.place : null;
  const isChanged = record.kind === "place" && record.edition !== edition;
  if (place && !isChanged && attempt(() => (game.takeUp(place.game), true))) {
    return { isAsItWas: true, news: place.news, commands: place.commands };
  }
  const cause = isChanged ? CHANGED : DAMAGED;
  const bookmark = attempt(() => fromBase64(String(record.kind === "place" ? record.place.game.bookmark : record.bookmark)));
  if (!bookmark?.length) return cause;
  const { problem, losses } = await carry(game, bookmark, place?.game.text, size);
  if (!losses) return isChanged ? say("causeNotCarried", { reason: sayReason(problem) }) : cause;
  const news = say(isChanged ? "newsCarried" : "newsRecovered");
  return { isAsItWas: false, news: withLosses(news, losses), commands: place?.commands ?? [] };
}

/**
 * @param {string} news A sentence with no full stop.
 * @param {string[]} losses
 */
export function withLosses(news, losses) {
  return [say(losses.length > 0 ? "withLosses" : "withoutLosses", { news }), ...losses.map((loss) => sayReason(loss))];
}

/**
 * @param {Game} game
 * @param {Uint8Array} bookmark
 * @param {StoredText | undefined} text
 * @param {Size} size
 */
async function carry(game, bookmark, text, size) {
  game.begin(randomSeed(), size);
  await game.run(MOST_UNSEEN_RUNS);
  const restored = game.restoreBookmark(bookmark);
  if (restored.problem) return restored;
  game.text = text ? StoryText.from(text) : new StoryText();
  game.text.finishLine();
  await game.run(MOST_UNSEEN_RUNS);
  [game.hasProgress, game.hasRung] = [true, false];
  return isStuck(game) ? { problem: say("stuck"), losses: null } : restored;
}

/**
 * @param {Game} game
 * @param {Journal} journal
 * @param {boolean} isSameStory
 * @returns {Promise<Resumed | string>}
 */
async function resumeJournal(game, journal, isSameStory) {
  const isWhole = await replay(game, journal).catch(() => null);
  if (isWhole === null) return DAMAGED;
  // A game that was left at a fault, or that now meets one, goes on from just before it.
  const wasStuck = isStuck(game);
  if (wasStuck && !game.undo()) return isSameStory ? DAMAGED : CHANGED;
  game.hasProgress = true;

  const commands = journal.answers.flatMap((entry) => (entry[0] === "line" ? [entry[1]] : []));
  if (isSameStory) return { isAsItWas: false, news: [], commands };
  const news = [say("replayed")];
  if (!isWhole || wasStuck) news.push(say("replayedInPart"));
  return { isAsItWas: false, news, commands };
}

/** @param {Game} game */
function isStuck({ stop }) {
  return stop.kind === "busy" || stop.kind === "fault";
}
