// The game that is played beside the source, and how it follows the typing.

import { type Engine, EngineLost } from "../engine/client.ts";
import type { Project } from "../files/project.ts";
import type { Answer, Asked, Files, Play, Scene, Turn } from "../protocol.ts";
import { Queue, Signal, recall, remember } from "../support.ts";

/** `edited` has the turns whose replies an edit has just changed. */
export type Update = { scene: Scene; cause: "edit" | "start" | "step" | "tick"; edited: number[] };

type Plays = { present: Play; earlier: Play[] };

const MOST_EARLIER = 20;

export class Session {
  /** The source that is played. */
  entry: string;
  /** Whether an edit keeps the state of play, and does not play the commands again. */
  carries = recall("carries", false);
  turns: Turn[] = [];
  /** Why the game is not that of the source as it stands. */
  failure: Error | null = null;
  /** Counts the builds that have succeeded. */
  builds = 0;
  readonly updated = new Signal<Update>();
  /** An attempt to build has ended, well or badly. */
  readonly settled = new Signal();
  /** Brings the game up to the source. */
  readonly follow: () => Promise<void>;

  #project: Project;
  #engine: Engine;
  #queue = new Queue();
  /** The present one has any steps that the story could not take, which wait for the next edit. */
  #plays: Plays;
  /** Each reply as the author first saw it. */
  #seen: string[] = [];
  /** What the game was last built from, and how many engines had been lost by then. */
  #good: { files: Files; losses: number } | null = null;

  constructor(project: Project, engine: Engine, entry: string) {
    this.#project = project;
    this.#engine = engine;
    this.entry = entry;
    this.#plays = this.#recall();
    this.follow = this.#queue.once(() => this.#build("edit"));
  }

