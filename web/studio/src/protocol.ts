// What an engine can be asked, and what it answers. `tools/src/studio/mod.rs` is the other end.

import type { Cursor, Output, Run, Stop } from "#page/machine.js";

export type Content = string | { problem: string };
export type Files = ReadonlyMap<string, Content>;

/** As in the Language Server Protocol: from 0, and in UTF-16 units. */
export type Position = { line: number; character: number };
export type Range = { start: Position; end: Position };
/** `text` is what stood there when the game was built. */
export type Place = { file: string; isLibrary: boolean; range: Range; text?: string };
export type Diagnostic = { range: Range; severity: number; message: string };

/** Settings and steps are written as in a transcript. */
export type Play = { settings: string; steps: string[] };

export type Turn = { step: string | null; pieces: Output[]; resumption: Output[]; fault: string | null };
/** Its turns take the place of those from `from` on. The opening is turn 0. */
export type Scene = {
  from: number;
  turns: Turn[];
  stop: Stop;
  screen: Run[][];
  cursor: Cursor | null;
  warnings: string[];
};

/** `sources` has the place of each that the account quotes from, by the name that it gives it. */
export type Account = { short: string; full: string; sources: Record<string, Place>; note: string | null };

/** Objects are numbered from 1, in order. */
export type WorldObject = {
  name: string;
  title: string;
  parent: number;
  properties: [string, string][];
  place: Place | null;
};
export type World = { objects: WorldObject[]; scripts: string[]; player: number | null; room: number | null };

export type TestedTurn = {
  step: string | null;
  line: number;
  expected: string;
  actual: string | null;
  fault: string | null;
};
export type Transcript = { file: string; settings: string; turns: TestedTurn[]; problem: string | null };
export type Review = {
  transcripts: Transcript[];
  others: { name: string; failure: string | null }[];
  coverage: string;
  /** Lines, from 1, by file. */
  unreached: Record<string, number[]>;
  warnings: string[];
};

export type Progress = { phase: string; states: number; hasWin: boolean; seconds: number };
export type Finding = Play & { kind: string; title: string; paragraphs: string[] };
export type Findings = {
  findings: Finding[];
  summary: string;
  remarks: string;
  chart: string | null;
};

/** The page and the Blorb are in base 64. */
export type Release = { page: string; blorb: string; storyBytes: number; warnings: string[] };

type Nothing = Record<never, never>;
type Entry = { entry: string };

export interface Exchanges {
  starter: [{ name: string; ifid: string }, Record<string, string>];
  manual: [Nothing, [string, string][]];
  library: [{ name: string }, string];
  bodyForms: [Nothing, string[]];
  ask: [{ open: string[]; method: string; params: unknown }, unknown];
  diagnose: [
    { open: string[] },
    { lists: { uri: string; diagnostics: Diagnostic[] }[]; next: "quick" | "slow" | "none" },
  ];
  build: [Entry & Play & { carry: boolean }, Scene];
  play: [{ step: string }, Scene];
  takeBack: [Nothing, Scene];
  evaluate: [{ text: string }, { printed: string; scene: Scene | null }];
  explain: [{ turn: number }, Account];
  /** `from` and `to` count the characters that the turn printed. */
  trace: [{ turn: number; from: number; to: number }, { source: string; place: Place } | null];
  world: [Nothing, World];
  map: [Nothing, { svg: string; rooms: string[] } | null];
  test: [Entry, Review];
  bless: [Entry & { turns: [string, number[]][] }, Record<string, string>];
  record: [Entry & Play, string];
  explore: [Entry & { seconds: number; chart: boolean }, Findings];
  publish: [Entry & { ifid: string; attachments: Record<string, string | null> }, Release | { needs: string }];
}

export type Verb = keyof Exchanges;
export type Asked<V extends Verb> = Exchanges[V][0];
export type Answer<V extends Verb> = Exchanges[V][1];
