// Picking from the numbered list that stands before the prompt.

import assert from "node:assert/strict";

import { CHOICES, LISTS, button, enter, log, phone, play, reload, sees } from "./browser.js";

const options = (page) => page.locator("#log").getByRole("button").allTextContents();
const isTyping = (page) => page.evaluate(() => document.activeElement.id === "command");

const FIRST = ["1. “Number, please.”", "2. Finish the row first"];
const SECOND = ["1. “How long have we got?”", "2. “Have you told the police?”", "3. “Can't you let some out?”"];

play("a click picks an option, and only the latest list is live", CHOICES, async (page) => {
  assert.deepEqual(await options(page), FIRST);
  await page.keyboard.insertText("not");
  await button(page, FIRST[1]).click();
  await sees(page, "put down the needles");
  assert.match(await log(page), /^> 2$/m);
  assert.deepEqual(await options(page), SECOND);

  await page.getByText(FIRST[0]).click();
  await enter(page, "es");
  await sees(page, "Your pad says");
  assert.deepEqual(await options(page), SECOND);

  await reload(page);
  assert.deepEqual(await options(page), SECOND);
  await button(page, "Undo").click();
  await button(page, "Undo").click();
  await button(page, FIRST[0]).waitFor();
  assert.deepEqual(await options(page), FIRST);
});

play("a double click picks once", CHOICES, async (page) => {
  await button(page, FIRST[0]).click();
  await button(page, SECOND[0]).click({ clickCount: 2 });
  await sees(page, "three ways");
  await page.keyboard.type("notes\n");
  await sees(page, "Your pad says");
  assert.equal((await log(page)).match(/^> \d$/gm).length, 2);
});

play("the keyboard and a screen reader can reach the options", CHOICES, async (page) => {
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Enter");
  await sees(page, "put down the needles");
  assert.ok(await isTyping(page));

  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Space");
  await sees(page, "half the bridge");
  assert.equal(await page.locator("#command").inputValue(), "");

  await button(page, SECOND[0]).evaluate((element) => element.click());
  await sees(page, "three ways");
});

play(
  "a phone plays to an ending, and shows its keyboard only when asked",
  CHOICES,
  async (page) => {
    await page.getByText("November, 1927").tap();
    for (const name of [FIRST[0], SECOND[2], "4. Get your coat", "2. Go", "3. Begin again"]) {
      const option = button(page, name);
      assert.ok((await option.boundingBox()).height >= 44, name);
      await option.tap();
      assert.ok(!(await isTyping(page)), name);
    }
    await button(page, FIRST[0]).waitFor();
    await page.locator("#command").tap();
    assert.ok(await isTyping(page));
  },
  phone(360, 640),
);

play("an offer in a parser game can be clicked, and its text stays text", LISTS, async (page) => {
  await enter(page, "kiss grocer");
  await sees(page, "Type a number");
  assert.deepEqual(await options(page), ["1. Pay <b>now</b> &amp; go", "2. Plead"]);
  await button(page, "2. Plead").click();
  await sees(page, "Five, then.");
  assert.deepEqual(await options(page), []);
});

play("a list that is only printed can be read, selected and typed past", LISTS, async (page) => {
  for (const [thing, text] of Object.entries({ notice: "By order.", scrap: "Bake." })) {
    await enter(page, `x ${thing}`);
    await sees(page, text);
    assert.deepEqual(await options(page), []);
  }
  await enter(page, "x recipe");
  const { x, y, height } = await page.getByText("1. Beat the eggs.").boundingBox();
  await page.mouse.move(x + 1, y + height / 2);
  await page.mouse.down();
  await page.mouse.move(x + 300, y + height / 2);
  await page.mouse.up();
  assert.equal(await page.evaluate(() => String(getSelection())), "1. Beat the eggs.");
  await page.keyboard.type("jump\n");
  await sees(page, "> jump");
  assert.doesNotMatch(await log(page), /^> 1$/m);
});
