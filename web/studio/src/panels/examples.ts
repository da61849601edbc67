// The programs that a page of the manual builds up, block by block. The marks are those that `tests/docs.rs` and
// `tests/live/page.rs` run.

import { isGame, isSource } from "../files/store.ts";

export type Block = { mark: string; text: string };
/** `steps` are the commands that the page goes on to show. */
export type Example = { files: Map<string, string>; entry: string; steps: string[] };

/** One for each block, or nothing where it makes no program. `name` is for a source that the page does not name. */
export function examplesOf(blocks: Block[], name: string): (Example | null)[] {
  const named = new Map<string, string>();
  let program = "";
  return blocks.map(({ mark, text }, index) => {
    const [language, file] = mark.split(" file=");
    if (file) {
      named.set(file, language === "diff" ? patched(named.get(file) ?? "", text) : text);
      return isSource(file) && isGame(named.get(file) ?? "") ? { files: new Map(named), entry: file, steps: [] } : null;
    }
    if (mark !== "lisp" && mark !== "lisp continued") return null;
    program = mark === "lisp" ? text : continued(program, text);
    const next = blocks[index + 1];
    const steps =
      next?.mark === "transcript" ? next.text.split("\n").filter((line) => /^(>|@(key|wait) )/.test(line)) : [];
    const source = isGame(program) ? program : `${program}\n(defn main [] nil)\n`;
    return { files: new Map([[name, source]]), entry: name, steps };
  });
}

/** A definition replaces the one of its name. */
function continued(program: string, addition: string): string {
  const formsOf = (text: string): string[] =>
    `\n${text}`
      .split("\n(")
      .slice(1)
      .map((form) => `(${form.trimEnd()}\n`);
  const nameOf = (form: string): string | undefined => /^(\(story)\s|^\S+\s+(\p{L}\S*)/u.exec(form)?.slice(1).join("");
  const forms = formsOf(program);
  for (const form of formsOf(addition)) {
    const old = forms.findIndex((other) => nameOf(form) && nameOf(other) === nameOf(form));
    forms[old < 0 ? forms.length : old] = form;
  }
  return forms.join("\n");
}

/** A change with nothing to take out goes at the end. */
function patched(text: string, change: string): string {
  const lines = change.trimEnd().split("\n");
  const [old, fresh] = ["+", "-"].map((other) =>
    lines
      .filter((line) => line[0] !== other)
      .map((line) => `${line.slice(1)}\n`)
      .join(""),
  );
  return old ? text.replace(old, () => fresh) : `${text}\n${fresh}`;
}
