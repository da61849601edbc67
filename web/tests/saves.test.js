// The story's own saves, and storage that is full or refused.

import assert from "node:assert/strict";
import fs from "node:fs";

import {
  ADVENTURE,
  button,
  choose,
  downloadBy,
  enter,
  openFile,
  phone,
  play,
  published,
  reload,
  reopenWith,
  saveAs,
  sees,
  storage,
} from "./browser.js";
import { fillStorage } from "./support.js";

play("games are saved by name and as files", ADVENTURE, async (page) => {
  await enter(page, "north", "save");
  await page.getByLabel("Name", { exact: true }).fill("<b>cage</b>");
  await page.keyboard.press("Enter");
  await sees(page, "Saved.");
  await enter(page, "south", "save");
  const file = await downloadBy(page, "Download a file");
  assert.equal(fs.readFileSync(file, "latin1").slice(8, 12), "IFZS");
  await sees(page, /Saved\..*Saved\./);

  await reload(page);
  await enter(page, "restore");
  await button(page, "Restore <b>cage</b>").click();
  await sees(page, "The Cage", "#upper");
  await enter(page, "restore");
  await openFile(page, published(ADVENTURE));
  await sees(page, "not a saved game", "#notice");
  await enter(page, "restore");
  await openFile(page, file);
  await sees(page, "Pithead Yard", "#upper");
});

play("a save is replaced only if the player agrees", ADVENTURE, async (page) => {
  await saveAs(page, "mine");
  const first = (await storage(page))["save/mine"];
  await enter(page, "north", "save");
  await page.getByLabel("Name", { exact: true }).fill(" mine ");
  for (const ask of [() => page.keyboard.press("Enter"), () => button(page, "Replace mine").dblclick()]) {
    await ask();
    await sees(page, "Replace “mine”?", "#confirm[open]");
    await choose(page, "#confirm", "Cancel");
    assert.equal((await storage(page))["save/mine"], first);
  }
  await button(page, "Save").click();
  await choose(page, "#confirm", "Replace");
  await sees(page, /Saved\..*Saved\./);
  await enter(page, "south", "restore");
  await button(page, "Restore mine").click();
  await sees(page, "The Cage", "#upper");
});

for (const [device, options] of [
  ["a desk", {}],
  ["a phone", phone(320, 568)],
]) {
  play(
    `on ${device}, a double click on Delete deletes nothing`,
    ADVENTURE,
    async (page) => {
      await page.locator("#command").focus();
      await saveAs(page, "mine");
      await enter(page, "restore");
      await button(page, "Delete mine").dblclick();
      // The question's own button may lie just where the first click was.
      const { x, y } = await page.locator("#confirm-yes").boundingBox();
      await page.mouse.move(x + 5, y + 5);
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
      assert.ok("save/mine" in (await storage(page)));
      await choose(page, "#confirm", "Delete");
      await page.getByText("Nothing is saved").waitFor();
      assert.ok(!("save/mine" in (await storage(page))));
    },
    options,
  );
}

play("every save in the list can be downloaded, even a damaged one", ADVENTURE, async (page) => {
  await saveAs(page, "good");
  const { time, file } = JSON.parse((await storage(page))["save/good"]);
  await reopenWith(page, { "save/bad": "{oops", "save/cut": JSON.stringify({ time, file: file.slice(0, 100) }) });
  await enter(page, "restore");
  await sees(page, /bad.*Cannot be restored: it is damaged/, "#restore li");
  await sees(page, /cut.*Cannot be restored: .*corrupt/, "#restore li");
  assert.equal(await page.getByRole("button", { name: /^Restore / }).count(), 1);
  assert.equal(fs.readFileSync(await downloadBy(page, "Download good"), "base64"), file);
  assert.equal(fs.readFileSync(await downloadBy(page, "Download bad"), "utf8"), "{oops");
});

play("the warning that storage is full stays until there is room", ADVENTURE, async (page) => {
  await reopenWith(page, { "save/huge": "x".repeat(200_000) });
  await fillStorage(page);
  for (const command of ["take mat", "north", "look"]) {
    await enter(page, command);
    await sees(page, "will not store your place", "#warning");
  }
  await saveAs(page, "mine");
  await enter(page, "south");
  await sees(page, "only until the page closes", "#warning");

  await enter(page, "restore");
  await button(page, "Delete huge").click();
  await choose(page, "#confirm", "Delete");
  await choose(page, "#restore", "Cancel");
  await page.locator("#warning:empty").waitFor({ state: "attached" });
  await reload(page);
  await sees(page, "iron key");
  assert.ok("save/mine" in (await storage(page)));
});

play(
  "a browser that refuses storage can still play, save and restore",
  ADVENTURE,
  async (page) => {
    await sees(page, "will not store your place", "#warning");
    await enter(page, "save");
    await button(page, "Save").click();
    await sees(page, "only until the page closes", "#warning");
    await enter(page, "north", "restore");
    await button(page, "Restore Save 1").click();
    await sees(page, "Pithead Yard", "#upper");
  },
  {
    prepare: (page) =>
      page.addInitScript(() =>
        Object.defineProperty(window, "localStorage", {
          get() {
            throw new DOMException("refused", "SecurityError");
          },
        }),
      ),
  },
);
