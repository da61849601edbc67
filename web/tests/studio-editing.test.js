// The editor, and the game that follows it.

import assert from "node:assert/strict";
import fs from "node:fs";

import { GARDEN, eventually, onBoth, withProgram } from "./studio-cases.js";
import { example } from "./studio.js";

const GAME = { "game.zl": GARDEN };
const IN_PARTS = {
  "game.zl": `${GARDEN}(include "parts/más.zl")\n`,
  "parts/más.zl": '(thing gnome "gnome" "He leans on the {rake}." :in shed)\n',
};

withProgram(
  "brackets close themselves, lines are indented as the formatter would, and names are offered",
  GAME,
  async (author) => {
    const { keyboard } = author.page;
    await author.select();
    await keyboard.type(
      '(thing hoe "hoe" :in lawn \n(after :take \n(when (and (carried? rake) \n(carried? hoe)) \n(println "Both \nat last.")',
    );
    assert.equal(
      (await author.source()).slice(GARDEN.length).replace(/ +\n/g, "\n"),
      `(thing hoe "hoe" :in lawn
  (after :take
    (when (and (carried? rake)
               (carried? hoe))
      (println "Both
                at last."))))`,
    );
    await author.page.locator(".cm-matchingBracket").first().waitFor();
    await author.sees(".as-text", "at last.");
    const typed = await author.source();
    await author.choose("Tidy");
    await eventually(async () => assert.equal(await author.source(), `${typed.replace(/ +\n/g, "\n")}\n`));

    await author.select();
    await keyboard.insertText("\n".repeat(60));
    await keyboard.type("(supporte");
    // The list of mistakes has come up just below, and must hide nothing.
    await author.sees("#problems", "supporte");
    await author.page
      .getByRole("option", { name: /^supporter/ })
      .first()
      .click();
    assert.match(await author.source(), /\n\(supporter\)$/);
  },
);

withProgram(
  "a game that is typed out in full, closing brackets and all, comes out as it was typed",
  GAME,
  async (author) => {
    const { page } = author;
    await author.select();
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.press("Delete");
    const game = `(use adventure)

(story "Ferry"
  :start quay)

(room quay "Quay" "Gulls (dozens) wheel over the {bell}."
  :north car
  :scenery ["gulls" "Loud."])

(room car "Car" "It's damp.")

(thing bell "bell" :in quay
  (instead :push
    (println "Clang.")))`;
    for (const [index, line] of game.split("\n").entries()) {
      if (index > 0) await page.keyboard.press("Enter");
      await page.keyboard.type(line.trim());
      // There is no such room yet, but other names are offered for it.
      if (line.endsWith(":north car")) await page.locator(".cm-tooltip-autocomplete").waitFor();
    }
    assert.equal(await author.source(), game);
    await author.reads("Gulls (dozens) wheel over the bell.");

    await page.keyboard.type("\n(supporte");
    await page
      .getByRole("option", { name: /^supporter/ })
      .first()
      .waitFor();
    // A list that has only just opened ignores keys.
    await page.waitForTimeout(200);
    await page.keyboard.press("Tab");
    assert.equal(await author.source(), `${game}\n(supporter)`);
  },
);

