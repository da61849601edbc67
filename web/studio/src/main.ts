// Puts the studio together.

import { openSearchPanel } from "@codemirror/search";

import { Assistant } from "./editor/assistant.ts";
import { Editor } from "./editor/editor.ts";
import { setUpFileBar } from "./editor/filebar.ts";
import { Problems } from "./editor/problems.ts";
import { Engine, EngineLost } from "./engine/client.ts";
import { Project } from "./files/project.ts";
import { isSource } from "./files/store.ts";
import { GamePane } from "./game/pane.ts";
import { Session } from "./game/session.ts";
import { type Home, findHome } from "./homes.ts";
import { setUpExplore } from "./panels/explore.ts";
import { setUpGuide } from "./panels/guide.ts";
import { Manual } from "./panels/manual.ts";
import { setUpMap } from "./panels/map.ts";
import { setUpPublishing } from "./panels/publish.ts";
import { setUpRepl } from "./panels/repl.ts";
import type { Studio } from "./panels/studio.ts";
import { Tests } from "./panels/tests.ts";
import { setUpWhy } from "./panels/why.ts";
import { setUpWorld } from "./panels/world.ts";
import { element, messageOf, onClick, pause, recall, setText } from "./support.ts";
import { setUpAppearance, setUpPaneKeys } from "./window/layout.ts";
import { orNotify } from "./window/notices.ts";
import { showStatus } from "./window/status.ts";
import { Tabs } from "./window/tabs.ts";

/** In seconds. The compiler and the machine give up on endless work long before this. */
const PATIENCE = 60;
/** In milliseconds: how long the search for mistakes makes way for the game. */
const GAME_FIRST = 400;

async function start(): Promise<void> {
  const loaded = new Promise((resolve) => addEventListener("load", resolve));
  setUpAppearance();
  const home = await findHome();
  const project = await Project.open(home.id, home.store);
  await loaded;

  const editing = new Engine(home.connect, PATIENCE);
  const editor = new Editor(project, editing);
  const session = new Session(project, new Engine(home.connect, PATIENCE), firstEntry(home, project));
  const studio: Studio = {
    home,
    project,
    editor,
    session,
    pane: new GamePane(session, project, editor),
    tabs: new Tabs(),
  };
  const problems = setUpEditing(studio, editing);
  setUpPanels(studio, editing);
  followEdits(studio, problems);
  showStatus(project, home, editor);

  const lastFile = recall(`file/${project.id}`, "");
  editor.open(project.names.includes(lastFile) ? lastFile : session.entry);
  project.start();
  await Promise.all([session.switchTo(session.entry), orNotify(() => editor.learnIndentation())]);
  studio.tabs.show(studio.tabs.current);
  document.body.classList.remove("starting");
}

/** A reload goes on with the game that was chosen, but the program opens the one that it was given. */
function firstEntry(home: Home, project: Project): string {
  const [visit] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const chosen = !home.isOnDisk || visit?.type === "reload" ? recall(`entry/${project.id}`, "") : "";
  return [chosen, home.entry].find((name) => project.names.includes(name)) ?? anyGame(project) ?? home.entry;
}

function anyGame(project: Project): string | undefined {
  return project.games.sort((a, b) => a.split("/").length - b.split("/").length)[0];
}

function setUpEditing({ editor, project, session }: Studio, engine: Engine): Problems {
  const openFiles = (): string[] => [session.entry, editor.name].filter(isSource);
  const assistant = new Assistant(editor, project, engine, openFiles);
  editor.assistance = assistant.extension;
  setUpFileBar(editor, project);
  onClick("find", () => openSearchPanel(editor.view));
  onClick("describe", () => orNotify(() => assistant.describe()));
  onClick("definition", () => orNotify(() => assistant.goToDefinition()));
  onClick("rename", () => orNotify(() => assistant.rename()));
  onClick("tidy", () => orNotify(() => assistant.tidy()));
  return new Problems(editor, project, engine, openFiles);
}

function setUpPanels(studio: Studio, engine: Engine): void {
  const { home, project, editor, pane, tabs } = studio;
  for (const setUp of [setUpWhy, setUpWorld, setUpRepl, setUpMap, setUpExplore, setUpPublishing]) setUp(studio);
  new Tests(studio);
  setUpGuide(studio, new Manual(studio, engine));
  document.title = `${home.name} – zlisp studio`;
  setText("game-name", home.name);
  onClick("manage", () => orNotify(() => home.manage(project)));
  setUpPaneKeys(
    [window, pane.window],
    [
      ["left", () => editor.view.focus()],
      [
        "play",
        () =>
          pane.window.document.body.dataset.wants === "nothing"
            ? element("restart").focus()
            : pane.frame.keyboard.focus(),
      ],
      ["panels", () => element(`${tabs.current}-tab`).focus()],
    ],
  );
}

function followEdits({ project, session }: Studio, problems: Problems): void {
  const follow = async (): Promise<void> => {
    const successor = project.names.includes(session.entry) ? undefined : anyGame(project);
    await Promise.race([successor ? session.switchTo(successor) : session.follow(), pause(GAME_FIRST)]);
    await problems.look();
  };
  project.changed.listen(({ name }) => isSource(name) && follow());
  // The program has been started again.
  let wasFailing = false;
  project.statusChanged.listen(() => {
    if (wasFailing && !project.failure && session.failure instanceof EngineLost) void follow();
    wasFailing = project.failure !== null;
  });
}

start().catch((error) => setText("starting", `The studio could not start. ${messageOf(error)}`));
