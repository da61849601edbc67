// The tabs below the game. Only the panel on show does any work.

import { Signal, element, recall, remember } from "../support.ts";

export type Tab = "guide" | "why" | "world" | "map" | "tests" | "explore" | "manual";

export class Tabs {
  current: Tab = recall("tab", "guide");
  readonly changed = new Signal();

  #names = [...element("tabs").children].map((tab) => tab.id.replace("-tab", "") as Tab);

  constructor() {
    for (const name of this.#names) {
      const tab = element(`${name}-tab`);
      tab.setAttribute("aria-controls", name);
      element(name).setAttribute("aria-labelledby", tab.id);
      tab.addEventListener("click", () => this.show(name));
    }
    element("tabs").addEventListener("keydown", (event) => {
      const at = this.#names.indexOf(this.current);
      const next = ({ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 } as Record<string, number | undefined>)[
        event.key
      ];
      if (next === undefined) return;
      event.preventDefault();
      this.show(this.#names.at(next % this.#names.length) ?? this.current);
      element(`${this.current}-tab`).focus();
    });
  }

  show(shown: Tab): void {
    this.current = shown;
    remember("tab", shown);
    for (const name of this.#names) {
      Object.assign(element(`${name}-tab`), {
        ariaSelected: String(name === shown),
        tabIndex: name === shown ? 0 : -1,
      });
      element(name).hidden = name !== shown;
    }
    this.changed.send();
  }

  /** Gives a function that calls `draw` if the panel is on show. So does coming to the panel. */
  whileShown(name: Tab, draw: () => unknown): () => void {
    const drawIfShown = (): void => void (this.current === name && draw());
    this.changed.listen(drawIfShown);
    return drawIfShown;
  }
}
