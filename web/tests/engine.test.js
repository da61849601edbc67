// Builds, tests and maps the examples inside the hosted studio's module, in the folder that STUDIO_FOLDER names.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { buildSync } from "esbuild";
import MarkdownIt from "markdown-it";

import { example, hostedFolder, newFolder } from "./studio.js";
import { root, zlisp } from "./support.js";

const skip = !hostedFolder && "STUDIO_FOLDER is not set";
const module = hostedFolder && (await WebAssembly.compile(fs.readFileSync(path.join(hostedFolder, "engine.wasm"))));
const read = (...name) => fs.readFileSync(path.resolve(root, ...name));

/** A new instance of the module. */
class Engine {
  constructor() {
    const report = (address, length) =>
      (this.reply = JSON.parse(Buffer.from(this.exports.memory.buffer, address, length)));
    const worker = { now: () => performance.now(), should_stop: () => false, report };
    this.exports = new WebAssembly.Instance(module, { worker }).exports;
  }

  /** Gives the answer, or throws the error. */
  ask(request) {
    const bytes = Buffer.from(JSON.stringify(request));
    // This may grow the memory, so it comes first.
    const address = this.exports.buffer(bytes.length);
    new Uint8Array(this.exports.memory.buffer, address).set(bytes);
    this.exports.answer();
    if (this.reply.error) throw new Error(this.reply.error);
    return this.reply.answer;
  }

  build(entry, files) {
    return this.ask({ do: "build", entry, files, settings: "", steps: [], carry: false });
  }
}

/** The Blorb holds the story, and the page holds all else that the build knows. */
function publishesAsTheProgramDoes(name, files) {
  const release = new Engine().ask({ do: "publish", entry: `${name}.zl`, files, ifid: "", attachments: {} });
  const folder = newFolder(files);
  zlisp("publish", path.join(folder, `${name}.zl`));
  assert.ok(Buffer.from(release.blorb, "base64").equals(read(folder, `${name}.zblorb`)));
  assert.ok(Buffer.from(release.page, "base64").equals(read(folder, `${name}.html`)));
}

test("the module imports only what the worker gives", { skip }, () => {
  const names = WebAssembly.Module.imports(module).map((it) => `${it.module} ${it.name}`);
  assert.deepEqual(names.sort(), ["worker now", "worker report", "worker should_stop"]);
});

for (const file of fs.readdirSync(path.join(root, "examples")).filter((it) => it.endsWith(".zl"))) {
  const name = path.basename(file, ".zl");
  test(`${file} builds to the same bytes as in the native program`, { skip }, () =>
    publishesAsTheProgramDoes(name, example(name)),
  );
}

test("a source with a mistake gives its error", { skip }, () => {
  assert.throws(
    () => new Engine().build("slip.zl", { "slip.zl": "(defn main []\n  (prnit 1))" }),
    /slip\.zl:2:4[^]*did you mean `print`/,
  );
});

test("a source cannot name a file outside its folder", { skip }, () => {
  for (const name of ["../other.zl", "/other.zl"]) {
    assert.throws(
      () => new Engine().build("game.zl", { "game.zl": `(include "${name}")`, "other.zl": "" }),
      /nothing outside the game's folder/,
    );
  }
});

// The engine's stack cannot grow, so the compiler must give up before it is full.
for (const [name, error] of Object.entries({
  "errors/kinds/endless-combinations": /too many combinations of kinds/,
  "errors/macros/endless-expansion": /nested too deeply|does not seem to end/,
  "errors/macros/endless-recursion": /recursion does not seem to end/,
  "errors/macros/nested-too-deeply": /nested too deeply/,
})) {
  test(`${name} gives its error, and leaves the module working`, { skip }, () => {
    const engine = new Engine();
    assert.throws(() => engine.build("deep.zl", { "deep.zl": String(read(`tests/${name}.zl`)) }), error);
    assert.equal(engine.build("forest.zl", example("forest")).turns[0].fault, null);
  });
}

test("a macro's long lists take no stack", { skip }, () => {
  publishesAsTheProgramDoes("lists", { "lists.zl": String(read("tests/language/macros/long-lists.zl")) });
});

// The first has a RegTest file. The second has steps in Lisp, for which the REPL's engine adds code to the running story.
for (const name of ["adventure", "as-addressed"]) {
  test(`the tests of ${name} pass`, { skip }, () => {
    const { transcripts, others, coverage } = new Engine().ask({
      do: "test",
      entry: `${name}.zl`,
      files: example(name),
    });
    assert.equal(transcripts.length, 3);
    for (const { problem, turns } of transcripts) {
      assert.equal(problem, null);
      assert.deepEqual(
        turns.map((turn) => turn.actual),
        turns.map((turn) => turn.expected),
      );
    }
    assert.deepEqual(
      others.filter((it) => it.failure),
      [],
    );
    assert.equal(
      others.some((it) => it.name.includes(".regtest")),
      name === "adventure",
    );
    assert.match(coverage, /^[1-9]\d*%/);
  });
}

test("a wrong transcript fails, and shows the difference", { skip }, () => {
  const files = example("adventure");
  files["adventure.transcript"] = files["adventure.transcript"].replace("Taken.", "Stolen.");
  const [{ turns }] = new Engine().ask({ do: "test", entry: "adventure.zl", files }).transcripts;
  assert.match(
    turns
      .filter((turn) => turn.actual !== turn.expected)
      .map((turn) => turn.expected + turn.actual)
      .join(),
    /Stolen[^]*Taken/,
  );
});

test("the map is the native program's", { skip }, () => {
  const [engine, folder] = [new Engine(), newFolder(example("adventure"))];
  engine.build("adventure.zl", example("adventure"));
  zlisp("map", path.join(folder, "adventure.zl"));
  const { svg } = engine.ask({ do: "map" });
  assert.match(svg, /^<svg [^]*class="room/);
  assert.equal(svg, String(read(folder, "adventure.svg")));
});

test("every example that the manual offers to open can be played", { skip }, async () => {
  const entryPoints = [path.join(root, "web/studio/src/panels/examples.ts")];
  const [script] = buildSync({ entryPoints, bundle: true, format: "esm", write: false }).outputFiles;
  const { examplesOf } = await import(`data:text/javascript,${encodeURIComponent(script.text)}`);
  const [engine, failures] = [new Engine(), []];
  let count = 0;
  for (const [page, text] of engine.ask({ do: "manual" })) {
    const fences = new MarkdownIt().parse(text, {}).filter((token) => token.type === "fence");
    const examples = examplesOf(
      fences.map(({ info, content }) => ({ mark: info, text: content })),
      "example.zl",
    );
    for (const [index, { files, entry, steps }] of [...examples.entries()].filter(([, example]) => example)) {
      count++;
      try {
        engine.ask({ do: "build", entry, files: Object.fromEntries(files), settings: "", steps, carry: false });
      } catch (error) {
        failures.push(`${page}:${fences[index].map[0] + 1}: ${error.message}`);
      }
    }
  }
  assert.deepEqual(failures, []);
  assert.ok(count > 100);
});
