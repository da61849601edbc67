// Makes the studio's page from web/studio/src. The result is committed, so that the program builds without Node.js.
// With --check it changes nothing, and fails if the committed files are out of date.

import fs from "node:fs";
import path from "node:path";

import { build } from "esbuild";

const SOURCE = "web/studio/src";
const OUT = "src/studio/page";
const read = (file) => fs.readFileSync(file, "utf8");

const { outputFiles, metafile } = await build({
  entryPoints: [
    ["studio", "main.ts"],
    ["studio", "styles/studio.css"],
    ["game", "game/frame.ts"],
    ["game", "styles/game.css"],
    ["worker", "engine/worker.ts"],
    ["offline", "offline.ts"],
  ].map(([out, file]) => ({ out, in: `${SOURCE}/${file}` })),
  outdir: OUT,
  bundle: true,
  minify: true,
  target: "es2023",
  banner: { js: `// Made from ${SOURCE} by \`npm run bundle\`. licences.txt has the terms of the packages in it.` },
  metafile: true,
  write: false,
});

/** The published page's own markup, in English, without its header and dialogs. */
function gameFrame() {
  const [, game] = /<main id="game">(.*)<\/main>/s.exec(read("tools/src/publish/page/page.html"));
  const { words } = JSON.parse(read("tools/src/publish/page/wording/en.json"));
  const markup = game
    .replace(/ *\{\{cover\}\}\n/, "")
    .replaceAll("{{controls}}", "en")
    .replace(/\{\{say (\w+)\}\}/g, (_, key) => words[key]);
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'self'; base-uri 'none'">
<title>The game</title>
<link rel="stylesheet" href="game.css">
<script src="game.js" defer></script>
<body data-wants="nothing">
<div id="game">${markup}</div>
</html>
`;
}

function licences() {
  const folders = Object.keys(metafile.inputs).flatMap(
    (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
  );
  const terms = [...new Set(folders)].sort().map((folder) => {
    const file = fs
      .readdirSync(folder)
      .sort()
      .find((name) => /^licen[cs]e/i.test(name));
    return `${folder.replace(/^.*node_modules\//, "")}\n\n${read(path.join(folder, file)).trim()}\n`;
  });
  return [`zlisp\n\n${read("LICENSE")}`, ...terms].join(`\n${"-".repeat(80)}\n\n`);
}

const files = new Map(outputFiles.map((file) => [path.basename(file.path), file.text]));
files
  .set("index.html", read(`${SOURCE}/index.html`))
  .set("game.html", gameFrame())
  .set("licences.txt", licences());
for (const [name, text] of files) {
  const file = path.join(OUT, name);
  if (fs.existsSync(file) && read(file) === text) continue;
  if (process.argv.includes("--check")) throw new Error(`${file} is out of date; run \`npm run bundle\``);
  fs.writeFileSync(file, text);
}
