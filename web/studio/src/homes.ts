// The two ways in which the studio runs: with the program, on its folder; or alone, on games kept in the browser.

import { make } from "#page/dom.js";

import { inProgram, inWorker } from "./engine/channels.ts";
import { type Connect, Engine } from "./engine/client.ts";
import { type Game, Shelf } from "./files/browser.ts";
import { DiskStore } from "./files/disk.ts";
import type { Project } from "./files/project.ts";
import { type Store, isSource, stemOf } from "./files/store.ts";
import { decode, encode } from "./files/text.ts";
import { MOST_BYTES, downloadZip, entryAmong, readZip } from "./files/zip.ts";
import { button, messageOf, newId, recall, remember } from "./support.ts";
import { askFor, isConfirmed, tell } from "./window/dialogs.ts";

export interface Home {
  id: string;
  name: string;
  entry: string;
  store: Store;
  connect: Connect;
  /** Follows "Saved". */
  where: string;
  isOnDisk: boolean;
  /** A few sentences on where the work is kept. */
  explanation: string;
  downloadZip(project: Project): Promise<void>;
  /** Opens the dialog behind the game's name. */
  manage(project: Project): Promise<void>;
}

type Introduction = { id: string; folder: string; entry: string };

const IN_BROWSER =
  "Your games are kept in this browser, on this device, and are never sent anywhere. Clearing the browser's data " +
  "deletes them, and a browser may do that by itself. Download a zip now and then, to have a copy of your own.";

export async function findHome(): Promise<Home> {
  const program: Introduction | null = await (await fetch("host.json")).json();
  return program ? onDisk(program) : inBrowser();
}

function onDisk({ id, folder, entry }: Introduction): Home {
  const name = stemOf(entry);
  const explanation = `Your game is in the folder ${folder}. What you type is saved there at once, and what another editor changes appears here.`;
  return {
    id,
    name,
    entry,
    explanation,
    store: new DiskStore(id),
    connect: inProgram,
    where: "to the disk",
    isOnDisk: true,
    downloadZip: (project) => downloadZip(project, name),
    manage: (project) =>
      tell(
        name,
        make("p", {}, explanation),
        button("Download a zip of the text", () => downloadZip(project, name)),
      ),
  };
}

async function inBrowser(): Promise<Home> {
  // There is none without HTTPS, and the studio then does not work offline.
  void navigator.serviceWorker?.register("offline.js").catch(() => {});
  const shelf = await Shelf.open().catch((error) => {
    throw new Error(
      `This browser will not let the page store anything, so your work could not be kept. ${messageOf(error)}`,
    );
  });
  const games = await shelf.games();
  const game = games.find((it) => it.id === recall("game", "")) ?? games[0] ?? (await newGame(shelf, "Rainy Day"));
  remember("game", game.id);
  const download = (project: Project): Promise<void> => downloadZip(project, stemOf(game.entry.replace(/.*\//, "")));
  return {
    ...game,
    explanation: IN_BROWSER,
    store: shelf.storeOf(game),
    connect: inWorker,
    where: "in this browser",
    isOnDisk: false,
    downloadZip: download,
    manage: (project) => showShelf(shelf, game, project, () => download(project)),
  };
}

async function newGame(shelf: Shelf, title: string): Promise<Game> {
  const name =
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, "") || "game";
  const engine = new Engine(inWorker, 60);
  const files = await engine.ask("starter", { name, ifid: newId() }).finally(() => engine.end(""));
  return shelf.add(title, `${name}.zl`, new Map(Object.entries(files).map(([file, text]) => [file, encode(text)])));
}

async function showShelf(shelf: Shelf, present: Game, project: Project, download: () => Promise<void>): Promise<void> {
  void navigator.storage?.persist();
  const problem = make("p", { role: "alert", className: "bad" });
  const orComplain = (work: Promise<unknown>): unknown =>
    work.catch((error) => (problem.textContent = messageOf(error)));
  const open = async ({ id }: Game): Promise<void> => {
    await project.sync();
    remember("game", id);
    location.reload();
  };
  const rowFor = (game: Game): HTMLElement => {
    const row = make("li", {}, make("span", {}, game.name));
    const remove = async (): Promise<void> => {
      if (
        !(await isConfirmed(
          `Delete ${game.name}?`,
          "Unless you have downloaded it, it cannot be brought back.",
          "Delete",
        ))
      )
        return;
      await shelf.remove(game);
      row.remove();
    };
    const named = (verb: string, act: () => Promise<void>): HTMLElement =>
      Object.assign(
        button(verb, () => orComplain(act())),
        { ariaLabel: `${verb} ${game.name}` },
      );
    if (game.id === present.id) row.append(make("em", {}, "open now"));
    else
      row.append(
        named("Open", () => open(game)),
        named("Delete", remove),
      );
    return row;
  };
  const chooser = (label: string, accept: string, take: (file: File) => Promise<void>): HTMLElement[] => {
    const input = Object.assign(document.createElement("input"), { type: "file", accept, hidden: true });
    input.addEventListener("change", () => {
      const [file] = input.files ?? [];
      input.value = "";
      if (file)
        orComplain(
          take(file).catch((error) => Promise.reject(new Error(`${file.name} was not taken in. ${messageOf(error)}`))),
        );
    });
    return [input, button(label, () => input.click())];
  };
  const addFile = async (file: File): Promise<void> => {
    const name = file.name.normalize();
    if (!(await project.store.write(name, await bytesOf(file), null)))
      throw new Error("The game already has a file of that name.");
    await project.sync();
    await tell("Added", make("p", {}, `${name} is now one of this game's files.`));
  };
  const games = (await shelf.games()).sort((a, b) => a.name.localeCompare(b.name));
  const actions = [
    button("Download this game as a zip", () => orComplain(download()), "usual"),
    button("New game…", () =>
      askFor("New game", "Title", "", "Begin", async (title) => open(await newGame(shelf, title))),
    ),
    ...chooser("Open a zip…", ".zip,.zl", async (file) => open(await bringIn(shelf, file))),
    ...chooser("Add a file or a cover…", ".zl,.transcript,.regtest,.png,.jpg,.jpeg,.zblorb", addFile),
  ];
  await tell(
    "Your games",
    make("p", {}, IN_BROWSER),
    make("ul", { className: "games" }, ...games.map(rowFor)),
    make("div", { className: "row" }, ...actions),
    problem,
  );
}

/** As a new game, so that it replaces nothing. */
async function bringIn(shelf: Shelf, file: File): Promise<Game> {
  const [name, bytes] = [file.name.normalize(), await bytesOf(file)];
  const files = isSource(name) ? new Map([[name, bytes]]) : readZip(bytes);
  const entry = entryAmong(files, stemOf(name));
  if (!entry) throw new Error("It has no .zl file.");
  const title = /^\(story\s+"([^"]+)"/m.exec(decode(files.get(entry) ?? bytes).text)?.[1] ?? stemOf(name);
  const taken = new Set((await shelf.games()).map((game) => game.name));
  let unique = title;
  for (let number = 2; taken.has(unique); number++) unique = `${title} (${number})`;
  return shelf.add(unique, entry, files);
}

async function bytesOf(file: File): Promise<Uint8Array> {
  if (file.size > MOST_BYTES) throw new Error(`It is over ${MOST_BYTES >> 20} MB.`);
  return new Uint8Array(await file.arrayBuffer());
}
