// Making the places that a report names into links.

import type { Editor } from "../editor/editor.ts";
import { lineOf } from "../editor/places.ts";
import type { Project } from "../files/project.ts";
import type { Place } from "../protocol.ts";
import { button } from "../support.ts";
import { orNotify } from "./notices.ts";

/** Links each `game.zl:12`, and each phrase that is `known` to stand for a place. */
export function withLinks(
  text: string,
  project: Project,
  editor: Editor,
  known = new Map<string, Place>(),
): (Node | string)[] {
  const files = project.names.sort((a, b) => b.length - a.length);
  const parts: (Node | string)[] = [];
  let done = 0;
  for (const found of text.matchAll(/:(\d+)(?::\d+)?|the reply :[^\s.,]+/g)) {
    const end = found.index + found[0].length;
    const file = found[1] ? files.find((name) => text.endsWith(name, found.index)) : "";
    const start = found.index - (file?.length ?? 0);
    const place = known.get(text.slice(start, end)) ?? (file && lineOf(file, Number(found[1])));
    if (!place || start < done) continue;
    parts.push(
      text.slice(done, start),
      button(text.slice(start, end), () => orNotify(() => editor.goTo(place)), "link"),
    );
    done = end;
  }
  return [...parts, text.slice(done)];
}
