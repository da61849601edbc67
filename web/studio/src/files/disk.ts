// The game's folder, through the program. `src/studio/folder.rs` is the other end.

import { type Store, type Stored, Unreachable } from "./store.ts";

/** In milliseconds. A program that has been suspended neither answers nor refuses. */
const PATIENCE = 15_000;

export class DiskStore implements Store {
  /** A program that is started again has a new token. The tab that it opens tells those that it left behind. */
  constructor(folderId: string) {
    const tabs = new BroadcastChannel(`zlisp-studio/${folderId}`);
    tabs.onmessage = ({ data }) => history.replaceState(null, "", data);
    tabs.postMessage(location.pathname);
  }

  async list(): Promise<Map<string, string>> {
    return new Map(Object.entries(await (await request("GET", "")).json()));
  }

  async read(name: string): Promise<Stored | null> {
    const response = await request("GET", name);
    const version = response.headers.get("ETag");
    return version ? { bytes: new Uint8Array(await response.arrayBuffer()), version } : null;
  }

  async write(name: string, bytes: Uint8Array, base: string | null): Promise<string | null> {
    return (await request("PUT", name, base, bytes)).headers.get("ETag");
  }

  async remove(name: string, base: string): Promise<boolean> {
    return (await request("DELETE", name, base)).ok;
  }
}

async function request(method: string, name: string, base?: string | null, body?: Uint8Array): Promise<Response> {
  const path = ["files", ...(name ? name.split("/") : [])].map(encodeURIComponent).join("/");
  const options = {
    method,
    body,
    headers: base ? { "If-Match": base } : undefined,
    signal: AbortSignal.timeout(PATIENCE),
  };
  const response = await fetch(path, options).catch(() => null);
  if (!response || response.status === 403) throw new Unreachable();
  if (!response.ok && response.status !== 412) throw new Error(await response.text());
  return response;
}
