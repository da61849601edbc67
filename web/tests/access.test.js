// axe-core must find nothing, whatever the page is showing.

import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";

import { ADVENTURE, CHOICES, STAGE, button, choose, enter, phone, play, reopenWith, saveAs, sees } from "./browser.js";
import { fillStorage } from "./support.js";

const AXE = createRequire(import.meta.url).resolve("axe-core/axe.min.js");

async function audit(page, when) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(fs.readFileSync(AXE, "utf8"));
  const { violations, passes } = await page.evaluate(() => window.axe.run({ rules: { "target-size": { enabled: true } } }));
  const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.target}: ${node.failureSummary}`));
  assert.deepEqual(found, [], when);
  assert.ok(passes.length > 0);
}

const LOOKS = [
  ["a light desk", { colorScheme: "light" }, "100"],
  ["a dark desk", { colorScheme: "dark" }, "100"],
  ["a dark phone", { colorScheme: "dark", ...phone(360, 640) }, "100"],
  ["a small phone with the largest text", { colorScheme: "light", ...phone(320, 568) }, "175"],
  ["a phone on its side", { colorScheme: "light", ...phone(844, 390) }, "100"],
];

for (const [look, options, size] of LOOKS) {
  play(
    `a choice game, on ${look}`,
    CHOICES,
    async (page) => {
      await reopenWith(page, { size });
      await button(page, "2. Finish the row first").click();
      await button(page, "3. “Can't you let some out?”").waitFor();
      await audit(page, "at a list");
    },
    options,
  );

  play(
    `a parser game and every dialog, on ${look}`,
    ADVENTURE,
    async (page) => {
      await reopenWith(page, { size, "autosave-2": "damaged", "save/bad": "damaged" });
      await page.locator("#command").focus();
      await saveAs(page, "mine");
      await fillStorage(page);
      await enter(page, "north", "look", "look");
      await saveAs(page, "unstored");
      await sees(page, "would not store", "#warning");
      await audit(page, "in play, with news and a warning");

      await enter(page, "save");
      await audit(page, "saving");
      await button(page, "Delete mine").click();
      await audit(page, "confirming");
      await choose(page, "#confirm", "Cancel");
      await choose(page, "#save", "Cancel");
      await page.locator("#command").focus();
      await enter(page, "restore");
      await audit(page, "restoring");
      await choose(page, "#restore", "Other games…");
      await audit(page, "among the games set aside");
      await choose(page, "#asides", "Cancel");
      await choose(page, "#restore", "Cancel");
      await button(page, "Restart").click();
      await audit(page, "restarting");
      await choose(page, "#begin", "Cancel");
      await page.locator("#command").focus();
      await enter(page, "quit", "y");
      await button(page, "Play again").waitFor();
      await audit(page, "at the end");
    },
    options,
  );

  play(
    `a stage game, on ${look}`,
    STAGE,
    async (page) => {
      await reopenWith(page, { size });
      await audit(page, "at the start");
      await page.keyboard.press("o");
      await audit(page, "in a sentence");
    },
    options,
  );
}
