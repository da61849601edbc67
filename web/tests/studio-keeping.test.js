// No typed text is lost, and nobody else's is written over.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";

import { GARDEN, eventually, filesIn, hosted, onBoth, withProgram } from "./studio-cases.js";
import { Author, startHost, startProgram } from "./studio.js";
import { fillStorage } from "./support.js";

const GAME = { "game.zl": GARDEN };

onBoth("a reload straight after a keystroke", GAME, async (author, { kept }) => {
  await author.play("take rake", "north");
  await author.game.locator("#command").fill("drop ra");
  let old = "It is dim.";
  for (const text of ["It is dark.", "It is darker.", "It is black."]) {
    await author.replace(old, text);
    await author.visit();
    await author.reads(text);
    old = text;
  }
  assert.equal(await author.game.locator("#command").inputValue(), "drop ra");
  assert.equal(await kept("game.zl"), GARDEN.replace("It is dim.", old));
  assert.deepEqual(await author.page.locator("#file-list option").allTextContents(), ["All files", "game.zl"]);
});

onBoth("a second tab follows the first, and a clash keeps both texts", GAME, async (author, { newTab, kept }) => {
  const other = await newTab();
  await author.replace("Roses", "Lilies");
  await other.reads("Lilies nod.");

  // Each is typed in before it can have heard of the other.
  const type = (view, { at, insert }) =>
    setTimeout(() => view.dispatch({ changes: { from: 0, insert } }), at - Date.now());
  const at = Date.now() + 1000;
  await Promise.all([
    author.withView(type, { at, insert: "; one\n" }),
    other.withView(type, { at, insert: "; two\n" }),
  ]);
  await author.page.locator("#file-list option", { hasText: "game.zl.kept-1.txt" }).waitFor({ state: "attached" });
  const texts = [await kept("game.zl"), await kept("game.zl.kept-1.txt")];
  assert.deepEqual(texts.map((text) => text.split("\n")[0]).sort(), ["; one", "; two"]);
  await eventually(async () => assert.equal(await other.source(), await author.source()));
});

withProgram("another editor's changes are followed, and never written over", GAME, async (author, { folder, kept }) => {
  const { page } = author;
  const file = path.join(folder, "game.zl");
  await author.select("tooth");
  fs.writeFileSync(file, `; A note.\n${GARDEN.replace("Roses", "Lilies")}(include "more.zl")\n`);
  fs.writeFileSync(path.join(folder, "more.zl"), '(thing gnome "gnome" :in lawn)');
  await author.reads("a gnome");
  assert.equal(await author.selection(), "tooth");
  await page.keyboard.press("ControlOrMeta+z");
  assert.match(await author.source(), /Lilies/);

  // This change comes at the last moment, when the save is already on its way.
  const theirs = GARDEN.replace("Roses", "Tulips");
  await page.route("**/files/game.zl", (route) => {
    if (route.request().method() === "PUT") fs.writeFileSync(file, theirs);
    return route.continue();
  });
  await author.replace("Lilies", "Asters");
  await author.sees("#notices", "yours is kept in game.zl.kept-1.txt");
  await author.reads("Tulips nod.");
  assert.equal(await kept("game.zl"), theirs);
  assert.match(await kept("game.zl.kept-1.txt"), /Asters nod/);
  fs.rmSync(path.join(folder, "more.zl"));
  await page.locator("#file-list option", { hasText: "more.zl" }).waitFor({ state: "detached" });
});

const SAVED_ELSEWHERE = {
  "mi jardín.zl": `\ufeff${GARDEN.trimEnd().replaceAll("\n", "\r\n")}`,
  "old.zl": Buffer.from("; caf\xe9", "latin1"),
};

