// Runs the grammar in the engine that VS Code uses.

const assert = require("node:assert");
const fs = require("node:fs");
const test = require("node:test");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

test("each token gets its scope", async () => {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => require("./syntaxes/zlisp.json"),
  });
  const grammar = await registry.loadGrammar("source.zlisp");
  const line = String.raw`(defn go [r2] (print #\" "a\n{if r2 "b" -7} c" :key)) ; note`;
  const { tokens } = grammar.tokenizeLine(line, textmate.INITIAL);
  const scopes = new Map(tokens.map((it) => [line.slice(it.startIndex, it.endIndex), it.scopes.at(-1)]));
  const expected = {
    defn: "keyword.control",
    go: "entity.name.function",
    r2: "variable.other",
    print: "support.function",
    '#\\"': "constant.character",
    "\\n": "constant.character.escape",
    if: "keyword.control",
    b: "string.quoted.double",
    "-7": "constant.numeric",
    " c": "string.quoted.double",
    ":key": "constant.other.keyword",
    "; note": "comment.line.semicolon",
  };
  for (const [text, scope] of Object.entries(expected)) {
    assert.equal(scopes.get(text), `${scope}.zlisp`, text);
  }
});
