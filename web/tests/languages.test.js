// A page's own controls are in its story's language, and fit a small phone.

import assert from "node:assert/strict";

import { button, choose, enter, phone, play, reload, reopenWith, sees, visit } from "./browser.js";
import { GNOME, gardenSource, publishAs, wordingTables } from "./support.js";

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
