// What the studio tells the author outside any pane.

import { make } from "#page/dom.js";

import { button, element, messageOf } from "../support.ts";

let passing: HTMLElement | null = null;

/** It stays until it is closed. */
export function post(message: string, ...actions: HTMLElement[]): HTMLElement {
  const notice: HTMLElement = make(
    "div",
    {},
    make("p", {}, message),
    ...actions,
    button("Close", () => notice.remove()),
  );
  element("notices").append(notice);
  return notice;
}

/** It also goes when the next comes, or after a while. */
export function notify(message: string): void {
  passing?.remove();
  const notice = (passing = post(message));
  setTimeout(() => notice.remove(), 15_000);
}

export function orNotify(action: () => Promise<unknown>): Promise<void> {
  return action().then(
    () => {},
    (error) => notify(messageOf(error)),
  );
}
