// The colours of zlisp and of transcripts.

import { LanguageSupport, StreamLanguage, type StringStream, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { tagHighlighter, tags } from "@lezer/highlight";

/** What is open, outermost first: brackets, strings, and the braces within strings. */
type State = { open: string[]; expects: "head" | "name" | "" };

export const WORD = /[^\s()[\]{}";`,']+/;
const NEXT_WORD = new RegExp(`^${WORD.source}`);

const SPECIAL = new Set(
  `let let-static with-context set! inc! dec! if when unless cond case do and or while for break continue return yield
  wait wait-until catch throw -> ->> fn as assert comptime at-link before instead after`.split(/\s+/),
);

function token(stream: StringStream, state: State): string | null {
  if (state.open.at(-1) === '"') return inString(stream, state);
  if (stream.eatSpace()) return null;
  const expected = state.expects;
  state.expects = "";
  if (stream.match(/^;.*/)) return "comment";
  if (stream.match(/^#\\.[a-zA-Z0-9]*/)) return "atom";
  if (stream.match(/^[([{"]/)) {
    state.open.push(stream.current());
    state.expects = stream.current() === "(" || stream.current() === "{" ? "head" : "";
    return stream.current() === '"' ? "string" : "bracket";
  }
  if (stream.match(/^[)\]}]/)) {
    state.open.pop();
    return "bracket";
  }
  if (!stream.match(NEXT_WORD)) {
    stream.next();
    return "keyword";
  }
  const word = stream.current();
  if (word.startsWith(":")) return "propertyName";
  if (/^([-+]?(0x[\da-f]+|\d+)|nil|true|false|else|&optional|&rest)$/i.test(word)) return "atom";
  if (expected === "head" && state.open.length === 1) state.expects = "name";
  if (expected === "head" && (state.open.length === 1 || SPECIAL.has(word))) return "keyword";
  return expected === "name" ? "className" : "variableName";
}

function inString(stream: StringStream, state: State): string {
  if (stream.match(/^([^"{\\]|\\.?)+/)) return "string";
  if (stream.next() === '"') {
    state.open.pop();
    return "string";
  }
  state.open.push("{");
  state.expects = "head";
  return "bracket";
}

export const zlisp = StreamLanguage.define<State>({
  name: "zlisp",
  startState: () => ({ open: [], expects: "" }),
  token,
  languageData: {
    commentTokens: { line: ";" },
    closeBrackets: { brackets: ["(", "[", "{", '"'] },
    wordChars: "-?!*<>=+",
  },
});

export const transcript = new LanguageSupport(
  StreamLanguage.define<null>({
    name: "transcript",
    token(stream) {
      const first = stream.peek();
      stream.skipToEnd();
      return first === ">" ? "keyword" : first === "@" ? "propertyName" : first === "#" ? "comment" : null;
    },
  }),
);

export const highlighter = tagHighlighter([
  { tag: tags.comment, class: "as-comment" },
  { tag: tags.string, class: "as-text" },
  { tag: tags.keyword, class: "as-form" },
  { tag: tags.className, class: "as-defined" },
  { tag: tags.propertyName, class: "as-key" },
  { tag: tags.atom, class: "as-constant" },
  { tag: tags.bracket, class: "as-bracket" },
]);

export const colours: Extension = syntaxHighlighting(highlighter);
