// Running zlisp, and reading the examples' transcripts.

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "zlisp-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true }));

export function zlisp(...args) {
  execFileSync(process.env.ZLISP ?? path.join(root, "target/debug/zlisp"), args, { cwd: root, stdio: "pipe" });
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
