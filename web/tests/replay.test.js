// Replays the examples' transcripts on the committed module, and on the one that REBUILT_MODULE names.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { ENTER, KEY_CODES, Machine } from "../../tools/src/publish/page/machine.js";
import { keysOf, readTranscript, root, scratch, squeeze, zlisp } from "./support.js";

const modules = { committed: path.join(root, "tools/src/publish/page/vm.wasm"), rebuilt: process.env.REBUILT_MODULE };
const transcripts = fs.readdirSync(path.join(root, "examples")).filter((name) => name.endsWith(".transcript"));

for (const [copy, file] of Object.entries(modules)) {
  test(`the ${copy} module`, { skip: !file && "REBUILT_MODULE is not set" }, async (group) => {
    const bytes = fs.readFileSync(file);
    const module = await WebAssembly.compile(bytes);
    assert.deepEqual(WebAssembly.Module.imports(module), []);
    const paths = bytes.toString("latin1").match(/[\w./-]+\.rs\b/g);
    assert.deepEqual(paths.filter((it) => /\/(home|root|Users|registry|tmp)\//.test(it) || it.includes(root)), []);
    assert.ok(transcripts.length > 0);
    for (const name of transcripts) {
      const { settings, steps } = readTranscript(`examples/${name}`);
      const skip = steps.some((step) => ["eval", "seed"].includes(step.name)) && "only zlisp test has its steps";
      await group.test(name, { skip }, () => replay(module, build(name, settings.target), settings, steps));
    }
  });
}

function build(transcript, target) {
  const [game] = transcript.split(".");
  const story = path.join(scratch, `${game}.${target}`);
  if (!fs.existsSync(story)) zlisp("build", `examples/${game}.zl`, "--target", target, "-o", story);
  return fs.readFileSync(story);
}

function replay(module, story, { seed, columns, timers }, steps) {
  const settings = { seed: +seed, columns: +columns, rows: 255, timers: timers === "on" };
  const machine = new Machine(new WebAssembly.Instance(module), story, settings);
  const files = new Map();
  let [stop, printed, slot, idle] = [null, "", "", 0];

  const settle = () => {
    for (let runs = 0; runs < 1000; runs++) {
      const result = machine.run(1_000_000);
      stop = result.stop;
      for (const item of result.output) printed += item.kind === "text" ? item.text : "";
      if (stop.kind === "save") {
        files.set(stop.name || slot, machine.fileToSave());
        machine.finishSave(true);
      } else if (stop.kind === "restore") {
        machine.finishRestore(files.get(stop.name || slot) ?? null);
      } else if (stop.kind !== "busy") {
        return assert.notEqual(stop.kind, "fault", stop.message);
      }
    }
    assert.fail("the story never asks for input");
  };
  const press = (key) => {
    const code = KEY_CODES.get(key) ?? key.codePointAt(0);
    if (stop.kind === "line") machine.finishLine(stop.preloaded, code);
    else machine.pressKey(code);
    idle = 0;
    settle();
  };
  const perform = {
    start: settle,
    line(text) {
      if (stop.kind === "key") return (text ? [...text] : ["Enter"]).forEach((key) => stop.kind === "key" && press(key));
      machine.finishLine(stop.preloaded + text, ENTER);
      idle = 0;
      settle();
    },
    key: (names) => keysOf(names).forEach(press),
    wait(seconds) {
      idle += Math.round(1000 * parseFloat(seconds));
      while (stop.timeout && idle >= stop.timeout) {
        idle -= stop.timeout;
        machine.timeOut();
        settle();
      }
    },
    screen: () => machine.screen().forEach((row) => (printed += `| ${row.map((run) => run.text).join("")}\n`)),
    slot: (name) => (slot = name),
  };

  for (const { name, argument, text } of steps) {
    printed = "";
    perform[name](argument);
    const body = stop.kind === "line" ? printed.replace(/(^|\n) *> *$/, "") : printed;
    assert.equal(squeeze(body), squeeze(text), `after ${name} ${argument}`);
  }
}
