// Games that are kept in the browser's own database.

import { type DBSchema, type IDBPDatabase, openDB } from "idb";

import { newId } from "../support.ts";
import type { Store, Stored } from "./store.ts";

export type Game = { id: string; name: string; entry: string };

/** The versions are apart from the bytes, since they are read every second. Both are keyed by game and name. */
interface Schema extends DBSchema {
  games: { key: string; value: Game };
  versions: { key: string[]; value: string };
  files: { key: string[]; value: Uint8Array };
}

const DATABASE_VERSION = 1;

export class Shelf {
  #database: IDBPDatabase<Schema>;

  private constructor(database: IDBPDatabase<Schema>) {
    this.#database = database;
  }

  static async open(): Promise<Shelf> {
    const database = await openDB<Schema>("zlisp-studio", DATABASE_VERSION, {
      upgrade(empty) {
        empty.createObjectStore("games", { keyPath: "id" });
        empty.createObjectStore("versions");
        empty.createObjectStore("files");
      },
    });
    return new Shelf(database);
  }

  games(): Promise<Game[]> {
    return this.#database.getAll("games");
  }

  /** All of it is added, or none. */
  async add(name: string, entry: string, files: Map<string, Uint8Array>): Promise<Game> {
    const game = { id: newId(), name, entry };
    const change = this.#database.transaction(["games", "versions", "files"], "readwrite");
    const writes: Promise<unknown>[] = [change.done, change.objectStore("games").add(game)];
    for (const [file, bytes] of files) {
      writes.push(change.objectStore("versions").add(newId(), [game.id, file]));
      writes.push(change.objectStore("files").add(bytes, [game.id, file]));
    }
    await Promise.all(writes);
    return game;
  }

  async remove({ id }: Game): Promise<void> {
    const change = this.#database.transaction(["games", "versions", "files"], "readwrite");
    const removals = [
      change.objectStore("versions").delete(filesOf(id)),
      change.objectStore("files").delete(filesOf(id)),
    ];
    await Promise.all([change.done, change.objectStore("games").delete(id), ...removals]);
  }

  storeOf(game: Game): Store {
    return new BrowserStore(this.#database, game);
  }
}

class BrowserStore implements Store {
  #database: IDBPDatabase<Schema>;
  #game: Game;

  constructor(database: IDBPDatabase<Schema>, game: Game) {
    this.#database = database;
    this.#game = game;
  }

  async list(): Promise<Map<string, string>> {
    const [{ store }, range] = [this.#database.transaction("versions"), filesOf(this.#game.id)];
    const [keys, versions] = await Promise.all([store.getAllKeys(range), store.getAll(range)]);
    return new Map(keys.map(([, name], index) => [name, versions[index]]));
  }

  async read(name: string): Promise<Stored | null> {
    const [look, key] = [this.#database.transaction(["versions", "files"]), [this.#game.id, name]];
    const [version, bytes] = await Promise.all([
      look.objectStore("versions").get(key),
      look.objectStore("files").get(key),
    ]);
    return version && bytes ? { bytes, version } : null;
  }

  async write(name: string, bytes: Uint8Array, base: string | null): Promise<string | null> {
    const version = newId();
    return (await this.#change(name, base, { bytes, version })) ? version : null;
  }

  remove(name: string, base: string): Promise<boolean> {
    return this.#change(name, base, null);
  }

  async #change(name: string, base: string | null, stored: Stored | null): Promise<boolean> {
    const change = this.#database.transaction(["games", "versions", "files"], "readwrite", { durability: "strict" });
    const [versions, files, key] = [change.objectStore("versions"), change.objectStore("files"), [this.#game.id, name]];
    if (((await versions.get(key)) ?? null) !== base) return false;
    const writes = stored
      ? [versions.put(stored.version, key), files.put(stored.bytes, key)]
      : [versions.delete(key), files.delete(key)];
    // Another tab may have deleted the game while this one was being typed in.
    await Promise.all([change.done, change.objectStore("games").put(this.#game), ...writes]);
    return true;
  }
}

/** An array sorts after every name. */
function filesOf(game: string): IDBKeyRange {
  return IDBKeyRange.bound([game], [game, []]);
}
