// Builds, tests and maps the examples inside the module that TOOLS_MODULE names. tools/build.sh makes it.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { root, scratch, zlisp } from "./support.js";

const file = process.env.TOOLS_MODULE;
const skip = !file && "TOOLS_MODULE is not set";
const module = file && (await WebAssembly.compile(fs.readFileSync(file)));
const read = (name) => fs.readFileSync(path.resolve(root, name));

/** A new instance of the module, whose only files are the examples. */
class Tools {
  constructor() {
    this.exports = new WebAssembly.Instance(module).exports;
    for (const entry of fs.readdirSync(path.join(root, "examples"), { recursive: true })) {
      const name = `examples/${entry.replaceAll("\\", "/")}`;
      if (/\.(zl|transcript|regtest)$/.test(name)) this.add(name, read(name));
    }
  }

  add(name, text) {
    this.run("add_file", `${name}\n${text}`);
  }

  /** Gives the command's answer, or throws its error. */
  run(command, argument) {
    const input = Buffer.from(argument);
    this.#buffer(input.length).set(input);
    const length = this.exports[command]();
    const answer = Buffer.from(this.#buffer(Math.abs(length)));
    if (length < 0) throw new Error(answer.toString());
    return answer;
  }

  #buffer(length) {
    // This may grow the memory, so it comes first.
    const address = this.exports.buffer(length);
    return new Uint8Array(this.exports.memory.buffer, address, length);
  }
}

/** What a command of the native program writes. */
function native(command, source) {
  const output = path.join(scratch, `${command}-${path.basename(source, ".zl")}`);
  zlisp(command, source, "-o", output);
  return read(output);
}

test("the module imports nothing", { skip }, () => {
  assert.deepEqual(WebAssembly.Module.imports(module), []);
});

for (const name of fs.readdirSync(path.join(root, "examples")).filter((it) => it.endsWith(".zl"))) {
  test(`${name} builds to the same bytes as in the native program`, { skip }, () => {
    const story = new Tools().run("build", `examples/${name}`);
    assert.ok(story.equals(native("build", `examples/${name}`)));
  });
}

test("a source with a mistake gives its error", { skip }, () => {
  const tools = new Tools();
  tools.add("slip.zl", "(defn main []\n  (prnit 1))");
  assert.throws(() => tools.run("build", "slip.zl"), /slip\.zl:2:4[^]*did you mean `print`/);
});

// The engine's stack cannot grow, so the compiler must give up before it is full.
for (const [name, error] of Object.entries({
  "errors/kinds/endless-combinations": /too many combinations of kinds/,
  "errors/macros/endless-expansion": /nested too deeply|does not seem to end/,
  "errors/macros/endless-recursion": /recursion does not seem to end/,
  "errors/macros/nested-too-deeply": /nested too deeply/,
})) {
  test(`${name} gives its error, and leaves the module working`, { skip }, () => {
    const tools = new Tools();
    tools.add("deep.zl", read(`tests/${name}.zl`));
    assert.throws(() => tools.run("build", "deep.zl"), error);
    tools.run("build", "examples/forest.zl");
  });
}

test("a macro's long lists take no stack", { skip }, () => {
  const [tools, source] = [new Tools(), "tests/language/macros/long-lists.zl"];
  tools.add(source, read(source));
  assert.ok(tools.run("build", source).equals(native("build", source)));
});

// The last has steps in Lisp, for which the REPL's engine adds code to the running story.
for (const script of ["adventure.transcript", "adventure.regtest", "as-addressed.scenery.transcript"]) {
  test(`${script} plays`, { skip }, () => {
    assert.match(new Tools().run("test", `examples/${script}`).toString(), /coverage: [1-9]\d*%/);
  });
}

test("a wrong transcript fails, and shows the difference", { skip }, () => {
  const tools = new Tools();
  const script = "examples/adventure.transcript";
  tools.add(script, read(script).toString().replace("Taken.", "Stolen."));
  assert.throws(() => tools.run("test", script), /Stolen[^]*Taken/);
});

test("the map is the native program's", { skip }, () => {
  const map = new Tools().run("draw_map", "examples/adventure.zl").toString();
  assert.match(map, /^<svg [^]*class="room/);
  assert.equal(map, native("map", "examples/adventure.zl").toString());
});
