// The manual: reading it, searching it, and opening its examples.

import { byId, make } from "#page/dom.js";

import type { Engine } from "../engine/client.ts";
import { button, counted, element, messageOf, onClick, setText } from "../support.ts";
import { markdown, render } from "../window/markdown.ts";
import { orNotify } from "../window/notices.ts";
import { type Example, examplesOf } from "./examples.ts";
import type { Studio } from "./studio.ts";

type Section = { page: string; title: string; heading: string; text: string };

const CONTENTS = "README.md#the-manual";
const MOST_FOUND = 40;

export class Manual {
  #studio: Studio;
  #engine: Engine;
  #pages = new Map<string, string>();
  #sections: Section[] = [];
  #search = byId("manual-search", HTMLInputElement);
  /** Each is a page, and perhaps `#` and a heading; or `?` and a search. The last is on show. */
  #visited = [CONTENTS];

  constructor(studio: Studio, engine: Engine) {
    this.#studio = studio;
    this.#engine = engine;
    studio.tabs.whileShown("manual", () => this.#pages.size === 0 && this.#draw());
    this.#search.addEventListener("input", () => {
      if (this.#visited.at(-1)?.startsWith("?")) this.#visited.pop();
      if (this.#search.value.trim()) this.#visited.push(`?${this.#search.value}`);
      void this.#draw();
    });
    onClick("manual-contents", () => this.open(CONTENTS));
    onClick("manual-back", () => {
      if (this.#visited.length > 1) this.#visited.pop();
      return this.#draw();
    });
  }

  async open(address: string): Promise<void> {
    this.#visited.push(address);
    this.#studio.tabs.show("manual");
    await this.#draw();
    element("manual-page").focus({ preventScroll: true });
  }

  async #draw(): Promise<void> {
    try {
      if (this.#pages.size === 0) this.#pages = new Map(await this.#engine.ask("manual", {}));
    } catch (error) {
      return setText("manual-page", messageOf(error));
    }
    const [address, view] = [this.#visited.at(-1) ?? CONTENTS, element("manual-page")];
    const [page, anchor] = address.split("#");
    setText("manual-count", "");
    view.replaceChildren(address.startsWith("?") ? this.#found(address.slice(1)) : this.#page(page));
    const heading = [...view.querySelectorAll<HTMLElement>("h1, h2, h3, h4")].find(
      (it) => anchorOf(it.textContent ?? "") === anchor,
    );
    view.scrollTop = heading?.offsetTop ?? 0;
  }

  #page(name: string): HTMLElement {
    const whole = this.#pages.get(name) ?? this.#referenceList();
    // The rest of the README is about installing.
    const text = name === "README.md" ? whole.slice(whole.indexOf("## The manual")) : whole;
    const page = render(text);
    for (const link of page.querySelectorAll("a")) this.#redirect(link, name);
    const fences = markdown.parse(text, {}).filter((token) => token.type === "fence" || token.type === "code_block");
    const stem = name.replace(/^.*\/|\.md$/g, "");
    const examples = examplesOf(
      fences.map(({ info, content }) => ({ mark: info, text: content })),
      `${stem}.zl`,
    );
    for (const [index, block] of page.querySelectorAll("pre").entries()) {
      const example = examples[index];
      if (example)
        block.after(button("Open in the editor", () => orNotify(() => this.#openExample(example, stem)), "example"));
    }
    return page;
  }

  #referenceList(): string {
    const names = [...this.#pages.keys()]
      .filter((name) => name.startsWith("docs/reference/"))
      .map((name) => name.replace(/^.*\/|\.md$/g, ""));
    return `# Reference\n\n${names.map((name) => `- [${name}](${name}.md)`).join("\n")}`;
  }

  /** A link to a file that is not part of the manual becomes plain text. */
  #redirect(link: HTMLAnchorElement, from: string): void {
    const target = new URL(link.getAttribute("href") ?? "", `file:///${from}`);
    if (target.protocol !== "file:") return;
    const page = target.pathname.slice(1);
    if (!this.#pages.has(page) && page !== "docs/reference/") return link.replaceWith(...link.childNodes);
    Object.assign(link, { href: "#", target: "" });
    link.addEventListener("click", (event) => {
      event.preventDefault();
      void this.open(page + decodeURIComponent(target.hash));
    });
  }

  #found(query: string): HTMLElement {
    if (this.#sections.length === 0)
      this.#sections = [...this.#pages].filter(([page]) => page !== "README.md").flatMap(sectionsOf);
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    const scored = this.#sections
      .map((section) => ({ section, score: scoreOf(section, words) }))
      .filter((it) => it.score > 0);
    setText("manual-count", counted(scored.length, "section"));
    const itemFor = ({ page, title, heading, text }: Section): HTMLElement => {
      const start = Math.max(text.toLowerCase().indexOf(words[0]) - 50, 0);
      const link = button(
        heading === title ? title : `${title} › ${heading}`,
        () => this.open(`${page}#${anchorOf(heading)}`),
        "link",
      );
      return make(
        "li",
        {},
        link,
        make("p", { className: "faint" }, `${start > 0 ? "…" : ""}${text.slice(start, start + 170)}…`),
      );
    };
    return make(
      "ul",
      { className: "found" },
      ...scored
        .sort((a, b) => b.score - a.score)
        .slice(0, MOST_FOUND)
        .map((it) => itemFor(it.section)),
    );
  }

  /** In a folder of its own, and never over a copy that the author has changed. */
  async #openExample({ files, entry, steps }: Example, page: string): Promise<void> {
    const { project, editor, session } = this.#studio;
    const fits = (folder: string): boolean => {
      const there = project.names.filter((name) => name.startsWith(folder));
      return there.every((name) => project.content(name) === files.get(name.slice(folder.length)));
    };
    let number = 1;
    while (!fits(`from-manual/${page}-${number}/`)) number++;
    const folder = `from-manual/${page}-${number}/`;
    for (const [name, text] of files) if (name.endsWith(".zl")) project.write(folder + name, text);
    editor.open(folder + entry);
    await session.switchTo(folder + entry, { settings: "", steps });
  }
}

function sectionsOf([page, source]: [string, string]): Section[] {
  const sections: Section[] = [];
  const tokens = markdown.parse(source, {});
  for (const [index, { type, content, children }] of tokens.entries()) {
    const text = children?.map((child) => (child.type === "softbreak" ? " " : child.content)).join("") ?? content;
    if (tokens[index - 1]?.type === "heading_open")
      sections.push({ page, title: sections[0]?.title ?? text, heading: text, text: "" });
    else if (sections.length > 0 && (type === "inline" || type === "fence"))
      sections[sections.length - 1].text += `${text.replace(/\s+/g, " ")} `;
  }
  return sections;
}

/** Every word must be there. One in a heading counts for most, and the chapters come before the reference. */
function scoreOf({ page, title, heading, text }: Section, words: string[]): number {
  let score = 0;
  for (const word of words) {
    const uses = (within: string): number => within.toLowerCase().split(word).length - 1;
    const share = 12 * Math.min(uses(heading), 1) + 3 * uses(title) + Math.min(uses(text), 8);
    if (share === 0) return 0;
    score += share;
  }
  return page.includes("/reference/") ? 0.6 * score : score;
}

/** As GitHub makes it, which the pages' links assume. */
function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");
}
