// The page's own words. `zlisp publish` puts the table of the story's language in the place of this import.

import WORDING from "./wording/en.json" with { type: "json" };

const BLANK = /\{(\w+)\}/g;

/**
 * @param {keyof typeof WORDING.words} key
 * @param {Record<string, string | number>} [values] What goes in its blanks.
 */
export function say(key, values = {}) {
  return fillBlanks(WORDING.words[key], values);
}

/**
 * Translates what the module says of a save. It speaks English, so its clauses are the table's keys.
 * @param {string} clause
 * @param {Record<string, string>} [reasons]
 * @returns {string} The clause itself, if the table lacks it.
 */
export function sayReason(clause, reasons = WORDING.reasons) {
  if (Object.hasOwn(reasons, clause)) return reasons[clause];
  for (const [english, translation] of Object.entries(reasons)) {
    const values = patternOf(english).exec(clause)?.groups;
    if (!values) continue;
    if (values.reason) values.reason = sayReason(values.reason, reasons);
    return fillBlanks(translation, values);
  }
  return clause;
}

/** @param {string} english Only `{reason}` may hold a backquoted name, so no clause is taken for the one inside it. */
function patternOf(english) {
  const literal = english.replace(/[.*+?^$()|[\]\\]/g, "\\$&");
  const source = literal.replace(BLANK, (_, name) => (name === "reason" ? "(?<reason>.*)" : `(?<${name}>[^\`]*)`));
  return new RegExp(`^${source}$`);
}

/**
 * @param {string} text
 * @param {Record<string, string | number>} values
 */
function fillBlanks(text, values) {
  return text.replace(BLANK, (_, name) => String(values[name]));
}
