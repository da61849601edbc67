// Two texts as one, with what has gone and what has come marked.

import { make } from "#page/dom.js";
import { diffWordsWithSpace } from "diff";

export function difference(old: string, text: string): HTMLElement {
  const shown = make("p", { className: "reply" });
  const parts = diffWordsWithSpace(old, text, { maxEditLength: 200 });
  let [gone, come] = parts ? ["", ""] : [old, text];
  const showChange = (): void => {
    // Few screen readers tell of these elements by themselves.
    if (gone) shown.append(make("del", {}, make("span", { className: "unseen" }, " old: "), gone));
    if (come) shown.append(make("ins", {}, make("span", { className: "unseen" }, " new: "), come));
    gone = come = "";
  };
  for (const { value, added, removed } of parts ?? []) {
    // Two phrases have their spaces in common, but are best read whole.
    const isChange = added || removed || (value === " " && gone + come !== "");
    if (isChange && !added) gone += value;
    if (isChange && !removed) come += value;
    if (isChange) continue;
    showChange();
    shown.append(value);
  }
  showChange();
  return shown;
}
