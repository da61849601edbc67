// Running zlisp, and reading the examples' transcripts.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "zlisp-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));

export const program = path.resolve(root, process.env.ZLISP ?? "target/debug/zlisp");

export function zlisp(...args) {
  execFileSync(program, args, { cwd: root, stdio: "pipe" });
}

/** Looks on the PATH, unless the variable that is its first name in capitals says where it is. */
export function findProgram(...names) {
  const variable = names[0].toUpperCase();
  const files = process.env.PATH.split(path.delimiter).flatMap((folder) => names.map((name) => path.join(folder, name)));
  const file = process.env[variable] ?? files.find((file) => fs.existsSync(file));
  assert.ok(file, `${names[0]} is not on the PATH, and ${variable} does not name it`);
  return file;
}

export function squeeze(text) {
  return text.replace(/\s+/g, " ").trim();
}

/**
 * Gives the settings, and the steps with the text that follows each. The first step is "start", a
 * command is "line", and any other has the name of its directive.
 */
export function readTranscript(file) {
  const settings = { seed: "1", target: "z5", timers: "on", columns: "80" };
  const steps = [{ name: "start", argument: "", text: "" }];
  for (const line of fs.readFileSync(path.resolve(root, file), "utf8").trimEnd().replace(/\n>$/, "").split("\n")) {
    const [, name, argument] = /^@([a-z]+) ?(.*)/.exec(line) ?? [];
    if (name in settings && steps.length === 1 && !steps[0].text.trim()) settings[name] = argument;
    else if (name) steps.push({ name, argument, text: "" });
    else if (line.startsWith(">")) steps.push({ name: "line", argument: line.slice(1).trim(), text: "" });
    else if (!/^#(\s|$)/.test(line)) steps.at(-1).text += `${line.replace(/^\\/, "")}\n`;
  }
  return { settings, steps };
}

/** The browser's names for the keys of an `@key` step. */
export function keysOf(argument) {
  const names = { space: " ", up: "ArrowUp", down: "ArrowDown", left: "ArrowLeft", right: "ArrowRight" };
  const nameOf = (key) => (key.length === 1 ? key : (names[key] ?? key[0].toUpperCase() + key.slice(1)));
  return argument.split(/\s+/).map(nameOf);
}

/** One release of a small game. `more` is more source, and `keys` go in its `story` form. */
export function gardenSource({ title = "The Garden", keys = "", prose = "Roses nod.", more = "" } = {}) {
  return `(use adventure)
(story "${title}" :start lawn :author "A Gardener" ${keys})
(room lawn "Lawn" "${prose}" :north shed)
(room shed "Shed" "It is dim." :south lawn)
(thing rake "rake" :in lawn)
${more}`;
}

export const IFID = ':ifid "5C1E0B6A-93D7-4A52-8F0C-7E41B2D9A368"';
export const GNOME = '(thing gnome "gnome" :in lawn)';

/** Publishes over whatever was last published in that folder, and gives the page. */
export function publishAs(name, source, ...flags) {
  const folder = path.join(scratch, name);
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, "game.zl"), source);
  zlisp("publish", path.join(folder, "game.zl"), "-o", folder, ...flags);
  return path.join(folder, "game.html");
}

/** The tables of the page's own words, by language. */
export function wordingTables() {
  const folder = path.join(root, "tools/src/publish/page/wording");
  const read = (name) => [path.basename(name, ".json"), JSON.parse(fs.readFileSync(path.join(folder, name), "utf8"))];
  return Object.fromEntries(fs.readdirSync(folder).map(read));
}

/** Leaves no room in storage. */
export function fillStorage(page) {
  return page.evaluate(() => {
    for (let size = 1 << 22, count = 0; size > 0; count++) {
      try {
        localStorage.setItem(`filler ${count}`, "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
}