withProgram(
  "a file keeps its line ends and its mark, and one that is not UTF-8 is left alone",
  SAVED_ELSEWHERE,
  async (author, { folder, kept }) => {
    await author.game.getByText("The shed is north.").click();
    await eventually(async () => assert.equal(await author.selection(), "The shed is north."));
    await author.page.keyboard.insertText("It rains.");
    assert.equal(
      await kept("mi jardín.zl"),
      SAVED_ELSEWHERE["mi jardín.zl"].replace("The shed is north.", "It rains."),
    );
    await author.replace("", '\n(include "old.zl")');
    await author.sees("#problems", "it is not UTF-8 text");
    await author.page.locator("#file-list").selectOption("old.zl");
    await author.replace("", "more");
    assert.match(await author.source(), /cannot be shown: it is not UTF-8 text.*encoding$/);
    assert.deepEqual(fs.readFileSync(path.join(folder, "old.zl")), SAVED_ELSEWHERE["old.zl"]);
  },
);

withProgram("what is typed while the program is stopped", GAME, async (author, { folder, server, newTab }) => {
  const saved = () => fs.readFileSync(path.join(folder, "game.zl"), "utf8");
  await server.stop();
  await author.replace("Roses", "Lilies");
  await author.game.locator("#command").fill("take rake");
  await author.page.keyboard.press("Enter");
  await author.sees("#trouble", "kept in this browser");
  assert.match(String(filesIn(await author.download(() => author.click("Download a zip")))["game.zl"]), /Lilies/);

  // The tab that was left open goes on too.
  let again = await startProgram(folder);
  const second = await newTab(again.address);
  await eventually(() => assert.match(saved(), /Lilies/));
  await author.reads("Taken.");
  await author.page.locator("#trouble").waitFor({ state: "hidden" });
  await second.page.close();

  await again.stop();
  await author.replace("Lilies", "Asters");
  await author.page.close();
  again = await startProgram(folder);
  await (await newTab(again.address)).reads("Asters nod.");
  await eventually(() => assert.match(saved(), /Asters/));
  assert.deepEqual(fs.readdirSync(folder), ["game.zl"]);
  await again.stop();
});

for (const isClosed of [false, true]) {
  const name = `typing goes on from a draft that another tab has saved, in a tab that ${isClosed ? "closes" : "stays"}`;
  withProgram(name, GAME, async (author, { folder, newTab }) => {
    const saved = () => fs.readFileSync(path.join(folder, "game.zl"), "utf8");
    await author.page.route("**/files{,/*}", (route) => route.abort());
    await author.sees("#trouble", "has stopped");
    await author.replace("Roses", "Lilies");
    const second = await newTab();
    await eventually(() => assert.match(saved(), /Lilies/));

    await author.replace("Lilies", "Asters");
    await author.reads("Asters nod.");
    if (isClosed) await author.page.close().then(() => second.visit());
    else await author.page.unrouteAll();
    await eventually(() => assert.match(saved(), /Asters/));
    await second.reads("Asters nod.");
    assert.deepEqual(await second.page.locator("#file-list option").allTextContents(), ["All files", "game.zl"]);
  });
}

withProgram("of two drafts that are left, the one that went on from the other stands", GAME, async (author, tools) => {
  const file = path.join(tools.folder, "game.zl");
  await tools.context.route("**/files/*", (route) =>
    route.request().method() === "PUT" ? route.abort() : route.continue(),
  );
  await author.replace("Roses", "Lilies");
  const second = await tools.newTab();
  await second.reads("Lilies nod.");
  await author.replace("Lilies", "Asters");
  await author.reads("Asters nod.");
  await Promise.all([author.page.close(), second.page.close()]);

  // A page with no script, from which to see the storage.
  const page = await tools.context.newPage();
  const leave = () => page.goto(`${tools.server.address}licences.txt`);
  await leave();
  const drafts = await page.evaluate(() => Object.entries(localStorage).filter(([key]) => key.includes("/draft/")));
  assert.equal(drafts.length, 2);
  const [[oneKey, one], [otherKey, other]] = drafts;
  // A browser lists them in an order of its own, so both are tried.
  for (const left of [
    { [oneKey]: one, [otherKey]: other },
    { [oneKey]: other, [otherKey]: one },
  ]) {
    for (const flowers of ["Roses", "Lilies"]) {
      fs.writeFileSync(file, GARDEN.replace("Roses", flowers));
      await page.evaluate((left) => (localStorage.clear(), void Object.assign(localStorage, left)), left);
      const third = await new Author(page).visit(tools.server.address);
      assert.match(await third.source(), /Asters/);
      assert.deepEqual(await page.locator("#file-list option").allTextContents(), ["All files", "game.zl"]);
      await leave();
    }
  }
});