onBoth("mistakes, hover, definitions and renaming, across files", IN_PARTS, async (author, { kept }) => {
  const { page } = author;
  await author.replace(":north shed", ":north shde");
  await author.sees("#problems", "did you mean `shed`");
  await author.sees(".cm-lintRange-error", "shde");
  await author.sees("#game-headline", "the last version that worked");
  await author.play("north");
  await author.reads("It is dim.");
  await author.replace("shde", "shed");
  await author.sees("#problem-count", "No mistakes");

  await page.locator(".cm-content .as-form", { hasText: "thing" }).hover();
  await author.sees(".cm-tooltip .hover", "(thing");
  await page.locator("#file-list").selectOption("parts/más.zl");
  await author.select("shed");
  await page.keyboard.press("F12");
  await author.sees('#file-tabs [aria-current="true"]', "game.zl");
  await page.keyboard.press("F2");
  await author.answer("lawn");
  await author.sees("dialog [role=alert]", "lawn");
  await author.answer("hut");
  await page.locator("dialog").waitFor({ state: "detached" });
  assert.match(await kept("parts/más.zl"), /:in hut/);
  assert.match(await kept("game.zl"), /The shed is north."\n {2}:north hut\)\n\n\(room hut "Shed"/);

  await author.select("room");
  await page.keyboard.press("F12");
  await author.sees("#library-note", "cannot be changed");
  assert.equal(await author.selection(), "room");
});

withProgram("files are made, renamed and deleted", GAME, async (author, { folder }) => {
  await author.choose("New file");
  await author.answer("../game");
  await author.sees("dialog [role=alert]", "cannot begin with a full stop");
  await author.answer("Game");
  await author.sees("dialog [role=alert]", "already a file called game.zl");
  await author.answer("people");
  await author.sees('#file-tabs [aria-current="true"]', "people.zl");
  await author.choose("Delete this file");
  await author.click("Delete");
  await author.sees('#file-tabs [aria-current="true"]', "game.zl");
  await author.choose("Rename this file");
  await author.answer("garden.zl");
  await eventually(() => assert.deepEqual(fs.readdirSync(folder), ["garden.zl"]));
  await author.page.locator("dialog").waitFor({ state: "detached" });
  await author.replace("Roses", "Lilies");
  await author.reads("Lilies nod.");
});

withProgram("an edit is replayed and marked, or else play is carried across it", GAME, async (author) => {
  const { page, game } = author;
  await author.play("x rake", "take rake", "north");
  await author.replace("tooth", "tine");
  await author.reads("It has lost a tine.", ".new");
  assert.deepEqual(await game.locator("[data-changed]").allTextContents(), ["> x rake", "It has lost a tine."]);
  assert.ok(await page.locator(".cm-focused").isVisible());
  await author.click("Show next");
  await author.sees("#why del", "tooth");
  await author.click("Clear marks");
  assert.equal(await game.locator("[data-changed], .new").count(), 0);

  // A replay could no longer take the rake.
  await page.getByLabel("After an edit").selectOption("carry");
  await author.replace('tine." :in lawn', 'prong." :in lawn :fixed? true');
  await author.play("inventory", "x rake");
  assert.match(await author.log(), /lost a tine[^]*carrying[^]*rake[^]*lost a prong/);
  await game.getByText("x rake").first().click();
  await author.sees("#why-body", "It has lost a tine.");
  for (let turn = 0; turn < 3; turn++) await author.click("Undo");
  await author.sees("#why-title", "take rake");
  await author.play("x rake");
  assert.match(await author.log(), /Taken\.\s+> x rake\nIt has lost a prong/);

  await page.getByLabel("After an edit").selectOption("replay");
  await eventually(async () => assert.doesNotMatch(await author.log(), /Taken|tine/));
  await author.click("Restart");
  await eventually(async () => assert.doesNotMatch(await author.log(), /x rake/));
  await author.click("Earlier play");
  await author.reads("take rake");
});

withProgram("a sentence leads to its text, and a command to its account", IN_PARTS, async (author) => {
  const leadsTo = async (sentence, file, text = sentence) => {
    await author.game.getByText(sentence, { exact: true }).last().click();
    await eventually(async () => assert.equal(await author.selection(), text));
    await author.sees('#file-tabs [aria-current="true"]', file);
  };
  await author.play("take rake", "north", "x gnome");
  await leadsTo("Roses nod.", "game.zl");
  await leadsTo("Shed", "game.zl");
  await leadsTo("The Garden", "game.zl");
  await leadsTo("He leans on the rake.", "más.zl", "He leans on the {rake}.");
  await leadsTo("Taken.", ".zl");
  await author.sees("#library-note", "(defmessage :taken");

  // The game is now that of an earlier source, whose lines have moved.
  await author.page.locator("#file-list").selectOption("game.zl");
  await author.replace("(use adventure)", "(use adventure)\n\n(oops\n");
  await author.sees("#game-headline", "the last version that worked");
  await leadsTo("It is dim.", "game.zl");
  await author.game.getByText("take rake").click();
  await author.sees("#why-body", "(parent rake) changes from lawn to yourself");
});

withProgram(
  "a speech leads to its words, and not to the reply that quotes them",
  {
    "game.zl": `(use stage)
(story "Talk" :start yard :player ann)
(person ann "Ann" :playable? true)
(room yard "Yard" "Bare.")
(scenery bell "bell" :in yard (on :use (say ann "Nobody here. How odd.")))`,
  },
  async (author) => {
    await author.game.locator("#command").press("u");
    await author.game.locator("#upper [data-key]", { hasText: "bell" }).click();
    await author.game.getByText("Nobody here.").click();
    await eventually(async () => assert.equal(await author.selection(), "Nobody here. How odd."));
  },
);

withProgram("a game of choices", example("number-please"), async (author) => {
  await author.game.locator("[data-option]").first().click();
  await author.reads("1", ".typed");
  await author.game
    .locator("[data-option] .traceable")
    .last()
    .click({ modifiers: ["Alt"] });
  await eventually(async () => assert.match(await author.selection(), /\w/));
  assert.equal(await author.game.locator(".typed.traceable").count(), 1);
});

const CLOCK = `(use stage)
(story "Ticks" :start yard :player ann)
(person ann "Ann" :playable? true)
(room yard "Yard" "Bare.")
(scenery bell "bell" :in yard (on :use (wait 5) (println "Dong.")))
`;

withProgram("a game with keys and a clock", { "game.zl": CLOCK }, async (author, { kept }) => {
  await author.sees("#game-headline", "clock runs only while");
  await author.game.locator("#command").focus();
  await author.page.keyboard.press("u");
  await author.game.locator("#upper [data-key]", { hasText: "bell" }).click();
  await author.reads("Dong.");
  await author.replace("Dong.", "Ding.");
  await author.reads("Ding.", ".new");
  await author.tab("Tests");
  await author.click("Keep this play as a test…");
  await author.answer("chime");
  await author.sees("#test-summary", "1 test passes");
  assert.match(await kept("game.chime.transcript"), /@key u\n[^]*@key \w\n[^@]*@wait [\d.]+s\n[^@]*Ding\.\n$/);
});
