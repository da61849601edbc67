// A page's own controls are in its story's language, and fit a small phone.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";

import { button, choose, enter, log, phone, play, reload, reopenWith, sees, visit } from "./browser.js";
import { GNOME, gardenSource, publishAs, root, wordingTables } from "./support.js";

const NOW = Date.UTC(2027, 9, 15, 12);

/** @type {(text: string) => string[]} */
const wordsOf = (text) => text.match(/\p{L}{2,}/gu) ?? [];

/** All that the page itself shows or says, in closed dialogs too. */
function controlsText() {
  const texts = [];
  for (const element of document.body.querySelectorAll(":not(script, h1, #log *, #upper *)")) {
    texts.push(element.ariaLabel, element.title, element.placeholder);
    for (const node of element.childNodes) texts.push(node.nodeValue);
  }
  return texts.join(" ");
}

/** The buttons that reach beyond the screen or their dialog, or whose words reach beyond them. */
function overflowing() {
  const buttons = [...document.querySelectorAll("button")].filter((button) => {
    const { left, right, width } = button.getBoundingClientRect();
    const room = (button.closest("dialog ul, dialog") ?? document.body).getBoundingClientRect();
    return width > 0 && (left < room.left || right > room.right + 1 || button.scrollWidth > button.clientWidth);
  });
  return buttons.map((button) => button.textContent);
}

for (const [language, { words, reasons }] of Object.entries(wordingTables())) {
  if (language === "en") continue;
  const date = new Date(NOW).toLocaleString(language, { dateStyle: "medium", timeZone: "UTC" });
  const own = [...Object.values(words), ...Object.values(reasons), date, "gnome"].join(" ").replace(/\{\w+\}/g, "");
  const known = new Set(wordsOf(own));
  const publish = (more) => publishAs(language, gardenSource({ keys: `:language "${language}"`, more }));
  const check = async (page) => {
    assert.deepEqual(wordsOf(await page.evaluate(controlsText)).filter((word) => !known.has(word)), []);
    assert.deepEqual(await page.evaluate(overflowing), []);
  };

  play(
    `a page in ${language} has no other words`,
    null,
    async (page) => {
      await page.clock.setFixedTime(NOW);
      await visit(page, publish(GNOME));
      await page.locator("#command").focus();
      await enter(page, "take gnome", "save");
      await choose(page, "#save", words.save);
      await enter(page, "north", "south");
      await button(page, words.undo).click();
      await sees(page, words.turnUndone, "#notice");
      const [first, last] = [await page.locator("#undo").boundingBox(), await page.locator("#theme").boundingBox()];
      assert.equal(last.y, first.y, "the controls take one row");
      // The row of keys is shown as it is for a story that reads them.
      await page.evaluate(() => (document.body.dataset.wants = "key"));
      await check(page);

      publish("");
      await reload(page);
      await sees(page, "gnome", "#news li");
      await check(page);

      await reopenWith(page, { "save/0": JSON.stringify({ time: NOW, file: "AAAA" }) });
      await page.locator("#command").focus();
      await enter(page, "restore");
      await sees(page, reasons["this is not a saved game"], "#restore li");
      await sees(page, date, "#restore ul");
      await check(page);
      await choose(page, "#restore", words.otherGames);
      await button(page.locator("#asides"), new RegExp(words.delete)).click();
      await sees(page, words.asideOtherRelease, "#confirm[open]");
      await check(page);
    },
    { ...phone(320, 568), timezoneId: "UTC" },
  );
}

const statusOf = (page) => page.locator("#upper div").first().textContent();

// The shed's name is too long for the line.
for (const [language, ending] of [
  ["en", "Score: 0  Moves: 1 "],
  ["nl", "Score: 0  Moves: 1 "],
  ["de-AT", "Punkte: 0  Züge: 1 "],
  ["es", "Puntos: 0  Turnos: 1 "],
  ["fr", "Score\u00a0: 0  Tours\u00a0: 1 "],
]) {
  play(`the status line of a version 3 story in ${language}`, null, async (page) => {
    const source = gardenSource({ keys: `:language "${language}"` }).replace('"Shed"', `"${"Long ".repeat(15)}Shed"`);
    await visit(page, publishAs(`z3-${language}`, source, "--target", "z3"));
    const before = await statusOf(page);
    assert.match(before, /^ Lawn {9}/);
    await enter(page, "north");
    await sees(page, "It is dim.");
    const after = await statusOf(page);
    assert.ok(after.endsWith(`… ${ending}`), after);
    assert.equal(after.length, before.length);
  });
}

play("a version 3 story's time is told as its language tells it", null, async (page) => {
  const file = publishAs("z3-time", gardenSource({ keys: ':language "de"' }), "--target", "z3");
  // A bit of the header makes the score the hour, and the moves the minutes.
  const withClock = (_, tag, text) => {
    const story = Buffer.from(text, "base64");
    story[1] |= 2;
    return tag + story.toString("base64");
  };
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/(<script id="story"[^>]*>)([^<]*)/, withClock));
  await visit(page, file);
  await enter(page, "north");
  await sees(page, "It is dim.");
  assert.match(await statusOf(page), /^ Shed +Zeit: 00:01 $/);
});

play("an accent that is typed apart from its letter, and a no-break space, are understood", null, async (page) => {
  await visit(page, publishAs("accents", gardenSource({ keys: ':language "fr"', more: '(thing sword "épée" :in lawn)' })));
  await enter(page, "take\u00a0E\u0301pe\u0301e");
  await sees(page, "Taken.");
});

play("a dead key and its letter are one key", null, async (page) => {
  await visit(page, publishAs("dead-keys", '(defn main [] (while true (let [key (as int (zop read_char 1))] (println "Key {key}."))))'));
  const session = await page.context().newCDPSession(page);
  for (const [accent, typed] of ["´é", "^^"]) {
    await session.send("Input.imeSetComposition", { text: accent, selectionStart: 1, selectionEnd: 1 });
    await session.send("Input.insertText", { text: typed });
  }
  await sees(page, "Key 94.");
  assert.equal((await log(page)).trim(), "Key 170.\nKey 94.");
});

play("a French story's marks stay with their words", null, async (page) => {
  const source = fs.readFileSync(path.join(root, "examples/harbour-light-fr.zl"), "utf8");
  await visit(page, publishAs("spacing", source.replace(/^\(include .*/m, "")));
  await enter(page, "xyzzy", "ouvre");
  await sees(page, "Que voulez-vous ouvrir");
  assert.match(await log(page), /«\u00a0xyzzy\u00a0»\.[^]*ouvrir\u00a0\?/);
  assert.equal(await page.locator("#undo").textContent(), "Annuler");
});
