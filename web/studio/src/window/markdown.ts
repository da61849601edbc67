// The manual and docstrings, as elements. HTML in them stays text, since a docstring may be anyone's.

import { highlightCode } from "@lezer/highlight";
import { make } from "#page/dom.js";
import MarkdownIt from "markdown-it";

import { highlighter, zlisp } from "../editor/language.ts";

export const markdown = new MarkdownIt({ html: false });
// The pictures are not here, and another's address is not to be fetched.
markdown.renderer.rules.image = () => "";

export function render(text: string): HTMLElement {
  const rendered = make("div", { className: "prose", innerHTML: markdown.render(text) });
  for (const code of rendered.querySelectorAll("code.language-lisp, code.language-zlisp")) colour(code);
  for (const block of rendered.querySelectorAll("pre")) block.tabIndex = 0;
  for (const link of rendered.querySelectorAll("a")) Object.assign(link, { target: "_blank", rel: "noreferrer" });
  return rendered;
}

function colour(code: Element): void {
  const text = code.textContent ?? "";
  code.replaceChildren();
  const add = (piece: string, className: string): void =>
    code.append(className ? make("span", { className }, piece) : piece);
  highlightCode(text, zlisp.parser.parse(text), highlighter, add, () => code.append("\n"));
}
