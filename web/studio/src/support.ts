// Small things that every part of the studio uses.

import { byId, make } from "#page/dom.js";
import { attempt } from "#page/storage.js";

export class Signal<T = void> {
  #listeners: ((value: T) => void)[] = [];

  listen(listener: (value: T) => void): void {
    this.#listeners.push(listener);
  }

  send(value: T): void {
    for (const listener of this.#listeners) listener(value);
  }
}

/** Runs tasks one at a time, in order. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();

  run<T>(task: () => Promise<T>): Promise<T> {
    const outcome = this.#last.then(task);
    this.#last = outcome.catch(() => {});
    return outcome;
  }

  /** Gives a function that queues `task`, unless it is already waiting for its turn. */
  once(task: () => Promise<void>): () => Promise<void> {
    let waiting: Promise<void> | null = null;
    return () =>
      (waiting ??= this.run(() => {
        waiting = null;
        return task();
      }));
  }
}

/** Gives a function that says whether a value differs from the last that it was given. */
export function noticingChange(): (value: unknown) => boolean {
  let last = "";
  return (value) => {
    const before = last;
    last = JSON.stringify(value);
    return last !== before;
  };
}

/** The number is the version of all that the studio keeps in `localStorage` and `sessionStorage`. */
export const STORED = "zlisp-studio/1/";

/** This tab's own value comes first, and then whichever tab's was last kept. */
export function recall<T>(name: string, usual: T): T {
  const read = (area: () => Storage): T | undefined => attempt(() => JSON.parse(area().getItem(STORED + name) ?? ""));
  return read(() => sessionStorage) ?? read(() => localStorage) ?? usual;
}

export function remember(name: string, value: unknown): void {
  attempt(() => sessionStorage.setItem(STORED + name, JSON.stringify(value)));
  attempt(() => localStorage.setItem(STORED + name, JSON.stringify(value)));
}

/** What is half typed there outlasts a reload. */
export function keepTyping(field: HTMLInputElement, name: string): void {
  field.value = recall(name, "");
  addEventListener("pagehide", () => remember(name, field.value));
}

export function element(id: string): HTMLElement {
  return byId(id, HTMLElement);
}

export function onClick(id: string, action: () => unknown): void {
  element(id).addEventListener("click", () => action());
}

export function button(label: string, action: () => unknown, className = ""): HTMLButtonElement {
  return make("button", { type: "button", className, onclick: () => void action() }, label);
}

/** Leaves the same text alone, which a screen reader would say again. */
export function setText(id: string, text: string): void {
  if (element(id).textContent !== text) element(id).textContent = text;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function counted(count: number, one: string, several = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : several}`;
}

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** A version 4 UUID. `crypto.randomUUID` is missing on a host without HTTPS. */
export function newId(): string {
  const digit = (): number => crypto.getRandomValues(new Uint8Array(1))[0] & 15;
  const fill = (blank: string): string => (blank === "x" ? digit() : 8 | (digit() & 3)).toString(16).toUpperCase();
  return "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, fill);
}
