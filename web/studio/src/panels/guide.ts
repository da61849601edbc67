// Leading a newcomer to a first change. Each step is ticked off when it has been done, in whatever way.

import { EditorView } from "@codemirror/view";

import { element, onClick, recall, remember, setText } from "../support.ts";
import { orNotify } from "../window/notices.ts";
import type { Manual } from "./manual.ts";
import type { Studio } from "./studio.ts";

const STEPS = ["play", "click", "change", "add", "test"];

export function setUpGuide({ home, project, editor, session, pane, tabs }: Studio, manual: Manual): void {
  const done = new Set(recall<string[]>("guide", []));

  function draw(): void {
    const next = STEPS.find((step) => !done.has(step));
    for (const step of STEPS) {
      Object.assign(element(`guide-${step}`), {
        className: done.has(step) ? "done" : "",
        ariaCurrent: step === next ? "step" : "false",
      });
    }
    element("guide-end").hidden = next !== undefined;
    setText(
      "guide-news",
      done.size > 0 ? `Done. ${element(`guide-${next ?? "end"}`).querySelector("b")?.textContent}` : "",
    );
  }

  function finish(step: string): void {
    if (done.has(step)) return;
    done.add(step);
    remember("guide", [...done]);
    draw();
    element("guide").querySelector('[aria-current="step"]')?.scrollIntoView({ block: "nearest" });
  }

  /** It goes in the room where the game starts, so that the opening shows it. */
  async function addThing(): Promise<void> {
    const source = project.text(session.entry);
    const { objects, room } = await session.ask("world", {});
    if (!room) throw new Error("This game has no rooms to put a thing in.");
    const place = /:start\s+([^\s()]+)/.exec(source)?.[1] ?? objects[room - 1].name;
    editor.open(session.entry);
    const { view } = editor;
    const insert = source.includes("(thing umbrella")
      ? ""
      : `\n(thing umbrella "red umbrella" "It has seen better days." :in ${place})\n`;
    const from = view.state.doc.length;
    const selection = {
      anchor: from + Math.max(insert.indexOf("red"), 0),
      head: from + Math.max(insert.indexOf('" "'), 0),
    };
    view.dispatch({ changes: { from, insert }, selection, effects: EditorView.scrollIntoView(from, { y: "center" }) });
    view.focus();
    finish("add");
  }

  const command = project.text(session.entry).includes("flowerpot") ? "examine flowerpot" : "look";
  setText("guide-command", command);
  setText("guide-home", home.explanation);
  onClick("guide-play-do", () => orNotify(() => session.take(`> ${command}`)));
  onClick("guide-click-do", () => pane.frame.pickLastSentence());
  onClick("guide-add-do", () => orNotify(addThing));
  onClick("guide-test-do", () => {
    tabs.show("tests");
    element("tests-tab").focus();
  });
  onClick("guide-tutorial", () => manual.open("docs/tutorial.md"));
  onClick("guide-about", () => manual.open("docs/studio.md"));

  let hasTyped = false;
  editor.typed.listen(() => (hasTyped = true));
  session.updated.listen(({ cause, edited }) => {
    if (cause === "step") finish("play");
    if (edited.length > 0 && hasTyped) finish("change");
  });
  pane.picked.listen(({ offset }) => offset !== null && finish("click"));
  tabs.whileShown("tests", () => done.has("change") && finish("test"));
  draw();
}
