// The world, the map, the tests, exploring and the manual; and the window for all who use it.

import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";

import { GARDEN, eventually, onBoth, withProgram } from "./studio-cases.js";
import { example } from "./studio.js";
import { zlisp } from "./support.js";

const OPENING =
  "The Garden\nBy A Gardener\nRelease 1, made with zlisp\n\nLawn\nRoses nod. The shed is north.\n\nYou can see a rake here.\n";
const TESTED = {
  "game.zl": `${GARDEN}(thing gnome "gnome" :in shed\n  (instead :take\n    (println "He bites.")))\n(deftest the-rake-is-out (assert (in? rake lawn)))\n`,
  "game.transcript": `${OPENING}\n# Look first.\n> x rake\nIt has lost a tooth.\n\n> north\nShed\nIt is dim.\n\nYou can see a gnome here.\n`,
  "game.rake.transcript": `${OPENING}\n> x rake\nIt has lost a tooth.\n\n> take rake\nTaken.\n`.replaceAll(
    "\n",
    "\r\n",
  ),
};

async function enter(author, lisp, answer) {
  await author.page.locator("#repl-line").fill(lisp);
  await author.page.keyboard.press("Enter");
  await author.sees("#repl-log > :last-child", answer);
}

withProgram(
  "the world, its scripts, the Lisp line and the map",
  { "game.zl": `${GARDEN}(defscript drip [] (wait 9))\n` },
  async (author) => {
    await author.tab("World");
    await author.page.getByRole("treeitem", { name: /^rake/ }).click();
    await author.sees("#object", /:in\s*lawn/);
    await author.play("take rake");
    await author.sees("#object", /:in\s*yourself/);
    await enter(author, "(children player)", "(rake)");
    await enter(author, "(move! rake shed) (start! drip)", "move!");
    await author.sees("#object", /:in\s*shed/);
    await author.sees("#scripts", "drip");
    await enter(author, ",when (parent rake)", /turn 1, > take rake: lawn → yourself[^]*yourself → shed/);
    await enter(author, "(chlidren player)", "did you mean `children`");
    await enter(author, ",quit", "this line takes Lisp");

    // What the Lisp did is replayed with the commands.
    await author.play("north");
    await author.replace("It is dim.", "It is dark.");
    await author.reads(/It is dark\.\s*You can see a rake/);
    await author.tab("Map");
    await author.sees("#map .here", "Shed");
    await author.play("south");
    await author.sees("#map .here", "Lawn");
  },
);

withProgram(
  "tests are a tree, in which one reply can be blessed and any turn branched from",
  TESTED,
  async (author, { folder, kept }) => {
    const { page } = author;
    await author.tab("Tests");
    await author.sees("#test-summary", "3 tests pass");
    assert.equal(await page.getByRole("treeitem", { name: "passes: > x rake", exact: true }).count(), 1);
    await page.getByLabel("Shade untested source").check();
    await eventually(async () =>
      assert.deepEqual(await page.locator(".unreached").allTextContents(), [
        "  (instead :take",
        '    (println "He bites.")))',
      ]),
    );

    await author.replace("tooth", "tine");
    await author.replace("It is dim.", "It is dark.");
    await eventually(async () =>
      assert.equal(await page.getByRole("treeitem", { name: /^differs: > (x rake|north)$/ }).count(), 2),
    );
    await author.click("Next difference");
    await author.sees("#test-turn ins", "tine");
    await author.click("Bless this reply");
    await author.sees("#test-summary", "1 of 3 tests fails");
    for (const name of ["game.transcript", "game.rake.transcript"])
      assert.equal(await kept(name), TESTED[name].replace("tooth", "tine"));

    await author.click("Next difference");
    await author.click("Play from here");
    await author.reads("It is dark.");
    await author.play("take gnome");
    await author.sees("#test-tree", "in no test yet");
    await author.click("Keep this play as a test…");
    await author.answer("rake");
    await author.sees("dialog [role=alert]", "already a file");
    await author.answer("gnome");
    await page.locator(".unreached").first().waitFor({ state: "detached" });
    await author.click("Bless all");
    await author.sees("#test-summary", "4 tests pass");
    await author.sees("#saved", "Saved");
    zlisp("test", folder);
  },
);

const TRAP = `${GARDEN}(each-turn (when (in? rake shed) (finish! "Tidy" :won true)))
(after :drop :when (in? player lawn) (remove! rake) (println "The grass swallows it."))`;

onBoth("a finding replays with a click", { "game.zl": TRAP }, async (author) => {
  await author.tab("Explore");
  await author.click("Explore");
  await author.sees("#explore-summary", /1 win, .*1 dead end/);
  await author.page.getByRole("button", { name: /^Replay the dead end/ }).click();
  await author.reads("The grass swallows it.");
});

