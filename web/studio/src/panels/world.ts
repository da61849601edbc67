// The world as it stands: its objects, their flags and fields, and the scripts that are running.

import { make } from "#page/dom.js";

import type { World, WorldObject } from "../protocol.ts";
import { Queue, button, element, messageOf, noticingChange, pause } from "../support.ts";
import { withLinks } from "../window/links.ts";
import { orNotify } from "../window/notices.ts";
import { type Row, Tree } from "../window/tree.ts";
import type { Studio } from "./studio.ts";

/** In milliseconds. A game with a clock changes many times a second. */
export const TIME_BETWEEN_DRAWINGS = 250;

export function setUpWorld({ session, tabs, editor, project }: Studio): void {
  let world: World = { objects: [], scripts: [], player: null, room: null };
  /** By object. Two may have one name, but a number would not outlast an edit. */
  let keys: string[] = [];
  const [isNewWorld, isNewDescription] = [noticingChange(), noticingChange()];
  const tree = new Tree(element("objects"), describe);

  async function draw(): Promise<void> {
    try {
      world = await session.ask("world", {});
    } catch (error) {
      isNewDescription(null);
      return element("object").replaceChildren(make("p", {}, messageOf(error)));
    }
    if (isNewWorld(world)) {
      const uses = new Map<string, number>();
      keys = world.objects.map(({ name }) => `${name} ${uses.set(name, (uses.get(name) ?? 0) + 1).get(name)}`);
      tree.show(rowsOf(world, keys));
      const scripts = world.scripts.map((script) => make("li", {}, ...withLinks(script, project, editor)));
      element("scripts").replaceChildren(
        ...(scripts.length > 0 ? scripts : [make("li", { className: "faint" }, "None is running.")]),
      );
    }
    describe();
    await pause(TIME_BETWEEN_DRAWINGS);
  }

  function describe(): void {
    const object: WorldObject | undefined =
      world.objects[keys.indexOf(tree.selected)] ?? world.objects[(world.room ?? 1) - 1];
    if (!isNewDescription([object])) return;
    if (!object) return element("object").replaceChildren(make("p", {}, "This program has no objects."));
    const { name, place, properties } = object;
    const heading = make("h3", {}, place ? button(name, () => orNotify(() => editor.goTo(place)), "link") : name);
    const entries = properties.flatMap(([key, value]) => [make("dt", {}, `:${key}`), make("dd", {}, value)]);
    element("object").replaceChildren(heading, make("dl", {}, ...entries));
  }

  session.updated.listen(tabs.whileShown("world", new Queue().once(draw)));
}

/** The player's room comes first. */
function rowsOf({ objects, player, room }: World, keys: string[]): Row[] {
  const rows = objects.map(({ name, title, properties }, index): Row => {
    const flags = properties.filter(([, value]) => value === "true").map(([key]) => key);
    const note = index + 1 === player ? "the player" : title !== name ? title : "";
    const label = [make("code", {}, name), make("span", {}, ` ${note} `), make("small", {}, flags.join(" "))];
    return { key: keys[index], label, children: [], startsOpen: index + 1 === room || objects[index].parent !== 0 };
  });
  const roots: Row[] = [];
  for (const [index, { parent }] of objects.entries()) {
    if (rows[parent - 1]) rows[parent - 1].children.push(rows[index]);
    else if (index + 1 === room) roots.unshift(rows[index]);
    else roots.push(rows[index]);
  }
  return roots;
}
