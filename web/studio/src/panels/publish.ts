// Publishing in one click: the page and the Blorb are kept beside the source, where the next release finds them.

import { fromBase64, toBase64 } from "#page/bytes.js";
import { download, make } from "#page/dom.js";

import { Engine } from "../engine/client.ts";
import { stemOf } from "../files/store.ts";
import type { Release } from "../protocol.ts";
import { button, element, messageOf, newId, onClick } from "../support.ts";
import { tell } from "../window/dialogs.ts";
import type { Studio } from "./studio.ts";

const PATIENCE = 120;

export function setUpPublishing({ home, project, session }: Studio): void {
  async function publish(): Promise<HTMLElement[]> {
    const { entry } = session;
    const [page, blorb] = ["html", "zblorb"].map((extension) => `${stemOf(entry)}.${extension}`);
    const versions = new Map<string, string | null>();
    const attachments: Record<string, string | null> = {};
    const attach = async (name: string): Promise<void> => {
      const stored = await project.store.read(name);
      versions.set(name, stored?.version ?? null);
      attachments[name] = stored && toBase64(stored.bytes);
    };
    await Promise.all([attach(page), attach(blorb), project.sync()]);
    const release = await build(entry, attachments, attach);

    const files = new Map([
      [blorb, fromBase64(release.blorb)],
      [page, fromBase64(release.page)],
    ]);
    const warnings = [...release.warnings];
    for (const [name, bytes] of files) {
      const failure = await project.store
        .write(name, bytes, versions.get(name) ?? null)
        .then((version) => (version ? "" : "it has just changed"), messageOf);
      if (failure) warnings.push(`${name} could not be kept with the game (${failure}), so download it`);
    }
    const fetch = (name: string): void => download(name.replace(/.*\//, ""), files.get(name) ?? "");
    if (!home.isOnDisk) fetch(page);
    return [
      make(
        "p",
        {},
        make("b", {}, page),
        home.isOnDisk ? " is beside your source." : " has been downloaded.",
        " It is the whole game, and plays in any browser, even offline. Send it to a friend, or put it on any web site.",
      ),
      make(
        "p",
        {},
        make("b", {}, blorb),
        ` is for other interpreters and for archives. The story in it is ${Math.ceil(release.storyBytes / 1024)} KB.`,
      ),
      ...warnings.map((warning) => make("pre", { className: "wary" }, warning)),
      make(
        "div",
        { className: "row" },
        button("Download the page", () => fetch(page)),
        button("Download the Blorb", () => fetch(blorb)),
      ),
    ];
  }

  async function build(
    entry: string,
    attachments: Record<string, string | null>,
    attach: (name: string) => Promise<void>,
  ): Promise<Release> {
    const [engine, files] = [new Engine(home.connect, PATIENCE), project.snapshot()];
    try {
      for (;;) {
        const answer = await engine.ask("publish", { entry, ifid: newId(), attachments }, files);
        if (!("needs" in answer)) return answer;
        await attach(answer.needs);
      }
    } finally {
      engine.end("");
    }
  }

  const control = element("publish");
  onClick("publish", async () => {
    if (control.ariaDisabled === "true") return;
    Object.assign(control, { ariaDisabled: "true", textContent: "Publishing…" });
    try {
      void tell("Published", ...(await publish()));
    } catch (error) {
      void tell("It was not published", make("pre", {}, messageOf(error)));
    }
    Object.assign(control, { ariaDisabled: "false", textContent: "Publish" });
  });
}
