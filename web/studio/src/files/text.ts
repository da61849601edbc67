// A file as its author saved it, and as the editor has it: with line feeds, and no byte-order mark.

export type Manner = { mark: string; lineEnd: string };
export type Decoded = { text: string; manner: Manner; problem?: { problem: string } };

export const PLAIN: Manner = { mark: "", lineEnd: "\n" };
const NOT_TEXT = { problem: "it is not UTF-8 text; save it again with that encoding" };

export function decode(bytes: Uint8Array): Decoded {
  let saved: string;
  try {
    saved = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return { text: "", manner: PLAIN, problem: NOT_TEXT };
  }
  const manner = { mark: saved.startsWith("\ufeff") ? "\ufeff" : "", lineEnd: /\r\n?|\n/.exec(saved)?.[0] ?? "\n" };
  return { text: saved.slice(manner.mark.length).replace(/\r\n?/g, "\n"), manner };
}

export function encode(text: string, { mark, lineEnd }: Manner = PLAIN): Uint8Array {
  return new TextEncoder().encode(mark + text.replaceAll("\n", lineEnd));
}
