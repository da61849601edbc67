// From nothing to an edited, tested and published game, and the hosted studio's own ways.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";

import { GARDEN, filesIn, hosted, onBoth, withProgram, zipOf } from "./studio-cases.js";
import { newFolder } from "./studio.js";
import { root, scratch, zlisp } from "./support.js";

const COVER = fs.readFileSync(path.join(root, "docs/pictures/page.png"));

onBoth(
  "a first visit leads to an edited, tested and published game",
  null,
  async (author, { isHosted, folder, context, kept }) => {
    const { page } = author;
    const step = (text) => author.sees('#guide [aria-current="step"]', text);
    await author.reads("Rain runs off the roof.");
    await author.sees("#guide-home", isHosted ? "kept in this browser" : folder);
    await author.play("examine flowerpot");
    await step("Click any sentence");
    await author.game.getByText("It does not sit quite flat.").click();
    await page.locator(".cm-focused").waitFor();
    await page.keyboard.type("It wobbles.");
    await author.reads("It wobbles.", "#log [data-changed] .new");
    await step("Add a thing");
    await author.click("Add an umbrella");
    await author.reads("a red umbrella");
    await author.sees("#change-count", "2 replies changed");

    await author.click("Show the tests");
    await author.sees("#test-summary", "1 of 1 test fails");
    await author.click("Bless all");
    await author.sees("#test-summary", "1 test passes");
    await author.play("take umbrella");
    await author.click("Keep this play as a test…");
    await author.answer("the umbrella");
    await author.sees("#test-summary", "2 tests pass");

    const names = ["rainy-day.zl", "rainy-day.transcript", "rainy-day.the-umbrella.transcript"];
    const copy = newFolder();
    for (const name of names) fs.writeFileSync(path.join(copy, name), await kept(name));
    assert.match(
      fs.readFileSync(path.join(copy, names[2]), "utf8"),
      /> examine flowerpot\nIt wobbles\.\n\n> take umbrella\nTaken\.\n$/,
    );
    zlisp("test", copy);

    const published = path.join(isHosted ? scratch : folder, "rainy-day.html");
    if (isHosted) fs.writeFileSync(published, await author.download(() => author.click("Publish")));
    else await author.click("Publish");
    await author.sees("dialog", "Published");
    zlisp("publish", path.join(copy, names[0]));
    assert.ok(fs.readFileSync(published).equals(fs.readFileSync(path.join(copy, "rainy-day.html"))));
    const player = await context.newPage();
    await player.goto(pathToFileURL(published).href);
    await player.locator("#command").fill("x pot");
    await player.keyboard.press("Enter");
    await player.locator("#log", { hasText: "It wobbles." }).waitFor();
  },
);

const COVERED = { "game.zl": GARDEN.replace(":start", ':cover "art/cover.png" :start'), "art/cover.png": COVER };

onBoth("a release has its cover, and the next is compared with it", COVERED, async (author) => {
  await author.click("Publish");
  const page = await author.download(() => author.click("Download the page"));
  assert.ok(String(page).includes(COVER.toString("base64")));
  await author.click("Close");
  await author.replace("(thing rake", "(thing hoe");
  await author.click("Publish");
  await author.sees("dialog", "`rake` is no longer in the story");
});

withProgram(
  "publishing leaves alone a page that is the author's own",
  { "game.zl": GARDEN, "game.html": "<p>Mine" },
  async (author, { folder }) => {
    await author.click("Publish");
    await author.sees("dialog", "game.html exists, and is not a page that zlisp made");
    assert.deepEqual(fs.readdirSync(folder), ["game.html", "game.zl"]);
    assert.equal(fs.readFileSync(path.join(folder, "game.html"), "utf8"), "<p>Mine");
  },
);

hosted("it works offline, and keeps several games", null, async (author, { server }) => {
  await author.page.evaluate(() => navigator.serviceWorker.ready);
  await server.stop();
  await author.visit();
  await author.replace("Rain runs", "Sleet runs");
  await author.reads("Sleet runs");
  await author.page.locator("#manage").click();
  await author.click("New game…");
  await Promise.all([author.page.waitForEvent("load"), author.answer("Café Noir")]);
  await author.reads("Café Noir");
  await author.page.locator("#manage").click();
  await Promise.all([author.page.waitForEvent("load"), author.click("Open Rainy Day")]);
  await author.reads("Sleet runs");
  await author.page.locator("#manage").click();
  await author.click("Delete Café Noir");
  await author.click("Delete");
  await author.page.locator(".games li", { hasText: "Café Noir" }).waitFor({ state: "detached" });
});

hosted("a zip comes back as it went in, and a bad one is refused", null, async (author) => {
  const own = {
    "jardín.zl": `\ufeff${GARDEN}(include "parts/été.zl")`.replaceAll("\n", "\r\n"),
    "parts/été.zl": '(thing\tgnome "gnome" :in lawn)',
    "notes.md": "Mine.",
    "cover.png": COVER,
  };
  const wrapped = Object.entries(own).map(([name, content]) => [`My game/${name.normalize("NFD")}`, content]);
  await author.bringIn(
    "mine.zip",
    zipOf({ ...Object.fromEntries(wrapped), "__MACOSX/._x": "", "../out.zl": "", "My game/.DS_Store": "" }),
  );
  await author.reads("a gnome");
  await author.page.locator("#manage").click();
  const files = filesIn(await author.download(() => author.click("Download this game as a zip")));
  assert.deepEqual(
    files,
    Object.fromEntries(Object.entries(own).map(([name, content]) => [name, Buffer.from(content)])),
  );

  for (const [content, reason] of [
    [Buffer.from("not a zip at all, whatever its name"), "It is not a zip file"],
    [zipOf({ "notes.md": "" }), "It has no .zl file"],
    [zipOf({ "game.zl": new Uint8Array(65 << 20) }), "It holds over 64 MB"],
  ]) {
    await author.page
      .locator("dialog input")
      .first()
      .setInputFiles({ name: "bad.zip", mimeType: "application/zip", buffer: Buffer.from(content) });
    await author.sees("dialog [role=alert]", reason);
  }
});