withProgram("a folder that is moved away leaves its text on show", GAME, async (author, { folder }) => {
  fs.renameSync(folder, `${folder}-moved`);
  await author.sees("#trouble", "has been moved or removed");
  assert.equal(await author.source(), GARDEN);
});

withProgram("a file that cannot be written", GAME, async (author, { folder, kept }) => {
  fs.chmodSync(path.join(folder, "game.zl"), 0o444);
  await author.replace("Roses", "Lilies");
  await author.sees("#trouble", "game.zl is read-only");
  await author.visit();
  await author.reads("Lilies nod.");
  fs.chmodSync(path.join(folder, "game.zl"), 0o644);
  await author.page.locator("#trouble").waitFor({ state: "hidden" });
  await eventually(async () => assert.match(await kept("game.zl"), /Lilies/));
});

hosted(
  "full storage",
  null,
  async (author, { context }) => {
    const { page } = author;
    // Chromium goes on with the room that a site was last allowed, so this needs a site that it has not seen.
    const site = await startHost();
    context.on("close", site.stop);
    const tools = await context.newCDPSession(page);
    const setQuota = (quotaSize) =>
      tools.send("Storage.overrideQuotaForOrigin", { origin: new URL(site.address).origin, quotaSize });
    await setQuota(200_000);
    await author.visit(site.address);
    await fillStorage(page);
    await author.replace("", `; ${randomBytes(300_000).toString("hex")}`);
    await author.replace("Rain runs", "Sleet runs");
    await author.sees("#trouble", "This browser has no more room");
    await author.sees("#trouble", "only in this tab");
    await author.reads("Sleet runs");
    assert.match(String(filesIn(await author.download(() => author.click("Download a zip")))["rainy-day.zl"]), /Sleet/);
    const [warning] = await Promise.all([page.waitForEvent("dialog"), page.close({ runBeforeUnload: true })]);
    assert.equal(warning.type(), "beforeunload");
    await warning.dismiss();

    await setQuota(1 << 30);
    await author.sees("#saved", "Saved in this browser");
    await author.visit();
    await author.reads("Sleet runs");
  },
  { serviceWorkers: "block" },
);

onBoth("a game and a macro that never end", GAME, async (author, { kept }) => {
  await author.play("take rake", "north", "south");
  const rule = '(after :take (while true (println "Again.")))';
  await author.replace("", rule);
  await author.sees("#game-headline", "2 later steps are kept");
  await author.sees("#game-details", "never asked for input");
  const macro = "(defmacro spin [] (while true nil))\n(spin)";
  await author.replace(rule, macro);
  await author.sees("#problems", "does not seem to end");
  assert.equal(await kept("game.zl"), GARDEN + macro);
  await author.replace(macro, "; Mended.");
  await author.reads("It is dim.");
  await author.play("drop rake");
  await author.reads("Dropped.");
});

hosted("a worker that dies is replaced, with the last good game", GAME, async (author) => {
  await author.play("take rake");
  await author.replace("(room shed", "(rom shed");
  await author.sees("#problem-count", "mistake");
  for (const worker of author.page.workers()) {
    await Promise.all([
      once(worker, "close"),
      worker.evaluate(() => void setTimeout(reportError, 100, new Error("planted"))),
    ]);
  }
  await author.play("inventory");
  assert.match(await author.log(), /carrying[^]*rake/);
});
