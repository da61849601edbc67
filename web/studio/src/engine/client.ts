// Asking an engine things. One that dies or hangs is replaced, and the next is given all the files again.

import type { Answer, Asked, Content, Files, Progress, Verb } from "../protocol.ts";
import { Queue } from "../support.ts";

/** A worker, or a socket to the program. */
export interface Channel {
  /** Only a request that `canStop` heeds `stop`. */
  send(message: string, canStop: boolean): void;
  stop(): void;
  close(): void;
}

export type Connect = (onMessage: (message: string) => void, onEnd: (reason: string) => void) => Promise<Channel>;

/** The request was not at fault, or at least got no answer. */
export class EngineLost extends Error {}

type Reply = { answer?: unknown; error?: string; progress?: Progress };

export class Engine {
  /** Counts the engines that have gone, and with them any game that they were playing. */
  losses = 0;
  onProgress: (progress: Progress) => void = () => {};

  #connect: Connect;
  #patience: number;
  #queue = new Queue();
  #channel: Channel | null = null;
  #known: Files = new Map();
  #waiting: { resolve: (reply: Reply) => void; reject: (error: Error) => void } | null = null;

  /** An engine that says nothing for `patience` seconds is given up. */
  constructor(connect: Connect, patience: number) {
    this.#connect = connect;
    this.#patience = patience;
  }

  /** With no `files`, those of the last request stand. */
  ask<V extends Verb>(verb: V, request: Asked<V>, files?: Files): Promise<Answer<V>> {
    return this.#queue.run(async () => {
      const channel = (this.#channel ??= await this.#open());
      const reply = new Promise<Reply>((resolve, reject) => (this.#waiting = { resolve, reject }));
      channel.send(JSON.stringify({ do: verb, ...request, files: this.#changes(files) }), verb === "explore");
      const giveUp = (): void => this.end(`This took over ${this.#patience} seconds, and was stopped.`);
      const timer = Number.isFinite(this.#patience) ? setTimeout(giveUp, 1000 * this.#patience) : 0;
      const { answer, error } = await reply.finally(() => clearTimeout(timer));
      if (error !== undefined) throw new Error(error);
      return answer as Answer<V>;
    });
  }

  /** Asks for the present request to end early, with what it has found. */
  stop(): void {
    this.#channel?.stop();
  }

  /** Ends the engine at once, which also frees its memory. */
  end(reason: string): void {
    this.#channel?.close();
    this.#waiting?.reject(new EngineLost(reason));
    [this.#channel, this.#waiting, this.#known] = [null, null, new Map()];
    this.losses++;
  }

  #open(): Promise<Channel> {
    const losses = this.losses;
    const onMessage = (message: string): void => {
      const reply: Reply = JSON.parse(message);
      if (reply.progress) this.onProgress(reply.progress);
      else this.#waiting?.resolve(reply);
    };
    return this.#connect(onMessage, (reason) => losses === this.losses && this.end(reason));
  }

  #changes(files: Files = this.#known): Record<string, Content | null> {
    const changes: Record<string, Content | null> = {};
    for (const name of this.#known.keys()) if (!files.has(name)) changes[name] = null;
    for (const [name, content] of files) if (this.#known.get(name) !== content) changes[name] = content;
    this.#known = files;
    return changes;
  }
}
