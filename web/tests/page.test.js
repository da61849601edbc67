// Plays published pages in Chromium, from the disk and with no network.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { keysOf, readTranscript, scratch, squeeze, zlisp } from "./support.js";

const onPath = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? onPath.find((file) => fs.existsSync(file));
assert.ok(executablePath, "chromium is not on the PATH, and CHROMIUM does not name it");

const ADVENTURE = "examples/adventure.zl";
const STAGE = "examples/first-light.zl";
const SCREEN = "web/tests/screen.zl";
const PHONE = { viewport: { width: 360, height: 640 }, isMobile: true, hasTouch: true };

let browser;
test.before(async () => {
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
});
test.after(() => browser.close());

function published(source) {
  const page = path.join(scratch, `${path.basename(source, ".zl")}.html`);
  if (!fs.existsSync(page)) zlisp("publish", source, "-o", scratch);
  return page;
}

/** A test of a source's page, which must throw nothing and ask for nothing. */
function play(name, source, body, { prepare, ...options } = {}) {
  test(name, async () => {
    const context = await browser.newContext({ offline: true, ...options });
    context.setDefaultTimeout(120_000);
    const page = await context.newPage();
    const problems = [];
    page.on("pageerror", (error) => problems.push(error.stack));
    page.on("request", (request) => /^(file|data|blob):/.test(request.url()) || problems.push(request.url()));
    try {
      await prepare?.(page);
      await page.goto(pathToFileURL(published(source)).href);
      await page.locator("#command").waitFor();
      await body(page);
    } finally {
      await context.close();
      assert.deepEqual(problems, []);
    }
  });
}

async function stopClock(page) {
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(1_000_000);
}

async function enter(page, ...lines) {
  for (const line of lines) {
    await page.keyboard.insertText(line);
    await page.keyboard.press("Enter");
  }
}

const log = async (page) => (await page.getByRole("log").locator("p").allTextContents()).join("\n");
const sees = (page, text, where = "#log") => page.locator(where, { hasText: text }).waitFor({ state: "attached" });
const button = (page, name) => page.getByRole("button", { name, exact: true });
const styleOf = (locator, name) => locator.evaluate((element, name) => getComputedStyle(element)[name], name);

async function openFile(page, file) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Open a file…").click()]);
  await chooser.setFiles(file);
}

/** The page's text must then be the transcript's. */
async function playThrough(page, transcript) {
  let expected = "";
  for (const { name, argument, text } of readTranscript(transcript).steps) {
    if (name === "line") await enter(page, argument);
    if (name === "key") for (const key of keysOf(argument)) await page.keyboard.press(key);
    if (name === "wait") await page.clock.runFor(1000 * parseFloat(argument));
    if (name !== "screen") expected += `${name === "line" ? `> ${argument}` : ""}\n${text}`;
  }
  await sees(page, expected.trim().split("\n").at(-1));
  assert.equal(squeeze((await log(page)).replace(/> $/, "")), squeeze(expected));
}

play("a parser game is played to its end", ADVENTURE, async (page) => {
  assert.match(await page.locator("#upper").textContent(), /^ Pithead Yard +Score: 0/);
  await playThrough(page, "examples/adventure.transcript");
  await sees(page, "The last shift is over");
  await enter(page, "quit");
  await sees(page, "The story has ended", "#notice");
  await button(page, "Play again").click();
  await sees(page, "Pithead Yard");
  assert.doesNotMatch(await log(page), /is over/);
});

play(
  "the stage game is played to its end, and is still there after a reload",
  STAGE,
  async (page) => {
    await playThrough(page, "examples/first-light.transcript");
    const before = await log(page);
    assert.match(before, /You have caught the comet/);
    await page.reload();
    await sees(page, "You have caught the comet");
    assert.equal(await log(page), before);
  },
  { prepare: stopClock },
);

