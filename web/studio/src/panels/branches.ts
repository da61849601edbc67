// Transcripts as one tree of commands: those that begin alike share their turns until they part.

import { make } from "#page/dom.js";

import { titleOf } from "../game/session.ts";
import type { Play, TestedTurn, Transcript } from "../protocol.ts";
import { counted } from "../support.ts";
import type { Row } from "../window/tree.ts";

/** One turn of one transcript. */
export type Visit = TestedTurn & { file: string; index: number };

export type Knot = {
  /** It outlasts a change to any other branch. */
  key: string;
  settings: string;
  step: string | null;
  parent: Knot | null;
  next: Map<string, Knot>;
  /** None if only the present play has come here. */
  visits: Visit[];
};

/** A longer run starts closed, so that the shape of the tree can be seen. */
const LONGEST_OPEN_RUN = 8;

export class Branches {
  readonly knots = new Map<string, Knot>();
  /** One for each set of settings. */
  #roots = new Map<string, Knot>();
  #playersKnot: Knot;

  constructor(transcripts: Transcript[], play: Play) {
    for (const { file, settings, turns } of transcripts) {
      let knot: Knot | null = null;
      for (const [index, turn] of turns.entries()) {
        knot = this.#grow(knot, settings, turn.step, `${file} ${index}`);
        knot.visits.push({ ...turn, file, index });
      }
    }
    this.#playersKnot = this.#grow(null, play.settings, null, "play");
    for (const [index, step] of play.steps.entries())
      this.#playersKnot = this.#grow(this.#playersKnot, play.settings, step, `play ${index}`);
  }

  /** Whether no transcript holds all of the present play. */
  get hasUnkeptPlay(): boolean {
    return this.#playersKnot.visits.length === 0;
  }

  get troubled(): Knot[] {
    return [...this.knots.values()].filter(isTroubled);
  }

  /** A row for each run of turns without a fork. It holds those turns, and then the runs that go on from them. */
  rows(): Row[] {
    const roots = [...this.#roots.values()];
    return roots.map((root) => this.#runFrom(root, roots.length === 1).row);
  }

  #grow(parent: Knot | null, settings: string, step: string | null, key: string): Knot {
    const [siblings, name] = parent ? [parent.next, step ?? ""] : [this.#roots, settings];
    const knot = siblings.get(name) ?? { key, settings, step, parent, next: new Map(), visits: [] };
    siblings.set(name, knot);
    this.knots.set(knot.key, knot);
    return knot;
  }

  #runFrom(first: Knot, isAlone: boolean): { row: Row; troubles: number } {
    const run = [first];
    let after = [...first.next.values()];
    // What no test has is a branch of its own, even where it only goes on from one.
    while (after.length === 1 && isKept(after[0]) === isKept(first)) {
      run.push(after[0]);
      after = [...after[0].next.values()];
    }
    const forks = after.map((knot) => this.#runFrom(knot, false));
    const troubles = forks.reduce((sum, fork) => sum + fork.troubles, run.filter(isTroubled).length);
    const files = [...new Set(first.visits.map((visit) => shortName(visit.file)))];
    const owner =
      files.length === 0 ? "your play, in no test yet" : files.length === 1 ? files[0] : counted(files.length, "test");
    const name = first.parent ? titleOf(first.step) : `From the start ${first.settings.replaceAll("\n", " ")}`;
    const label = [
      sign(troubles > 0 ? "differs" : isKept(first) ? "passes" : "new"),
      make("b", {}, name),
      make("small", {}, ` ${counted(run.length, "turn")}, ${owner}`),
    ];
    const children = [...run.map((knot) => this.#rowOf(knot)), ...forks.map((fork) => fork.row)];
    const startsOpen =
      isAlone || !isKept(first) || (run.length <= LONGEST_OPEN_RUN && (forks.length > 0 || troubles > 0));
    return { row: { key: `run ${first.key}`, label, children, startsOpen }, troubles };
  }

  #rowOf(knot: Knot): Row {
    const verdict = isTroubled(knot)
      ? "differs"
      : !isKept(knot)
        ? "new"
        : knot.visits[0].actual === null
          ? "not reached"
          : "passes";
    const label = [
      sign(verdict),
      titleOf(knot.step),
      ...(knot === this.#playersKnot ? [make("small", {}, " you are here")] : []),
    ];
    return { key: knot.key, label, children: [] };
  }
}

export function differs({ expected, actual }: TestedTurn): boolean {
  return actual !== null && actual !== expected;
}

export function playTo(last: Knot): Play {
  const steps: string[] = [];
  for (let knot: Knot | null = last; knot?.step; knot = knot.parent) steps.push(knot.step);
  return { settings: last.settings, steps: steps.reverse() };
}

/** Without the name of the game, if it has one of its own. */
function shortName(transcript: string): string {
  return transcript.replace(/\.transcript$/, "").replace(/^.*[./]/, "");
}

function isKept(knot: Knot): boolean {
  return knot.visits.length > 0;
}

function isTroubled(knot: Knot): boolean {
  return knot.visits.some((visit) => differs(visit) || visit.fault);
}

const SIGNS = { passes: ["✓", "good"], differs: ["✗", "bad"], new: ["+", "faint"], "not reached": ["·", "faint"] };

export function sign(verdict: keyof typeof SIGNS): HTMLElement {
  const [mark, colour] = SIGNS[verdict];
  return make("span", { className: `sign ${colour}`, role: "img", ariaLabel: `${verdict}:` }, mark);
}
