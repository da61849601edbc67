// The map that `zlisp map` draws, with the player on it.

import { byId, make } from "#page/dom.js";

import type { World } from "../protocol.ts";
import { Queue, element, messageOf, pause, setText } from "../support.ts";
import { orNotify } from "../window/notices.ts";
import type { Studio } from "./studio.ts";
import { TIME_BETWEEN_DRAWINGS } from "./world.ts";

/** The picture has styles of its own, so it lives in a shadow tree. These give it the studio's colours. */
const STYLE = `
  svg { display: block; margin: auto } svg.fitted { max-width: 100%; max-height: 100%; }
  svg text { fill: var(--text) } svg .title { display: none } svg .paper { fill: none }
  svg .room rect, svg .door { fill: var(--raised) } svg .locked, svg .door-name text { fill: var(--accent) }
  svg .room rect, svg .way, svg .mark { stroke: var(--faint) } svg .head { fill: var(--faint) }
  svg .halo, svg .door-name .backing { stroke: var(--page) } svg .mark, svg .door-name .backing { fill: var(--page) }
  svg .dark rect { fill: #3d3a44 } svg .start rect, svg .door { stroke: var(--accent) }
  svg .here rect { fill: var(--accent) } svg .here text { fill: var(--page); font-weight: bold }
  svg .dark:not(.here) text, svg .tag text { fill: #fff } svg .room:has(title) { cursor: pointer }`;

export function setUpMap({ session, tabs, editor }: Studio): void {
  const [picture, fit] = [element("map-picture").attachShadow({ mode: "open" }), byId("map-fit", HTMLInputElement)];
  let drawn = { build: -1, svg: "", rooms: [] as string[] };
  let world: World | null = null;
  const shapes = (): Element[] => [...picture.querySelectorAll(".room")].slice(0, drawn.rooms.length);

  async function draw(): Promise<void> {
    try {
      if (drawn.build !== session.builds) await drawRooms(session.builds);
      world = await session.ask("world", {});
      showPlayer(world.objects[(world.room ?? 0) - 1]);
    } catch (error) {
      setText("map-note", messageOf(error));
    }
    await pause(TIME_BETWEEN_DRAWINGS);
  }

  async function drawRooms(build: number): Promise<void> {
    const { svg, rooms } = (await session.ask("map", {})) ?? { svg: "", rooms: [] };
    if (svg !== drawn.svg) {
      const shape = svg ? [new DOMParser().parseFromString(svg, "image/svg+xml").documentElement] : [];
      picture.replaceChildren(...shape, make("style", {}, STYLE));
    }
    drawn = { build, svg, rooms };
  }

  function showPlayer(room?: { name: string; title: string }): void {
    picture.querySelector("svg")?.classList.toggle("fitted", fit.checked);
    setText(
      "map-note",
      !drawn.svg ? "This game has no rooms." : room ? `The player is in ${room.title || room.name}.` : "",
    );
    const [left, here] = [picture.querySelector(".here"), shapes()[drawn.rooms.indexOf(room?.name ?? "")]];
    if (left === here) return;
    left?.classList.remove("here");
    here?.classList.add("here");
    if (!here) return;
    const [view, box] = [element("map-picture").getBoundingClientRect(), here.getBoundingClientRect()];
    element("map-picture").scrollBy(
      box.x + box.width / 2 - view.x - view.width / 2,
      box.y + box.height / 2 - view.y - view.height / 2,
    );
  }

  const refresh = tabs.whileShown("map", new Queue().once(draw));
  session.updated.listen(refresh);
  fit.addEventListener("change", () => {
    picture.querySelector(".here")?.classList.remove("here");
    refresh();
  });
  picture.addEventListener("click", ({ target }) => {
    const name = drawn.rooms[shapes().findIndex((shape) => shape.contains(target as Node))];
    const place = world?.objects.find((object) => object.name === name)?.place;
    if (place) void orNotify(() => editor.goTo(place));
  });
}
