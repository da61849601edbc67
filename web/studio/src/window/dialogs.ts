// Asking the author things. Each dialog is made for the occasion, and gone once it is answered.

import { make } from "#page/dom.js";

import { button, messageOf } from "../support.ts";

/** `fill` is given a function that closes it. */
export function converse(heading: string, fill: (close: () => void) => (Node | string)[]): Promise<void> {
  const dialog = make("dialog", { ariaLabel: heading });
  dialog.append(make("h2", {}, heading), ...fill(() => dialog.close()));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.remove())));
}

export function tell(heading: string, ...body: (Node | string)[]): Promise<void> {
  return converse(heading, (close) => [...body, make("footer", {}, button("Close", close))]);
}

export async function isConfirmed(heading: string, text: string, verb: string): Promise<boolean> {
  let isYes = false;
  await converse(heading, (close) => {
    const agree = (): void => {
      isYes = true;
      close();
    };
    return [
      make("p", {}, text),
      make("footer", {}, button(verb, agree, "usual"), Object.assign(button("Cancel", close), { autofocus: true })),
    ];
  });
  return isYes;
}

/** If `act` fails, the dialog stays, with the reason and with what was typed. */
export function askFor(
  heading: string,
  label: string,
  value: string,
  verb: string,
  act: (answer: string) => Promise<void>,
): Promise<void> {
  return converse(heading, (close) => {
    const field = document.createElement("input");
    Object.assign(field, { value, required: true, spellcheck: false, autocomplete: "off" });
    field.addEventListener("focus", () => field.select());
    const problem = make("p", { role: "alert", className: "bad" });
    const submit = make("button", { className: "usual" }, verb);
    const form = document.createElement("form");
    form.append(make("label", {}, label, field), problem, make("footer", {}, submit, button("Cancel", close)));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (!field.value.trim()) return;
      submit.disabled = true;
      act(field.value.trim())
        .then(close, (error) => (problem.textContent = messageOf(error)))
        .finally(() => (submit.disabled = false));
    });
    return [form];
  });
}