onBoth(
  "a long search shows its progress, lets play go on, and stops with what it has",
  example("as-addressed"),
  async (author) => {
    await author.tab("Explore");
    await author.page.getByLabel("for up to").selectOption("an hour");
    await author.click("Explore");
    await author.sees("#explore-phase", "it has a win");
    await author.play("inventory");
    await author.click("Stop");
    await author.sees("#explore-summary", "1 win");
    await author.page.getByRole("button", { name: /^Replay the win/ }).click();
    await author.reads("***");
  },
);

onBoth(
  "the manual is searched, and its examples open in the editor",
  { "game.zl": GARDEN },
  async (author, { kept }) => {
    const { page } = author;
    await author.tab("Manual");
    await page.getByRole("link", { name: "Cookbook" }).click();
    await author.sees("#manual h1", "Cookbook");
    await page.getByLabel("Search the manual").fill("ropes");
    await page.locator(".found button").first().click();
    await page.getByRole("button", { name: "Open in the editor" }).first().click();
    await author.reads("tie", ".typed");
    assert.match(await author.source(), /\(use ropes\)/);
    await page.getByLabel("The game to play").selectOption("game.zl");
    await author.reads("Roses nod.");
    assert.equal(await kept("game.zl"), GARDEN);
  },
);

const MARKUP = "<img src=x onerror=alert(1)></script><b id=planted>";
const MARKED_UP = {
  "game.zl": `(use adventure)
(story "${MARKUP}" :start lawn)
(room lawn "${MARKUP}" "${MARKUP}")
(defn shout "${MARKUP} [link](javascript:alert(1)) ![picture](http://localhost/x.png)" [] (finish! "${MARKUP}" :won true))
(thing rake "rake" :in lawn (after :take (shout)))`,
  "game.transcript": `${MARKUP}\n> ${MARKUP}\n`,
};

withProgram("an author's text stays text", MARKED_UP, async (author) => {
  const { page } = author;
  const isText = async (where) => {
    await author.sees(where, MARKUP);
    for (const side of [page, author.game])
      assert.equal(await side.locator("#planted, img[src], a[href^=javascript]").count(), 0);
  };
  await author.reads(MARKUP);
  for (const [tab, where] of [
    ["Why", "#why-body"],
    ["World", "#objects"],
    ["Map", "#map .room"],
    ["Tests", "#test-tree"],
  ]) {
    await author.tab(tab);
    await isText(where);
  }
  await author.tab("Explore");
  await author.click("Explore");
  await isText("#findings");
  await author.select("shout");
  await page.keyboard.press("F1");
  await isText("dialog");
});

const AXE = fs.readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

for (const colorScheme of ["light", "dark"]) {
  const check = async (author) => {
    const { page } = author;
    for (const frame of page.frames()) await frame.evaluate(AXE);
    const hasNoFaults = async () => {
      const { violations } = await page.evaluate(() => window.axe.run());
      assert.deepEqual(
        violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.target} ${node.failureSummary}`)),
        [],
      );
    };
    await author.play("x rake");
    await author.replace("tooth", "tine");
    await author.reads("tine");
    await hasNoFaults();
    for (const [tab, where, text] of [
      ["Why", "#why-body", "comes from"],
      ["World", "#object", "lawn"],
      ["Map", "#map .here", "Lawn"],
      ["Explore", "#explore", "zlisp"],
      ["Manual", "#manual-page", "Tutorial"],
      ["Tests", "#test-summary", "fail"],
    ]) {
      await author.tab(tab);
      await author.sees(where, text);
      await hasNoFaults();
    }
    await author.click("Next difference");
    await page.getByLabel("Shade untested source").check();
    await author.replace(":south lawn", ":south lwan");
    await author.sees("#problems", "lwan");
    await page.locator("#menu summary").click();
    await hasNoFaults();
    await page.locator("#manage").click();
    await hasNoFaults();
  };
  withProgram(`axe finds nothing wrong in the ${colorScheme} window`, TESTED, check, { colorScheme });
}

withProgram("the keyboard alone goes from pane to pane, and from a reply to its text", TESTED, async (author) => {
  const { page } = author;
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("F6", "F6");
  await page.keyboard.type("x rake\n");
  await author.reads("It has lost a tooth.");
  await press("F6", "ArrowRight");
  await author.sees("#why-body", "comes from game.zl:10");
  await press("Tab", "Tab", "Tab", "Tab", "Tab", "Tab", "Enter");
  await eventually(async () => assert.equal(await author.selection(), "It has lost a tooth."));
  await press("Tab");
  assert.equal(await page.locator(".cm-focused").count(), 0);
  await page.getByRole("tab", { name: "Why" }).focus();
  await press("ArrowRight");
  await author.sees("#objects", "lawn");
  await press("Tab", "Tab", "ArrowDown", "ArrowDown");
  await author.sees("#object h3", "yourself");
});
