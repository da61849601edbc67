// Why a turn went as it did, and the way from a sentence to the text that printed it.

import { byId, make } from "#page/dom.js";

import type { Origin } from "../game/frame.ts";
import { replyOf, titleOf } from "../game/session.ts";
import type { Account } from "../protocol.ts";
import { Queue, element, messageOf, noticingChange, onClick, setText } from "../support.ts";
import { difference } from "../window/difference.ts";
import { withLinks } from "../window/links.ts";
import { notify, orNotify } from "../window/notices.ts";
import type { Studio } from "./studio.ts";

export function setUpWhy({ session, pane, tabs, editor, project }: Studio): void {
  const full = byId("why-full", HTMLInputElement);
  /** With none, the last turn is explained. */
  let chosen: number | null = null;
  const isNew = noticingChange();
  const shownTurn = (): number => Math.min(chosen ?? Infinity, session.turns.length - 1);

  async function draw(): Promise<void> {
    const turn = shownTurn();
    const played = session.turns[turn];
    element("why-earlier").ariaDisabled = String(turn <= 0);
    element("why-later").ariaDisabled = String(turn === session.turns.length - 1);
    setText("why-title", played ? titleOf(played.step) : "Nothing has been played");
    const account = played ? await session.ask("explain", { turn }).catch(messageOf) : "";
    const [former, reply] = [session.formerReply(turn), played && replyOf(played)];
    // Drawing the same again would take the focus from a link.
    if (!isNew([account, former, reply, full.checked])) return;
    const parts = [typeof account === "string" ? make("p", {}, account) : listed(account)];
    if (former !== undefined)
      parts.unshift(make("h3", {}, "Changed by your edits"), difference(withoutPrompt(former), withoutPrompt(reply)));
    element("why-body").replaceChildren(...parts);
  }

  function listed({ sources, note, ...account }: Account): HTMLElement {
    const known = new Map(Object.entries(sources));
    const lines = `${(full.checked ? account.full : account.short) || "Nothing happened."}\n${note ?? ""}`
      .trimEnd()
      .split("\n");
    const list = make("ul", { className: "account" });
    for (const line of lines) {
      const level = line.search(/\S/) / 2;
      const item = make("li", { ariaLevel: String(level + 1) }, ...withLinks(line.trim(), project, editor, known));
      item.style.setProperty("--level", String(level));
      list.append(item);
    }
    return list;
  }

  async function goToText({ turn, offset, sentence }: Origin): Promise<void> {
    const from = offset ?? 0;
    const { place, source } = (await session.ask("trace", { turn, from, to: from + sentence.length })) ?? {};
    if (!place) return notify("The library puts this together from several pieces. Click the command to see how.");
    await editor.goTo(place, sentence);
    const key = place.isLibrary && source?.replace("the reply ", "");
    setText("library-hint", key ? `To reword it, add (defmessage ${key} "Your words.") to your game.` : "");
  }

  const refresh = tabs.whileShown("why", new Queue().once(draw));
  const choose = (turn: number): void => {
    chosen = turn >= session.turns.length - 1 ? null : Math.max(turn, 0);
    pane.frame.reveal(shownTurn());
    refresh();
  };
  onClick("why-earlier", () => choose(shownTurn() - 1));
  onClick("why-later", () => choose(shownTurn() + 1));
  full.addEventListener("change", refresh);
  editor.opened.listen(() => setText("library-hint", ""));
  session.updated.listen(({ cause }) => {
    if (cause === "step" || cause === "start") chosen = null;
    // The clock's ticks would drive the last command off the panel before it could be read.
    if (cause === "tick") chosen ??= Math.max(session.turns.length - 2, 0);
    else refresh();
  });
  pane.picked.listen((origin) => {
    chosen = origin.turn;
    if (origin.offset === null) return tabs.show("why");
    void orNotify(() => goToText(origin));
    refresh();
  });
}

function withoutPrompt(reply: string): string {
  return reply.replace(/\n> ?$/, "").trim();
}
