// Where a new line starts. It follows the formatter's rules, which cannot themselves be run on half a form.

import { indentService } from "@codemirror/language";
import type { Extension, Text } from "@codemirror/state";

import { WORD } from "./language.ts";

type Open = {
  bracket: string;
  column: number;
  /** Its first two items, so far. An item that is not a word has no text. */
  items: { text: string; column: number; line: number }[];
};

const IN_CODE = new RegExp(String.raw`;.*|#\\.|[()[\]{}"]|${WORD.source}`, "g");
const IN_STRING = /\\.|[{"]/g;
/** No form is sought further back than this. */
const MOST_LINES = 2000;

/** `bodyForms` may be filled later. */
export function indentation(bodyForms: ReadonlySet<string>): Extension {
  return indentService.of((context, position) => {
    const open = openAt(context.state.doc, context.lineAt(position).from);
    const [inner, outer] = [open.at(-1), open.at(-2)];
    if (!inner) return 0;
    const [head, first] = inner.items;
    const isClause = inner.bracket === "[" && ["cond", "case"].includes(outer?.items[0]?.text ?? "");
    if (inner.bracket === '"' || !head?.text || (inner.bracket === "[" && !isClause)) return inner.column + 1;
    const hasBody = !isClause && (!outer || bodyForms.has(head.text) || /^(def(?!ault)|with-)/.test(head.text));
    if (!hasBody && first?.line === head.line) return first.column;
    return inner.column + (isClause ? 1 : 2);
  });
}

/** Outermost first. */
function openAt(doc: Text, position: number): Open[] {
  const last = doc.lineAt(position);
  let start = last.number - (position === last.from && last.number > 1 ? 1 : 0);
  while (start > Math.max(1, last.number - MOST_LINES) && !doc.line(start).text.startsWith("(")) start--;
  const open: Open[] = [];
  for (const [line, text] of doc.sliceString(doc.line(start).from, position).split("\n").entries()) {
    for (let at = 0; ;) {
      const inner = open.at(-1);
      const isInString = inner?.bracket === '"';
      const pattern = isInString ? IN_STRING : IN_CODE;
      pattern.lastIndex = at;
      const found = pattern.exec(text);
      if (!found) break;
      at = pattern.lastIndex;
      const [token, column] = [found[0], found.index];
      if (token.startsWith(isInString ? "\\" : ";")) continue;
      if (isInString ? token === '"' : ")]}".includes(token)) {
        open.pop();
        continue;
      }
      const opens = '([{"'.includes(token);
      if (inner && inner.items.length < 2) inner.items.push({ text: opens ? "" : token, column, line });
      if (opens) open.push({ bracket: token, column, items: [] });
    }
  }
  return open;
}
