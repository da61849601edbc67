// A line of Lisp, evaluated against the game as it is played.

import { byId, make } from "#page/dom.js";

import { element, keepTyping, messageOf, recall, remember } from "../support.ts";
import { withLinks } from "../window/links.ts";
import type { Studio } from "./studio.ts";

const MOST_ENTRIES = 100;
const LONGEST_ANSWER = 20_000;

export function setUpRepl({ session, project, editor }: Studio): void {
  const [field, log] = [byId("repl-line", HTMLInputElement), element("repl-log")];
  let entries = recall<string[]>(`repl/${project.id}`, []);
  let [recalled, draft] = [entries.length, ""];
  keepTyping(field, `repl-line/${project.id}`);

  async function enter(text: string): Promise<void> {
    entries = [...entries.filter((entry) => entry !== text), text].slice(-MOST_ENTRIES);
    remember(`repl/${project.id}`, entries);
    [recalled, field.value] = [entries.length, ""];
    const answer = make("pre");
    const show = (printed: string): void =>
      answer.append(...withLinks(printed.slice(0, LONGEST_ANSWER), project, editor));
    try {
      show(text.startsWith(">") ? await session.take(text).then(() => "") : await session.evaluate(text));
    } catch (error) {
      answer.className = "bad";
      show(messageOf(error));
    }
    log.append(make("div", {}, make("pre", { className: "faint" }, text), answer));
    if (log.children.length > MOST_ENTRIES) log.firstChild?.remove();
    log.scrollTop = log.scrollHeight;
  }

  field.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing && field.value.trim()) void enter(field.value.trim());
    if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
    event.preventDefault();
    if (recalled === entries.length) draft = field.value;
    recalled = Math.min(Math.max(recalled + (event.key === "ArrowUp" ? -1 : 1), 0), entries.length);
    field.value = entries[recalled] ?? draft;
  });
}
