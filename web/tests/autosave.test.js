// Reloading and Undo, and autosaves that cannot be taken up.

import assert from "node:assert/strict";
import fs from "node:fs";

import {
  ADVENTURE,
  ARCADE,
  SCREEN,
  asides,
  button,
  choose,
  downloadBy,
  enter,
  log,
  openFile,
  play,
  published,
  reload,
  reopenWith,
  sees,
  stopClock,
  storage,
} from "./browser.js";
import { fillStorage } from "./support.js";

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
  await reload(page);
  assert.doesNotMatch(await log(page), /take mat/);
});

play("a reload keeps the random numbers, the commands that Up recalls, and the Undo button", SCREEN, async (page) => {
  await enter(page, "styles", "random");
  const once = await page.locator("#log").innerHTML();
  await enter(page, "roll again");
  const twice = await log(page);
  await reload(page);
  await button(page, "Undo").click();
  assert.equal(await page.locator("#log").innerHTML(), once);
  await reload(page);
  for (const expected of ["roll again", "random", "styles"]) {
    await page.keyboard.press("ArrowUp");
    assert.equal(await page.locator("#command").inputValue(), expected);
  }
  await page.locator("#command").fill("");
  await enter(page, "roll again");
  assert.equal(await log(page), twice);
  for (let turns = 3; turns > 0; turns--) await button(page, "Undo").click();
  assert.ok(await button(page, "Undo").isDisabled());
});

/** Counts the answers that the story is given, and the instructions that it may run. */
function countWork(page) {
  return page.addInitScript(() => {
    const { instantiate } = WebAssembly;
    window.work = 0;
    WebAssembly.instantiate = async (module) => {
      const exports = { ...(await instantiate(module)).exports };
      for (const name of ["run", "finish_line", "press_key", "time_out"]) {
        const original = exports[name];
        exports[name] = (number) => {
          window.work += name === "run" ? number : 1;
          return original(number);
        };
      }
      return { exports };
    };
  });
}

play(
  "neither a reload nor Undo runs any of the story",
  ADVENTURE,
  async (page) => {
    await enter(page, "take mat", "north", "south");
    assert.ok((await page.evaluate(() => window.work)) > 0);
    await reload(page);
    await button(page, "Undo").click();
    await sees(page, "The Cage", "#upper");
    assert.equal(await page.evaluate(() => window.work), 0);
  },
  { prepare: countWork },
);

play(
  "a long game comes back with its end in view, and then the rest of its text",
  SCREEN,
  async (page) => {
    await enter(page, ...Array(20).fill("long"), "random");
    const before = await log(page);
    await reload(page);
    assert.ok((await log(page)).length < before.length / 2);
    await page.clock.runFor(1000);
    assert.equal(await log(page), before);
    await page.locator("#scroller").evaluate((scroller) => new Promise((done) => new ResizeObserver(done).observe(scroller)));
    const [field, view] = [await page.locator("#command").boundingBox(), await page.locator("#scroller").boundingBox()];
    assert.ok(view.y < field.y && field.y < view.y + view.height);
  },
  { prepare: stopClock },
);

play(
  "Undo in a real-time game goes back a moment",
  ARCADE,
  async (page) => {
    const shown = async () => (await page.locator("#upper").textContent()).match(/\d+/g).map(Number);
    await page.keyboard.press("a");
    await page.clock.runFor(30_050);
    await reload(page);
    assert.deepEqual(await shown(), [30, 1]);
    await button(page, "Undo").click();
    const [seconds] = await shown();
    assert.ok(24 <= seconds && seconds <= 27, `it went back to ${seconds}`);

    for (let presses = 0; presses < 20; presses++) {
      await page.clock.runFor(500);
      await page.keyboard.press("a");
    }
    await button(page, "Undo").click();
    const [, presses] = await shown();
    assert.ok(17 <= presses && presses <= 20, `it went back to ${presses}`);
  },
  { prepare: stopClock },
);

play("Undo gets out of a fault or an endless loop, with the same random numbers", SCREEN, async (page) => {
  await enter(page, "random");
  await sees(page, "Drew");
  const before = await log(page);
  for (const [command, sign, where] of [
    ["fault", "division by zero", "#notice"],
    ["endless", "and on", "#log"],
  ]) {
    await enter(page, command);
    await sees(page, sign, where);
    await button(page, "Undo").click();
    await sees(page, "taken back", "#notice");
    assert.equal(await log(page), before);
  }
  assert.equal(fs.readFileSync(await downloadBy(page, "Transcript"), "utf8"), before);
});

