// Times the studio, from a keystroke to the replayed game, for docs/performance.md:
// ZLISP=target/release/zlisp STUDIO_FOLDER=target/studio node web/tests/measure-studio.js [EXAMPLE…]

import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";

import { strToU8, zipSync } from "fflate";

import { Author, example, hostedFolder, launch, newFolder, startHost, startProgram } from "./studio.js";

const EDITS = 21;
const browser = await launch();

/** Each edit adds a letter to the title. The clock stops once the frame that shows it has been painted. */
async function time(author) {
  const { page } = author;
  await author.tab("Tests");
  await author.sees("#test-summary", "pass");
  await author.playToEndOfFirstTest();
  await author.tab("Start here");
  const commands = await author.game.locator("#log .typed.traceable").count();
  const title = /\(story "([^"]+)"/.exec(await author.source());
  await author.withView(
    (view, anchor) => (view.dispatch({ selection: { anchor } }), view.focus()),
    title.index + title[0].length - 1,
  );
  const times = [];
  for (let edit = 1; edit <= EDITS; edit++) {
    await page.waitForTimeout(1500);
    await page.evaluate(
      (wanted) => {
        const inside = document.getElementById("game-frame").contentWindow;
        const { prototype } = inside.Frame;
        const show = prototype.show;
        window.timed = new Promise((resolve) => {
          let start;
          addEventListener("keydown", (event) => (start = event.timeStamp), { once: true, capture: true });
          prototype.show = function (update) {
            show.call(this, update);
            if (!update.edited.some((turn) => JSON.stringify(update.scene.turns[turn]).includes(wanted))) return;
            prototype.show = show;
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
          };
        });
      },
      title[1] + "x".repeat(edit),
    );
    await page.keyboard.press("x");
    times.push(await page.evaluate(() => window.timed));
  }
  times.sort((a, b) => a - b);
  return `${commands} commands: median ${times[EDITS >> 1].toFixed(0)} ms, from ${times[0].toFixed(0)} to ${times.at(-1).toFixed(0)}`;
}

async function measure(label, server, prepare) {
  const context = await browser.newContext({ viewport: { width: 1400, height: 860 } });
  const author = await new Author(await context.newPage()).visit(server.address);
  await prepare?.(author);
  console.log(`${label}, ${await time(author)}`);
  await context.close();
  await server.stop();
}

for (const name of process.argv.length > 2 ? process.argv.slice(2) : ["as-addressed", "the-other-end"]) {
  const files = example(name);
  await measure(`${name} with the program`, await startProgram(newFolder(files), `${name}.zl`));
  const zip = zipSync(Object.fromEntries(Object.entries(files).map(([file, text]) => [file, strToU8(text)])));
  await measure(`${name} in the browser alone`, await startHost(), (author) => author.bringIn(`${name}.zip`, zip));
}
await browser.close();

let [whole, compressed] = [0, 0];
for (const name of fs.readdirSync(hostedFolder)) {
  const bytes = fs.readFileSync(path.join(hostedFolder, name));
  whole += bytes.length;
  compressed += gzipSync(bytes).length;
}
console.log(`the hosted folder: ${whole} bytes, or ${compressed} with gzip`);
