// `zlisp studio` as a server: whom it answers, and which files it reaches.

import assert from "node:assert/strict";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import test from "node:test";

import { newFolder, startProgram } from "./studio.js";
import { gardenSource, zlisp } from "./support.js";

const SOCKET = {
  Connection: "Upgrade",
  Upgrade: "websocket",
  "Sec-WebSocket-Version": "13",
  "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
};

/** The path goes as it is written, where `fetch` would tidy it. */
function serve(name, files, body) {
  test(name, async () => {
    const folder = newFolder(files);
    const { address, stop } = await startProgram(folder);
    const { hostname, port, pathname } = new URL(address);
    const ask = (target, { method, headers, content } = {}) =>
      new Promise((resolve, reject) => {
        const request = http.request({
          hostname,
          port,
          method,
          headers,
          agent: false,
          path: target.startsWith("/") ? target : pathname + target,
        });
        request.on("upgrade", (_, socket) => resolve({ status: (socket.destroy(), 101) })).on("error", reject);
        request.on("response", async (it) =>
          resolve({ status: it.statusCode, version: it.headers.etag, text: (await it.toArray()).join("") }),
        );
        request.end(content);
      });
    await body(ask, { folder, port, address }).finally(stop);
  });
}

const GAME = { "game.zl": gardenSource() };

serve("it needs the token, its own Host and its own Origin", GAME, async (ask, { port, address, folder }) => {
  assert.match(address, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  for (const [target, headers, status] of [
    ["", {}, 200],
    ["files/game.zl", {}, 200],
    ["engine", SOCKET, 101],
  ]) {
    const statusWith = async (more, start = "") =>
      (await ask(start + target, { headers: { ...headers, ...more } })).status;
    assert.equal(await statusWith({}), status);
    assert.equal(await statusWith({ Host: `localhost:${port}`, Origin: `http://localhost:${port}` }), status);
    for (const start of ["/", `/${"0".repeat(32)}/`, `${new URL(address).pathname.slice(0, -2)}/`])
      assert.equal(await statusWith({}, start), 403);
    for (const Host of [`example.test:${port}`, `127.0.0.1.example.test:${port}`, "127.0.0.1"])
      assert.equal(await statusWith({ Host }), 403);
    for (const Origin of ["http://example.test", "null", "http://127.0.0.1:1"])
      assert.equal(await statusWith({ Origin }), 403);
  }
  assert.equal((await ask("files/new.zl", { method: "PUT", headers: { Origin: "http://example.test" } })).status, 403);
  assert.deepEqual(fs.readdirSync(folder), ["game.zl"]);

  assert.throws(() => zlisp("studio", folder, "--no-open", "--port", port), /cannot listen on port/);
  const second = await startProgram(folder);
  await second.stop();
  assert.notEqual(new URL(second.address).pathname, new URL(address).pathname);
});

serve(
  "it reaches no file outside the game's folder, nor any within it that is not the game's",
  { ...GAME, ".git/a.zl": "secret", "run.sh": "secret" },
  async (ask, { folder }) => {
    const outside = path.dirname(folder);
    fs.writeFileSync(path.join(outside, "out.zl"), "secret");
    fs.symlinkSync(path.join(outside, "out.zl"), path.join(folder, "link.zl"));
    fs.symlinkSync(path.join(outside, "new.zl"), path.join(folder, "dangling.zl"));
    fs.symlinkSync(outside, path.join(folder, "up"));
    assert.deepEqual(Object.keys(JSON.parse((await ask("files")).text)), ["game.zl"]);
    const names = [
      "../out.zl",
      "%2e%2e/out.zl",
      "..%2fout.zl",
      "..%5cout.zl",
      `${outside}/out.zl`,
      "link.zl",
      "dangling.zl",
      "up/out.zl",
      "up/new/new.zl",
      ".git/a.zl",
      "run.sh",
    ];
    for (const name of names) {
      for (const method of ["GET", "PUT", "DELETE"]) {
        const { status, text } = await ask(`files/${name}`, { method });
        assert.equal(status, 422, `${method} ${name}`);
        assert.doesNotMatch(text, /secret/);
      }
    }
    assert.deepEqual(fs.readdirSync(outside), ["out.zl", "rainy-day"]);
  },
);

serve(
  "a change must name the version that it replaces",
  { ...GAME, "mine.html": "<p>Mine" },
  async (ask, { folder }) => {
    const change = (method, name, version, content) =>
      ask(`files/${name}`, { method, content, headers: version ? { "If-Match": version } : {} });
    const { version } = await ask("files/game.zl");
    assert.equal((await change("PUT", "game.zl", null, "none")).status, 412);
    assert.equal((await change("PUT", "game.zl", version, "first")).status, 200);
    assert.equal((await change("PUT", "game.zl", version, "second")).status, 412);
    assert.equal((await change("DELETE", "game.zl", version)).status, 412);
    assert.equal(fs.readFileSync(path.join(folder, "game.zl"), "utf8"), "first");
    assert.match(
      (await change("PUT", "mine.html", (await ask("files/mine.html")).version, "new")).text,
      /not a page that zlisp made/,
    );
  },
);

serve("among other things, a first game gets a folder of its own", { "letter.txt": "" }, async (ask, { folder }) => {
  assert.deepEqual(Object.keys(JSON.parse((await ask("files")).text)), ["first-game.transcript", "first-game.zl"]);
  zlisp("test", path.join(folder, "first-game"));
});

test("it asks which of several games is meant, and refuses what is no source", () => {
  const folder = newFolder({ "a.zl": gardenSource(), "b.zl": gardenSource(), "b.z5": "" });
  assert.throws(() => zlisp("studio", folder, "--no-open"), /say which is the game, as in `zlisp studio a\.zl`/);
  assert.throws(() => zlisp("studio", path.join(folder, "b.z5"), "--no-open"), /is not a folder or a \.zl source/);
});