play("a reload in an endless loop comes back to before it", SCREEN, async (page) => {
  await enter(page, "random");
  const before = await log(page);
  await enter(page, "endless");
  await sees(page, "and on");
  await reload(page);
  assert.equal(await log(page), before);
});

play("an autosave that cannot be read is kept whole, and the story begins again", ADVENTURE, async (page) => {
  await enter(page, "take mat");
  const good = (await storage(page))["autosave-2"];
  const settings = { seed: 1, columns: 80, rows: 25, timers: true };
  const cases = [
    ["autosave-2", good.slice(0, 500), "is damaged"],
    ["autosave-2", "null", "is damaged"],
    ["autosave-2", good.replace('"version":2', '"version":3'), "later version"],
    ["autosave", JSON.stringify({ edition: 1, journal: { answers: [7] } }), "is damaged"],
    ["autosave", JSON.stringify({ edition: 1, journal: { settings, answers: [["ticks", 1e15]] } }), "is damaged"],
  ];
  for (const [name, value, remark] of cases) {
    await reopenWith(page, { [name]: value });
    await sees(page, remark, "#news");
    assert.doesNotMatch(await log(page), /take mat/);
  }
  await enter(page, "north");
  assert.deepEqual((await asides(page)).sort(), cases.map(([, value]) => value).sort());
  await button(page, "Other games…").click();
  assert.equal(fs.readFileSync(await downloadBy(page, "Download From a later page"), "utf8"), cases[2][1]);
});

play("the place is recovered from an autosave that is only partly damaged", ADVENTURE, async (page) => {
  await enter(page, "north");
  const damaged = (await storage(page))["autosave-2"].replace('"machine":"', '"machine":"AAAA');
  await reopenWith(page, { "autosave-2": damaged });
  await sees(page, "your place was recovered", "#news");
  await sees(page, "The Cage", "#upper");
  assert.deepEqual(await asides(page), [damaged]);
});

play("what a later page has stored is left as it is", ADVENTURE, async (page) => {
  await reopenWith(page, { "autosave-3": "from the future" });
  await sees(page, "later version", "#news");
  await enter(page, "north");
  await reload(page);
  await sees(page, "The Cage", "#upper");
  assert.equal((await storage(page))["autosave-3"], "from the future");
});

play("an autosave that there is no room to set aside is not overwritten", ADVENTURE, async (page) => {
  const [name] = JSON.parse(await page.locator("#story").getAttribute("data-names"));
  const damaged = "?".repeat(100_000);
  await page.evaluate(([key, value]) => localStorage.setItem(key, value), [`zlisp/${name}/autosave-2`, damaged]);
  await fillStorage(page);
  // Less than a key's length is left, but that may be enough for a longer name.
  await page.evaluate(() => {
    const key = Object.keys(localStorage).find((key) => key.startsWith("filler"));
    try {
      for (;;) localStorage[key] += "x";
    } catch {
      // It is full to the last character.
    }
  });
  await reload(page);
  await enter(page, "north");
  await sees(page, "will not store your place", "#warning");
  assert.equal((await storage(page))["autosave-2"], damaged);
});

play("the game before a restart can be gone back to, from the list or from a file", ADVENTURE, async (page) => {
  await enter(page, "north");
  await button(page, "Restart").click();
  await button(page, "Begin again").click();
  await sees(page, "Pithead Yard", "#upper");
  await enter(page, "take mat", "restore");
  await button(page, "Other games…").click();
  const file = await downloadBy(page, "Download Before you began again");
  await openFile(page, published(ADVENTURE));
  await sees(page, "so it was not resumed", "#news");

  await choose(page, "#news", "Other games…");
  await openFile(page, file);
  await sees(page, "The Cage", "#upper");
  await reload(page);
  await sees(page, "The Cage", "#upper");
  await button(page, "Restart").click();
  await button(page, "Other games…").click();
  await button(page, "Resume An earlier game").click();
  await sees(page, "iron key");
});
