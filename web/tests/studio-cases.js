// Declaring a test of the studio, for one host or for both.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import test from "node:test";

import { strToU8, unzipSync, zipSync } from "fflate";

import { Author, hostedFolder, launch, newFolder, startHost, startProgram } from "./studio.js";

let browser;
test.before(async () => (browser = await launch()));
test.after(() => browser.close());

export const GARDEN = `(use adventure)

(story "The Garden" :start lawn :author "A Gardener")

(room lawn "Lawn" "Roses nod. The shed is north."
  :north shed)

(room shed "Shed" "It is dim." :south lawn)

(thing rake "rake" "It has lost a tooth." :in lawn)
`;

export function zipOf(files) {
  return zipSync(
    Object.fromEntries(Object.entries(files).map(([name, it]) => [name, typeof it === "string" ? strToU8(it) : it])),
  );
}

/** By their names within its one folder. */
export function filesIn(zip) {
  return Object.fromEntries(
    Object.entries(unzipSync(zip)).map(([name, it]) => [name.replace(/^[^/]*\//, ""), Buffer.from(it)]),
  );
}

/** With no `files`, it is a first visit. No page may throw anything, or ask anything of another host. */
function declare(name, isHosted, files, body, options) {
  test(
    `${isHosted ? "hosted" : "program"}: ${name}`,
    { skip: isHosted && !hostedFolder && "STUDIO_FOLDER is not set" },
    async () => {
      const folder = newFolder(isHosted ? {} : (files ?? {}));
      const server = await (isHosted ? startHost() : startProgram(folder));
      const context = await browser.newContext({ viewport: { width: 1400, height: 860 }, ...options });
      context.setDefaultTimeout(Number(process.env.PATIENCE ?? 120_000));
      const problems = [];
      context.on("weberror", (problem) => problems.push(problem.error().stack));
      context.on(
        "request",
        (request) => /^(blob:|data:|file:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || problems.push(request.url()),
      );
      const newTab = async (address = server.address) => new Author(await context.newPage()).visit(address);
      try {
        const author = await newTab();
        if (isHosted && files) await author.bringIn("game.zip", zipOf(files));
        /** What is kept of a file, once all has been saved. */
        const kept = async (file) => {
          await author.sees("#saved", "Saved");
          if (!isHosted) return fs.readFileSync(path.join(folder, file), "utf8");
          await author.page.locator("#manage").click();
          const zip = await author.download(() => author.click("Download this game as a zip"));
          await author.page.keyboard.press("Escape");
          return String(filesIn(zip)[file]);
        };
        await body(author, { isHosted, folder, server, context, newTab, kept });
      } finally {
        await context.close();
        await server.stop();
        assert.deepEqual(problems, []);
      }
    },
  );
}

export const withProgram = (name, files, body, options) => declare(name, false, files, body, options);
export const hosted = (name, files, body, options) => declare(name, true, files, body, options);

export function onBoth(...details) {
  withProgram(...details);
  hosted(...details);
}

/** Tries a check until it holds. */
export async function eventually(check) {
  for (const end = Date.now() + Number(process.env.PATIENCE ?? 120_000); ;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }
}
