// Opening the studio in Chromium: from the program, or from a plain host of the folder that STUDIO_FOLDER names.

import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import readline from "node:readline";

import { chromium } from "playwright-core";

import { findProgram, program, root, scratch } from "./support.js";

export const hostedFolder = process.env.STUDIO_FOLDER;

// A test that fails leaves its servers running. They must not keep this process alive, nor outlive it.
const running = new Set();
process.on("exit", () => running.forEach((child) => child.kill("SIGKILL")));

export function launch() {
  return chromium.launch({ executablePath: findProgram("chromium"), args: ["--disable-gpu", "--disable-quic"] });
}

export function newFolder(files = {}) {
  const folder = path.join(fs.mkdtempSync(path.join(scratch, "studio-")), "rainy-day");
  fs.mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

/** An example's sources and tests, by name. A translation, such as `NAME-de`, shares the folder `NAME`. */
export function example(name) {
  const all = fs.readdirSync(path.join(root, "examples"), { recursive: true }).map((it) => it.replaceAll("\\", "/"));
  const start = new RegExp(`^(${name}\\.|${name.replace(/-[a-z]{2}$/, "")}/)`);
  const own = all.filter((it) => start.test(it) && /\.(zl|transcript|regtest)$/.test(it));
  return Object.fromEntries(own.map((it) => [it, fs.readFileSync(path.join(root, "examples", it), "utf8")]));
}

export async function startProgram(folder, ...args) {
  const child = spawn(program, ["studio", "--no-open", ...args], { cwd: folder, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "exit");
  running.add(child);
  const failure = ended.then(() => Promise.reject(new Error("the studio did not start")));
  const [address] = await Promise.race([once(readline.createInterface(child.stdout), "line"), failure]);
  child.unref();
  child.stdout.unref();
  return { address, stop: () => (child.ref(), child.kill(), ended) };
}

/** It sends no special headers, and serves the studio from below its root. */
export async function startHost() {
  const sorts = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
  const server = http.createServer((request, response) => {
    const file = path.join(hostedFolder, path.basename(request.url.replace(/\/$/, "/index.html")));
    if (!fs.existsSync(file)) return response.writeHead(404).end();
    response.writeHead(200, { "Content-Type": sorts[path.extname(file)] ?? "application/octet-stream" });
    response.end(fs.readFileSync(file));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  server.unref();
  const stop = () => server.close().closeAllConnections();
  return { address: `http://127.0.0.1:${server.address().port}/some/where/`, stop };
}

/** One tab. */
export class Author {
  constructor(page) {
    this.page = page;
    this.game = page.frameLocator("#game-frame");
  }

  async visit(address) {
    await (address ? this.page.goto(address) : this.page.reload());
    await this.ready();
    return this;
  }

  ready() {
    return this.page.locator("body:not(.starting)").waitFor();
  }

  /** Opens a zip as a new game in the hosted studio. */
  async bringIn(name, zip) {
    await this.page.locator("#manage").click();
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.click("Open a zip…")]);
    await Promise.all([
      this.page.waitForEvent("load"),
      chooser.setFiles({ name, mimeType: "application/zip", buffer: Buffer.from(zip) }),
    ]);
    await this.ready();
  }

  click(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  tab(name) {
    return this.page.getByRole("tab", { name }).click();
  }

  async choose(item) {
    await this.page.locator("#menu summary").click();
    await this.page.locator("#menu").getByRole("button", { name: item }).click();
  }

  /** Answers a dialog that asks for one thing. */
  async answer(text) {
    await this.page.locator("dialog:modal input").last().fill(text);
    await this.page.keyboard.press("Enter");
  }

  async play(...commands) {
    for (const command of commands) {
      const typed = await this.game.locator("#log .typed.traceable").count();
      await this.game.locator("#command").fill(command);
      await this.page.keyboard.press("Enter");
      await this.game.locator("#log .typed.traceable").nth(typed).waitFor({ state: "attached" });
    }
  }

  /** The tree of tests must be on show. Of each fork, the first branch is the game's own transcript's. */
  async playToEndOfFirstTest() {
    const rows = this.page.locator("#test-tree [role=treeitem]");
    for (let at = 0; ; at++) {
      if ((await rows.nth(at).getAttribute("aria-expanded")) === "false") await rows.nth(at).click();
      const levels = await rows.evaluateAll((all) => all.map((row) => Number(row.ariaLevel)));
      if (levels[at + 1] >= levels[at]) continue;
      await rows.nth(at).click();
      await this.click("Play from here");
      return this.sees("#test-tree [aria-selected=true]", "you are here");
    }
  }

  /** Runs a function on the editor's view, which CodeMirror hangs on its element. */
  withView(action, argument) {
    const run = `(${action})(document.querySelector(".cm-content").cmTile.root.view, ${JSON.stringify(argument)})`;
    return this.page.evaluate(run);
  }

  source() {
    return this.withView((view) => view.state.doc.toString());
  }

  selection() {
    return this.withView(({ state }) => state.sliceDoc(state.selection.main.from, state.selection.main.to));
  }

  /** With no text, it goes to the end. */
  select(text = "") {
    const select = (view, text) => {
      const from = text ? view.state.doc.toString().indexOf(text) : view.state.doc.length;
      if (from < 0) throw new Error(`the source has no ${text}`);
      view.dispatch({ selection: { anchor: from, head: from + text.length }, scrollIntoView: true });
      view.focus();
    };
    return this.withView(select, text);
  }

  async replace(old, text) {
    await this.select(old);
    await this.page.keyboard.insertText(text);
  }

  sees(where, text) {
    return this.page.locator(where, { hasText: text }).first().waitFor();
  }

  reads(text, where = "#log") {
    return this.game.locator(where, { hasText: text }).first().waitFor({ state: "attached" });
  }

  async log() {
    return (await this.game.locator("#log p").allTextContents()).join("\n");
  }

  async download(action) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), action()]);
    return fs.readFileSync(await download.path());
  }
}
