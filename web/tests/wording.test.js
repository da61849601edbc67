// The tables of the page's own words, and the translation of what its module says.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { keysByColumn } from "../../tools/src/publish/page/listed.js";
import { sayReason } from "../../tools/src/publish/page/wording.js";
import { root, wordingTables } from "./support.js";

const tables = wordingTables();

/** @type {(folder: string, kind: RegExp) => string} */
function readAll(folder, kind) {
  const names = fs.readdirSync(path.join(root, folder)).filter((name) => kind.test(name));
  return names.map((name) => fs.readFileSync(path.join(root, folder, name), "utf8")).join("\n");
}

/** @type {(section: Record<string, string>) => Record<string, string[]>} */
function blanksByKey(section) {
  return Object.fromEntries(Object.entries(section).map(([key, text]) => [key, (text.match(/\{.*?\}/g) ?? []).sort()]));
}

for (const [language, table] of Object.entries(tables)) {
  if (language === "en") continue;
  test(`${language}.json has the keys and the blanks of en.json`, () => {
    assert.deepEqual(Object.keys(table), Object.keys(tables.en));
    for (const section in table) assert.deepEqual(blanksByKey(table[section]), blanksByKey(tables.en[section]));
  });
}

test("the page uses every word", () => {
  const source = readAll("tools/src/publish/page", /\.(js|html)$/);
  const isUsed = (key) => source.includes(`"${key}"`) || source.includes(`{{say ${key}}}`);
  assert.deepEqual(Object.keys(tables.en.words).filter((key) => !isUsed(key)), []);
});

test("French has no space that a line could break at before its punctuation", () => {
  const texts = Object.values(tables.fr).flatMap(Object.values);
  assert.deepEqual(texts.filter((text) => /[^\u00a0][;:!?»]|«[^\u00a0]/.test(text)), []);
});

test("each reason is one that the module still gives, and English leaves it as it is", () => {
  const source = ["vm/src", "saves/src", "compiler/src/state", "web/src"].map((it) => readAll(it, /\.rs$/)).join("\n");
  const patterns = [];
  for (const [, text] of source.matchAll(/"([^"\n]{15,})"/g)) {
    const parts = text.split(/\{.*?\}/).map((part) => part.replace(/\W/g, "\\$&"));
    if (parts.join("").length > 10) patterns.push(new RegExp(`^${parts.join(".+")}$`));
  }
  for (const [english, translation] of Object.entries(tables.en.reasons)) {
    assert.equal(translation, english);
    assert.ok(patterns.some((pattern) => pattern.test(english)), english);
  }
});

test("a reason inside another is translated too, and an unknown one is kept", () => {
  const inSpanish = (clause) => sayReason(clause, tables.es.reasons);
  assert.equal(inSpanish("`pet` was not carried over: crab is no longer in the story"), "no se ha trasladado «pet»: crab ya no está en la historia");
  assert.equal(inSpanish("`pet` was not carried over: it is no longer in the story"), "no se ha trasladado «pet»: ya no está en la historia");
  assert.equal(inSpanish("`pet` may now be wrong: who knows"), "puede que «pet» tenga ahora un valor erróneo: who knows");
  assert.equal(inSpanish('this game was saved from another story, "$& {title}"'), "la partida es de otra historia, «$& {title}»");
  assert.equal(inSpanish("constructor"), "constructor");
});

test("a listed key's label may begin with any capital", () => {
  const row = "e Écouter  o Öffnen  a ¡Ayuda!";
  assert.equal(keysByColumn([], row).join(""), "e".repeat(9) + "o".repeat(8) + "a".repeat(9));
});
