// Finding and making elements. A story's text only ever becomes a text node.

import { say } from "./wording.js";

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${id}`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @param {string} name
 * @param {BlobPart} content
 */
export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @param {string} name It follows the story's title.
 * @param {string} extension
 */
export function fileName(name, extension) {
  const stem = document.title.replace(/[^\p{L}\p{N}]+/gu, " ").trim() || say("untitledFile");
  return `${`${stem} ${name}`.trim()}.${extension}`;
}

/**
 * The story's language and country, for dates and times. There is none beside English controls, which may be a stand-in,
 * so the player's own then serves.
 */
export function ownLocale() {
  return byId("notices", HTMLElement).lang === "en" ? undefined : document.documentElement.lang;
}

const STYLE_CLASSES = Object.entries({ r: "reverse", b: "bold", i: "italic", f: "fixed", t: "typed" });

/**
 * @param {string} text
 * @param {string} style
 */
export function styledSpan(text, style) {
  if (style === ",,") return make("span", {}, text);
  const classes = STYLE_CLASSES.filter(([flag]) => style.split(",")[0].includes(flag)).map(([, name]) => name);
  const span = make("span", { className: classes.join(" ") }, text);
  paint(span, style);
  return span;
}

/** @param {string} style */
export function isReversed(style) {
  return style.split(",")[0].includes("r");
}

/** The colours of the Standard, section 8.3.1. */
const PALETTE = new Map(
  Object.entries({
    Black: "#000000",
    Red: "#ef0000",
    Green: "#00d600",
    Yellow: "#efef00",
    Blue: "#006bb5",
    Magenta: "#ff00ff",
    Cyan: "#00efef",
    White: "#ffffff",
  }),
);

/**
 * Gives an element a style's colours. A story that names only one of the two cannot know the
 * other, so the page sees that they differ.
 * @param {HTMLElement} element
 * @param {string} style
 */
export function paint(element, style) {
  const [, foreground = "", background = ""] = style.split(",");
  const paper = PALETTE.get(background) ?? background;
  let ink = PALETTE.get(foreground) ?? foreground;
  if (paper && !ink) ink = isLight(paper) ? "#000000" : "#ffffff";
  if (!paper && PALETTE.has(foreground)) ink = `var(--${foreground.toLowerCase()})`;
  element.style.setProperty("--ink", ink);
  element.style.setProperty("--paper", paper);
  element.classList.toggle("papered", paper !== "");
}

/** @param {string} colour As `#rrggbb`. */
function isLight(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 120;
}