play("a cutscene runs by the clock", STAGE, async (page) => {
  const { steps } = readTranscript("examples/first-light.transcript");
  const waking = steps.findIndex((step) => step.text.includes("Have I missed it?"));
  for (const step of steps.slice(1, waking + 1).filter((step) => step.name === "key")) {
    for (const key of keysOf(step.argument)) await page.keyboard.press(key);
  }
  await sees(page, "Not yet. Come on.");
});

play(
  "a phone can tap the keys that a story lists, and has its own",
  STAGE,
  async (page) => {
    await page.locator("[data-key]", { hasText: "Open" }).tap();
    await page.locator("[data-key]", { hasText: "van" }).tap();
    await sees(page, "There is a shovel in the back.");
    await sees(page, "shovel", "#announcer");
    await button(page, "Right").tap();
    await sees(page, "Yard", "#upper");
    await button(page, "Undo").tap();
    await sees(page, "Car Park", "#upper");
    await button(page, "Undo").tap();
    await page.locator("#log", { hasNotText: "shovel" }).waitFor();
    await page.locator("[data-key]", { hasText: "Save" }).tap();
    await button(page, "Cancel").tap();
    await sees(page, "Nothing was saved.");
    const right = await page.$$eval("#upper span, #log p, header *, #keys *", (all) =>
      Math.max(...all.map((element) => element.getBoundingClientRect().right)),
    );
    assert.ok(right <= PHONE.viewport.width + 1, `something reaches ${right}`);
  },
  PHONE,
);

play("a reload keeps the text, the status line and the story's own undo", ADVENTURE, async (page) => {
  await enter(page, "take mat", "north");
  await sees(page, "The Cage", "#upper");
  const before = await page.locator("#upper, #log").allTextContents();
  await page.reload();
  await sees(page, "where you left off", "#notice");
  assert.deepEqual(await page.locator("#upper, #log").allTextContents(), before);
  await enter(page, "undo");
  await sees(page, "Pithead Yard", "#upper");

  await button(page, "Restart").click();
  await button(page, "Begin again").click();
  await page.locator("#log", { hasText: "Pithead Yard", hasNotText: "take mat" }).waitFor();
  await page.reload();
  await page.locator("#command").waitFor();
  assert.doesNotMatch(await log(page), /take mat/);
});

play("an autosave that is damaged, or of another edition, is set aside", ADVENTURE, async (page) => {
  for (const [change, remark] of [[{ edition: 1 }, "has changed"], [{ journal: { answers: [7] } }, "was damaged"]]) {
    await enter(page, "take mat");
    await sees(page, "iron key");
    await page.evaluate((change) => {
      const key = Object.keys(localStorage).find((key) => key.endsWith("/autosave"));
      localStorage[key] = JSON.stringify({ ...JSON.parse(localStorage[key]), ...change });
      // Leaving the page would save it again.
      localStorage.constructor.prototype.setItem = () => {};
    }, change);
    await page.reload();
    await sees(page, remark, "#notice");
    assert.doesNotMatch(await log(page), /take mat/);
  }
});

