// Playing published pages in Chromium, from the disk and with no network.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { findProgram, scratch, zlisp } from "./support.js";

export const ADVENTURE = "examples/adventure.zl";
export const STAGE = "examples/first-light.zl";
export const CHOICES = "examples/number-please.zl";
export const LISTS = "web/tests/stories/lists.zl";
export const [ARCADE, FORM, SCREEN, WIDE] = ["arcade", "form", "screen", "wide"].map((name) => `web/tests/stories/${name}.zl`);

export const phone = (width, height) => ({ viewport: { width, height }, isMobile: true, hasTouch: true });

let browser;
test.before(async () => {
  browser = await chromium.launch({ executablePath: findProgram("chromium"), args: ["--disable-gpu", "--disable-quic"] });
});
test.after(() => browser.close());

export function published(source) {
  const page = path.join(scratch, `${path.basename(source, ".zl")}.html`);
  if (!fs.existsSync(page)) zlisp("publish", source, "-o", scratch);
  return page;
}

/** A test of a source's page, or of a blank one. No page may throw anything or ask for anything. */
export function play(name, source, body, { prepare, ...options } = {}) {
  test(name, async () => {
    const context = await browser.newContext({ offline: true, ...options });
    context.setDefaultTimeout(Number(process.env.PATIENCE ?? 120_000));
    const problems = [];
    context.on("weberror", (problem) => problems.push(problem.error().stack));
    context.on("request", (request) => /^(file|data|blob):/.test(request.url()) || problems.push(request.url()));
    try {
      const page = await context.newPage();
      await prepare?.(page);
      if (source) await visit(page, published(source));
      await body(page);
    } finally {
      await context.close();
      assert.deepEqual(problems, []);
    }
  });
}

export async function visit(page, file) {
  await page.goto(pathToFileURL(file).href);
  await page.locator("#command").waitFor();
}

export async function reload(page) {
  await page.reload();
  await page.locator("#command").waitFor();
}

export async function stopClock(page) {
  await page.clock.install({ time: 0 });
  await page.clock.pauseAt(1_000_000);
}

export async function enter(page, ...lines) {
  for (const line of lines) {
    await page.keyboard.insertText(line);
    await page.keyboard.press("Enter");
  }
}

export async function saveAs(page, name) {
  await enter(page, "save");
  await page.getByLabel("Name", { exact: true }).fill(name);
  await page.keyboard.press("Enter");
  await page.locator("#save").waitFor({ state: "hidden" });
}

export async function openFile(page, file) {
  const opener = page.locator("dialog:modal").last().getByText("Open a file…");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), opener.click()]);
  await chooser.setFiles(file);
}

/** Gives the path of the file that a button downloads. */
export async function downloadBy(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return download.path();
}

/** All that is stored, by the part of each key that follows the game's name. */
export async function storage(page) {
  const entries = await page.evaluate(() => Object.entries(localStorage));
  return Object.fromEntries(entries.map(([key, value]) => [key.replace(/^zlisp\/[^/]*\//, ""), value]));
}

export async function asides(page) {
  const entries = Object.entries(await storage(page));
  return entries.filter(([name]) => name.startsWith("aside/")).map(([, value]) => value);
}

/** Stores things for the page's game while no page of it is open, and then opens it again. */
export async function reopenWith(page, values) {
  const url = page.url();
  const [name] = JSON.parse(await page.locator("#story").getAttribute("data-names"));
  const blank = path.join(scratch, "blank.html");
  fs.writeFileSync(blank, "");
  await page.goto(pathToFileURL(blank).href);
  const entries = Object.entries(values).map(([key, value]) => [`zlisp/${name}/${key}`, value]);
  await page.evaluate((entries) => entries.forEach(([key, value]) => localStorage.setItem(key, value)), entries);
  await page.goto(url);
  await page.locator("#command").waitFor();
}

export const log = async (page) => (await page.locator("#log p").allTextContents()).join("\n");
export const sees = (page, text, where = "#log") => page.locator(where, { hasText: text }).waitFor({ state: "attached" });
export const button = (page, name) => page.getByRole("button", { name, exact: true });
/** A button of one dialog, where another beneath it may have the same. */
export const choose = (page, dialog, name) => button(page.locator(dialog), name).click();