  /** As far as the story has taken it. */
  get play(): Play {
    return { settings: this.#plays.present.settings, steps: this.#plays.present.steps.slice(0, this.#stepsTaken) };
  }

  /** The steps after a fault or an ending. */
  get stepsWaiting(): number {
    return this.#plays.present.steps.length - Math.max(this.turns.length - 1, 0);
  }

  get hasEarlierPlay(): boolean {
    return this.#plays.earlier.length > 0;
  }

  /** What a reply was before the edits that changed it, or nothing if it is the same. */
  formerReply(turn: number): string | undefined {
    return this.turns[turn] && this.#seen[turn] !== replyOf(this.turns[turn]) ? this.#seen[turn] : undefined;
  }

  get changedTurns(): number[] {
    return [...this.turns.keys()].filter((turn) => this.formerReply(turn) !== undefined);
  }

  clearMarks(): void {
    this.#seen = this.turns.map(replyOf);
  }

  /** Plays these steps from the beginning. */
  start(play: Play): Promise<void> {
    return this.#queue.run(() => {
      this.#setAside();
      return this.#begin(play);
    });
  }

  goBackToEarlierPlay(): Promise<void> {
    return this.#queue.run(() => {
      const play = this.#plays.earlier.pop() ?? this.#plays.present;
      // The present one goes to the far end, so that going back again and again comes round to it.
      if (this.#plays.present.steps.length > 0) this.#plays.earlier.unshift(this.#plays.present);
      return this.#begin(play);
    });
  }

  switchTo(entry: string, play?: Play): Promise<void> {
    return this.#queue.run(() => {
      [this.entry, this.#good] = [entry, null];
      this.#plays = this.#recall();
      remember(`entry/${this.#project.id}`, entry);
      this.#show({ from: 0, turns: [], stop: { kind: "quit" }, screen: [], cursor: null, warnings: [] }, "start");
      return this.#begin(play && this.#plays.present.steps.length === 0 ? play : this.#plays.present);
    });
  }

  take(step: string): Promise<void> {
    const isTick = step.startsWith("@wait");
    return this.#queue.run(async () => {
      try {
        await this.#restore();
        this.#goOn(await this.#engine.ask("play", { step }), isTick ? "tick" : "step");
      } catch (error) {
        if (!(error instanceof EngineLost)) throw error;
        // It is played once there is an engine again.
        if (!isTick) this.#keep([...this.#plays.present.steps, step]);
        this.failure = error;
        this.settled.send();
      }
    });
  }

  takeBack(): Promise<void> {
    return this.#queue.run(async () => {
      await this.#restore();
      this.#goOn(await this.#engine.ask("takeBack", {}), "step");
    });
  }

  /** Gives what it printed. */
  evaluate(text: string): Promise<string> {
    return this.#queue.run(async () => {
      await this.#restore();
      const { printed, scene } = await this.#engine.ask("evaluate", { text });
      if (scene) this.#goOn(scene, "step");
      return printed;
    });
  }

  ask<V extends "explain" | "trace" | "world" | "map">(verb: V, request: Asked<V>): Promise<Answer<V>> {
    return this.#queue.run(async () => {
      await this.#restore();
      return this.#engine.ask(verb, request);
    });
  }

  get #stepsTaken(): number {
    return Math.max(this.turns.length - (this.turns.at(-1)?.fault ? 2 : 1), 0);
  }

  #begin({ settings, steps }: Play): Promise<void> {
    [this.#plays.present, this.#seen] = [{ settings, steps }, []];
    this.#keep(steps);
    return this.#build("start");
  }

  async #build(cause: "edit" | "start"): Promise<void> {
    const files = this.#project.snapshot();
    try {
      await this.#buildFrom(files, cause, this.carries && cause === "edit");
      this.failure = null;
    } catch (error) {
      this.failure = error instanceof Error ? error : new Error(String(error));
      // The last version that worked can still be begun again. If even that fails, the first error is the one to show.
      if (cause === "start" && this.#good) await this.#buildFrom(this.#good.files, cause, false).catch(() => {});
    }
    this.settled.send();
  }

  async #buildFrom(files: Files, cause: "edit" | "start", carry: boolean): Promise<void> {
    const scene = await this.#engine.ask("build", { entry: this.entry, ...this.#plays.present, carry }, files);
    this.#good = { files, losses: this.#engine.losses };
    this.builds++;
    this.#show(scene, cause);
  }

  /** A new engine is given the last good game. */
  async #restore(): Promise<void> {
    if (!this.#good) throw new Error("No game is running, as the source has a mistake.");
    if (this.#good.losses !== this.#engine.losses) await this.#buildFrom(this.#good.files, "edit", false);
  }

  /** Play has gone on from the last turn, and so left behind any steps that were waiting. */
  #goOn(scene: Scene, cause: "step" | "tick"): void {
    if (this.stepsWaiting > 0) this.#setAside();
    const turns = [...this.turns.slice(0, scene.from), ...scene.turns];
    this.#keep(turns.flatMap((turn) => turn.step ?? []));
    this.#seen.length = Math.min(this.#seen.length, scene.from);
    this.#show(scene, cause);
  }

  #show(scene: Scene, cause: Update["cause"]): void {
    const [before, edited] = [this.turns, [] as number[]];
    this.turns = [...before.slice(0, scene.from), ...scene.turns];
    for (let turn = scene.from; turn < this.turns.length; turn++) {
      const reply = replyOf(this.turns[turn]);
      this.#seen[turn] ??= reply;
      if (cause === "edit" && before[turn] && replyOf(before[turn]) !== reply) edited.push(turn);
    }
    this.updated.send({ scene, cause, edited });
  }

  #setAside(): void {
    const { present, earlier } = this.#plays;
    const others = earlier.filter((play) => JSON.stringify(play) !== JSON.stringify(present));
    if (present.steps.length > 0) this.#plays.earlier = [...others, present].slice(-MOST_EARLIER);
  }

  #keep(steps: string[]): void {
    this.#plays.present = { ...this.#plays.present, steps };
    remember(`play/${this.#project.id}/${this.entry}`, this.#plays);
  }

  #recall(): Plays {
    return recall(`play/${this.#project.id}/${this.entry}`, { present: { settings: "", steps: [] }, earlier: [] });
  }
}

export function replyOf({ pieces }: Turn): string {
  return pieces.map((piece) => (piece.kind === "text" ? piece.text : "")).join("");
}

export function titleOf(step: string | null): string {
  return step === null ? "The opening" : step;
}
