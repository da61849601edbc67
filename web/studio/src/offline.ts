// The service worker that lets the hosted studio work offline. An edition is kept whole, and the next takes over
// only when no tab is using this one, so that a page never meets an engine of another.

type Waiting = Event & { waitUntil(work: Promise<unknown>): void };
type Fetching = Event & { request: Request; respondWith(response: Promise<Response>): void };

const FILES = [
  "./",
  "index.html",
  "studio.js",
  "studio.css",
  "game.html",
  "game.js",
  "game.css",
  "worker.js",
  "engine.wasm",
  "host.json",
  "licences.txt",
];
/** One host may have several studios. */
const PREFIX = `zlisp-studio ${location.pathname} `;
/** `build.sh` fills this in. */
const CACHE = `${PREFIX}@EDITION@`;

async function keepAll(): Promise<void> {
  await (await caches.open(CACHE)).addAll(FILES.map((file) => new Request(file, { cache: "no-cache" })));
}

async function dropOthers(): Promise<void> {
  for (const name of await caches.keys()) if (name.startsWith(PREFIX) && name !== CACHE) await caches.delete(name);
}

async function respond(request: Request): Promise<Response> {
  const kept = await caches.match(request, { cacheName: CACHE, ignoreSearch: true, ignoreVary: true });
  // Some hosts redirect `game.html` to `game`, and a browser will not show a page that says so.
  return kept ? new Response(kept.body, kept) : fetch(request);
}

addEventListener("install", (event) => (event as Waiting).waitUntil(keepAll()));
addEventListener("activate", (event) => (event as Waiting).waitUntil(dropOthers()));
addEventListener("fetch", (event) => (event as Fetching).respondWith(respond((event as Fetching).request)));

export {};