play("games are saved by name and as files", ADVENTURE, async (page) => {
  await enter(page, "north", "save");
  await page.getByLabel("Name").fill("<b>cage</b>");
  await page.keyboard.press("Enter");
  await sees(page, "Saved.");
  await enter(page, "south", "save");
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download a file").click()]);
  const file = await download.path();
  assert.equal(fs.readFileSync(file, "latin1").slice(8, 12), "IFZS");
  await sees(page, /Saved\..*Saved\./);

  await page.reload();
  await page.locator("#command").waitFor();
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

play(
  "a browser that refuses storage can still play, save and restore",
  ADVENTURE,
  async (page) => {
    await sees(page, "will not store your place", "#notice");
    await enter(page, "save");
    await button(page, "Save").click();
    await sees(page, "only until the page closes", "#notice");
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

play(
  "text stays text, in its styles, in a log that is announced",
  SCREEN,
  async (page) => {
    await enter(page, "styles");
    await sees(page, "Coloured");
    assert.match(await log(page), /^<\/script><img src=x onerror=alert\(1\)> &amp; <!--/);
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await styleOf(page.getByText("Bold"), "fontWeight"), "700");
    assert.equal(await styleOf(page.getByText("Italic"), "fontStyle"), "italic");
    assert.match(await styleOf(page.getByText("Fixed"), "fontFamily"), /monospace/);
    assert.equal(await styleOf(page.getByText("Coloured"), "backgroundColor"), "rgb(0, 107, 181)");
    assert.equal(await page.getByRole("log").getAttribute("aria-live"), "polite");
    assert.match(await page.getByRole("log").ariaSnapshot(), /Bold Italic Fixed Coloured$/);

    const dark = await styleOf(page.locator("body"), "backgroundColor");
    await button(page, "Dark page").click();
    assert.notEqual(await styleOf(page.locator("body"), "backgroundColor"), dark);
    assert.equal(await button(page, "Dark page").getAttribute("aria-pressed"), "false");
  },
  { colorScheme: "dark" },
);

play(
  "lines may be preloaded, timed, recalled, or ended by other keys",
  SCREEN,
  async (page) => {
    const field = page.locator("#command");
    await enter(page, "preload");
    assert.deepEqual([await page.locator("#prompt").textContent(), await field.inputValue()], ["Name: ", "ab"]);
    await page.keyboard.press("Backspace");
    await page.keyboard.type("nn");
    await page.keyboard.press("F1");
    assert.match(await log(page), /Name: ann\nRead 3, ended by 133/);

    await enter(page, "timed");
    await page.keyboard.type("so");
    await page.clock.runFor(450);
    await enter(page, "on");
    assert.match(await log(page), /Tick 1\.\n\? \nTick 2\.\n\? soon\n\nRead 4, ended by 13/);
    await page.keyboard.press("ArrowUp");
    await page.keyboard.press("ArrowUp");
    assert.equal(await field.inputValue(), "timed");
  },
  { prepare: stopClock },
);

play("a menu takes arrows, and its changes are announced", SCREEN, async (page) => {
  await enter(page, "menu");
  await sees(page, "Drinks", "#upper");
  await page.keyboard.press("ArrowDown");
  await sees(page, "> 2. Cocoa", "#announcer");
  await page.keyboard.press("Enter");
  await sees(page, "Chose 1.");
  await enter(page, "menu");
  await page.locator("[data-key]", { hasText: "Milk" }).click();
  await sees(page, "Chose 2.");
});

play("the page plays and saves in a frame that allows only scripts", ADVENTURE, async (page) => {
  const host = path.join(scratch, "host.html");
  fs.writeFileSync(host, '<iframe sandbox="allow-scripts" width="640" height="480" src="adventure.html"></iframe>');
  await page.goto(pathToFileURL(host).href);
  const frame = page.frameLocator("iframe");
  await frame.locator("#command").fill("save");
  await frame.locator("#command").press("Enter");
  await frame.getByLabel("Name").press("Enter");
  await sees(frame, "Saved.");
});

play("a long reply is shown from its start", SCREEN, async (page) => {
  await enter(page, "long");
  const [first, view] = [await page.getByText("Line 1.").boundingBox(), await page.locator("#scroller").boundingBox()];
  assert.ok(view.y <= first.y && first.y < view.y + view.height / 2);
});

play("Undo gets out of a fault or an endless loop, with the same random numbers", SCREEN, async (page) => {
  await enter(page, "random");
  await sees(page, "Drew");
  const before = await log(page);
  for (const [command, sign, where] of [["fault", "division by zero", "#notice"], ["endless", "and on", "#log"]]) {
    await enter(page, command);
    await sees(page, sign, where);
    await button(page, "Undo").click();
    await sees(page, "taken back", "#notice");
    assert.equal(await log(page), before);
  }
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Transcript").click()]);
  assert.equal(fs.readFileSync(await download.path(), "utf8"), before);
});
