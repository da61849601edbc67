// Choosing, making, renaming and deleting files.

import { byId, make } from "#page/dom.js";

import type { Project } from "../files/project.ts";
import { button, element, noticingChange, onClick, remember } from "../support.ts";
import { askFor, isConfirmed } from "../window/dialogs.ts";
import { orNotify } from "../window/notices.ts";
import type { Editor } from "./editor.ts";
import { LIBRARY } from "./places.ts";

const MOST_TABS = 4;

export function setUpFileBar(editor: Editor, project: Project): void {
  const chooser = byId("file-list", HTMLSelectElement);
  /** The files that were opened lately, in the order of their tabs. */
  let tabs: string[] = [];
  const isNew = noticingChange();

  function draw(): void {
    const { names } = project;
    tabs = tabs.filter((name) => names.includes(name) || name.startsWith(LIBRARY));
    if (!tabs.includes(editor.name)) tabs.push(editor.name);
    // The first is most likely the game's main file.
    if (tabs.length > MOST_TABS) tabs.splice(1, 1);
    if (!isNew([names, tabs, editor.name])) return;
    chooser.replaceChildren(new Option("All files", "", true, true), ...names.map((name) => new Option(name, name)));
    element("file-tabs").replaceChildren(...tabs.map(tabFor));
    element("library-note").hidden = !editor.name.startsWith(LIBRARY);
    for (const id of ["rename-file", "delete-file"])
      byId(id, HTMLButtonElement).disabled = !names.includes(editor.name);
    remember(`file/${project.id}`, editor.name);
  }

  function tabFor(name: string): HTMLElement {
    const tab = button(name.replace(LIBRARY, "").split("/").at(-1) ?? name, () => open(name));
    return make("li", {}, Object.assign(tab, { title: name, ariaCurrent: String(name === editor.name) }));
  }

  function open(name: string): void {
    editor.open(name);
    editor.view.focus();
  }

  async function askForName(
    heading: string,
    name: string,
    verb: string,
    act: (name: string) => unknown,
  ): Promise<void> {
    await askFor(heading, "File name", name, verb, async (typed) => {
      const whole = /\.\w+$/.test(typed) ? typed : `${typed}.zl`;
      if (project.objectionTo(whole)) throw new Error(project.objectionTo(whole));
      await act(whole);
      editor.open(whole);
    });
    editor.view.focus();
  }

  // The arrow keys change a closed list at once, so it keeps its choice and the focus until it is left.
  chooser.addEventListener("change", () => {
    const name = chooser.value;
    if (name) editor.open(name);
    chooser.value = name;
  });
  chooser.addEventListener("blur", () => (chooser.value = ""));
  onClick("new-file", () => askForName("New file", "", "Make it", (name) => project.write(name, firstLine(name))));
  onClick("rename-file", () =>
    askForName("Rename this file", editor.name, "Rename", (name) => project.rename(editor.name, name)),
  );
  onClick("delete-file", async () => {
    const name = editor.name;
    if (await isConfirmed(`Delete ${name}?`, "It cannot be brought back.", "Delete"))
      await orNotify(() => project.remove(name));
  });
  editor.opened.listen(draw);
  project.changed.listen(draw);
}

function firstLine(name: string): string {
  return name.endsWith(".zl") ? `; To make this a part of the game, add (include "${name}") to its main file.\n\n` : "";
}
