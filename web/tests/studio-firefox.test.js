// The studio's main path, in Firefox.

import assert from "node:assert/strict";
import test from "node:test";

import puppeteer from "puppeteer-core";

import { hostedFolder, newFolder, startHost, startProgram } from "./studio.js";
import { findProgram } from "./support.js";

const PATIENCE = 120_000;

async function writePlayAndExplore({ address, stop }) {
  const executablePath = findProgram("firefox", "firefox-esr");
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, timeout: PATIENCE });
  try {
    const page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE);
    await page.setViewport({ width: 1400, height: 860 });
    const problems = [];
    page.on("pageerror", (error) => problems.push(String(error)));
    const game = async () => (await page.$("#game-frame")).contentFrame();
    const sees = (side, where, text) =>
      side.waitForFunction((where, text) => document.querySelector(where)?.textContent.includes(text), {}, where, text);

    await page.goto(address);
    await page.waitForSelector("body:not(.starting)");
    await (await game()).click("#command");
    await page.keyboard.type("x pot\n");
    await sees(await game(), "#log", "It does not sit quite flat.");
    await (await (await game()).$$(".traceable")).at(-1).click();
    await page.waitForSelector(".cm-focused");
    await page.keyboard.type("It wobbles.");
    await page.reload();
    await page.waitForSelector("body:not(.starting)");
    await sees(await game(), "#log", "It wobbles.");
    await page.click("#tests-tab");
    await sees(page, "#test-summary", "1 of 1 test fails");

    // Stopping a worker's search rests on how the browser treats the address of a blob.
    const clutter = [..."abcdefghijkl"].map(
      (it) => `(thing ${it}${it} "${it}${it}" :in porch :openable? true (instead :rub (when (open? self) (award! 1))))`,
    );
    await page.evaluate((insert) => {
      const { view } = document.querySelector(".cm-content").cmTile.root;
      view.dispatch({ changes: { from: view.state.doc.length, insert } });
    }, clutter.join("\n"));
    await page.click("#explore-tab");
    await page.select("#explore-time", "3600");
    await page.click("#explore-start");
    await sees(page, "#explore-phase", "it has a win");
    await page.click("#explore-start");
    await sees(page, "#findings", "it was interrupted");
    assert.deepEqual(problems, []);
  } finally {
    await browser.close();
    await stop();
  }
}

test("Firefox with the program", async () => writePlayAndExplore(await startProgram(newFolder())));

test("Firefox alone", { skip: !hostedFolder && "STUDIO_FOLDER is not set" }, async () =>
  writePlayAndExplore(await startHost()),
);
