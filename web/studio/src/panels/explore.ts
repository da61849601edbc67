// A search for endings, dead ends and faults, in an engine of its own so that writing can go on.

import { byId, download, make } from "#page/dom.js";

import { Engine } from "../engine/client.ts";
import type { Finding, Findings } from "../protocol.ts";
import { button, counted, element, messageOf, onClick, setText } from "../support.ts";
import { withLinks } from "../window/links.ts";
import type { Studio } from "./studio.ts";

/** In milliseconds: how long a search that has been told to stop may take over its report. */
const TIME_TO_STOP = 20_000;
const TONES: Record<string, string | undefined> = {
  win: "good",
  "dead end": "bad",
  fault: "bad",
  "likely dead end": "wary",
  undecided: "wary",
};

export function setUpExplore({ home, project, session, editor, pane }: Studio): void {
  const [bar, control] = [byId("explore-progress", HTMLProgressElement), element("explore-start")];
  let search: { engine: Engine; timer: number } | null = null;

  async function explore(): Promise<void> {
    const [engine, { entry }] = [new Engine(home.connect, Infinity), session];
    const [seconds, chart] = [
      Number(byId("explore-time", HTMLSelectElement).value),
      byId("explore-chart", HTMLInputElement).checked,
    ];
    search = { engine, timer: 0 };
    Object.assign(bar, { hidden: false, max: seconds, value: 0 });
    control.textContent = "Stop";
    setText("explore-summary", "Exploring…");
    element("findings").replaceChildren();
    engine.onProgress = ({ phase, states, hasWin, seconds }) => {
      bar.value = seconds;
      setText(
        "explore-phase",
        `${phase}: ${counted(states, "state")}, ${Math.floor(seconds)} s${hasWin ? "; it has a win" : ""}`,
      );
      // A request to stop that came before the engine was ready went unheard.
      if (search?.timer) engine.stop();
    };
    try {
      show(await engine.ask("explore", { entry, seconds, chart }, project.snapshot()), entry, chart);
    } catch (error) {
      setText("explore-summary", "The game could not be explored.");
      element("findings").append(make("pre", {}, ...withLinks(messageOf(error), project, editor)));
    }
    clearTimeout(search.timer);
    engine.end("");
    [search, bar.hidden, control.textContent] = [null, true, "Explore"];
    setText("explore-phase", "");
  }

  function show({ findings, summary, remarks, chart }: Findings, entry: string, wantedChart: boolean): void {
    setText("explore-summary", summary);
    const parts: HTMLElement[] = findings.map((finding) => cardFor(finding, entry));
    if (chart) {
      const picture = make("img", {
        alt: "Which puzzles must come before which",
        src: `data:image/svg+xml,${encodeURIComponent(chart)}`,
      });
      parts.push(
        make(
          "figure",
          {},
          picture,
          button("Download the chart", () => download("chart.svg", chart)),
        ),
      );
    } else if (wantedChart) {
      parts.push(make("p", {}, "There is no chart, as it needs a win and time to study it."));
    }
    const rest = make("pre", {}, ...withLinks(remarks, project, editor));
    parts.push(make("details", {}, make("summary", {}, "What was never reached, and how far the search got"), rest));
    element("findings").replaceChildren(...parts);
  }

  function cardFor({ kind, title, paragraphs: [moves, ...notes], ...play }: Finding, entry: string): HTMLElement {
    const replay = async (): Promise<void> => {
      if (session.entry !== entry) await session.switchTo(entry);
      await session.start(play);
      pane.frame.keyboard.focus();
    };
    const heading = make(
      "h3",
      {},
      make("span", { className: TONES[kind] ?? "" }, `${kind}: `),
      ...withLinks(title, project, editor),
    );
    const control = Object.assign(button("Replay", replay), { ariaLabel: `Replay the ${kind}: ${title}` });
    const said = notes.map((note) => make("p", {}, ...withLinks(note, project, editor)));
    return make(
      "article",
      {},
      make("div", { className: "row" }, heading, control),
      make("p", { className: "faint" }, moves),
      ...said,
    );
  }

  onClick("explore-start", () => {
    if (!search) return explore();
    const { engine } = search;
    engine.stop();
    setText("explore-summary", "Stopping…");
    search.timer ||= setTimeout(() => engine.end("It was stopped before it had anything to report."), TIME_TO_STOP);
  });
}
