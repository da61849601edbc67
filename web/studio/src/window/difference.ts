// Two texts as one, with what has gone and what has come marked.

import { make } from "#page/dom.js";
import { diffWordsWithSpace } from "diff";

export function difference(old: string, text: string): HTMLElement {
  const whole = [
    { value: old, removed: true, added: false },
    { value: text, removed: false, added: true },
  ];
  const shown = make("p", { className: "reply" });
  for (const { value, added, removed } of diffWordsWithSpace(old, text, { maxEditLength: 200 }) ?? whole) {
    // Few screen readers tell of these elements by themselves.
    const label = make("span", { className: "unseen" }, added ? " new: " : " old: ");
    shown.append(added || removed ? make(added ? "ins" : "del", {}, label, value) : value);
  }
  return shown;
}
