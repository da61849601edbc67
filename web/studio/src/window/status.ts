// Saying where the work is kept, and plainly when it is not.

import type { Editor } from "../editor/editor.ts";
import type { Project } from "../files/project.ts";
import { Unreachable } from "../files/store.ts";
import type { Home } from "../homes.ts";
import { button, element, messageOf, onClick, setText } from "../support.ts";
import { post } from "./notices.ts";

export function showStatus(project: Project, home: Home, editor: Editor): void {
  const draw = (): void => {
    const { failure, hasUnsaved } = project;
    setText("saved", !hasUnsaved ? `Saved ${home.where}` : failure ? "Not saved" : "Saving…");
    element("saved").className = failure && hasUnsaved ? "bad" : "";
    element("trouble").hidden = !failure;
    setText("trouble-text", failure ? `${cause(failure)} ${hasUnsaved ? consequence(project) : ""}` : "");
  };
  project.statusChanged.listen(draw);
  draw();
  onClick("rescue", () => home.downloadZip(project));
  project.keptAside.listen(({ name, copy }) => {
    const message = `${name} was changed elsewhere while you were changing it here. That version stands, and yours is kept in ${copy}.`;
    post(
      message,
      button("Open yours", () => editor.open(copy)),
    );
  });
}

function cause(failure: unknown): string {
  if (failure instanceof Unreachable) return "The zlisp program has stopped. Run “zlisp studio” again to go on.";
  if (failure instanceof DOMException && failure.name === "QuotaExceededError")
    return "This browser has no more room. Delete a game that you have downloaded.";
  return `The files cannot be saved: ${messageOf(failure)}.`;
}

function consequence(project: Project): string {
  return project.hasOnlyInMemory
    ? "Your latest changes are only in this tab: download them before you close it."
    : "Your latest changes are kept in this browser, and will be saved as soon as they can be.";
}
