// The shape of the window: its dividers, its theme, its menu, and going from pane to pane by keyboard.

import { byId } from "#page/dom.js";

import { element, onClick, recall, remember } from "../support.ts";

const [LEAST_SHARE, MOST_SHARE] = [15, 85];

export function setUpAppearance(): void {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const frame = byId("game-frame", HTMLIFrameElement);
  let chosen = recall("theme", "");
  const theme = (): string => chosen || (systemIsDark.matches ? "dark" : "light");
  const apply = (): void => {
    for (const page of [document, frame.contentDocument]) page?.documentElement?.setAttribute("data-theme", theme());
    element("theme").ariaPressed = String(theme() === "dark");
  };
  onClick("theme", () => {
    chosen = theme() === "dark" ? "light" : "dark";
    remember("theme", chosen);
    apply();
  });
  systemIsDark.addEventListener("change", apply);
  frame.addEventListener("load", apply);
  apply();

  setUpDivider("columns-divider", "--left", 50, true);
  setUpDivider("rows-divider", "--top", 52, false);
  onClick("enlarge", () => enlargeTools(element("enlarge").ariaPressed !== "true"));
  setUpMenu(byId("menu", HTMLDetailsElement));
}

/** They then take the game's room too. */
export function enlargeTools(isEnlarged: boolean): void {
  element("enlarge").ariaPressed = String(element("right").classList.toggle("enlarged", isEnlarged));
}

/** F6 goes to the next pane, and with Shift to the last. */
export function setUpPaneKeys(windows: Window[], panes: [id: string, focus: () => void][]): void {
  const keyDown = (event: KeyboardEvent): void => {
    // The browser's own Save would keep the studio's page, and everything is saved already.
    if (event.key === "s" && (event.ctrlKey || event.metaKey)) event.preventDefault();
    if (event.key !== "F6") return;
    event.preventDefault();
    event.stopPropagation();
    const shown = panes.filter(([id]) => element(id).offsetParent !== null);
    const at = shown.findIndex(([id]) => element(id).contains(document.activeElement));
    shown.at((event.shiftKey ? Math.max(at, 0) - 1 : at + 1) % shown.length)?.[1]();
  };
  for (const each of windows) each.addEventListener("keydown", keyDown, true);
}

function setUpDivider(id: string, property: string, usual: number, isUpright: boolean): void {
  const divider = element(id);
  const whole = divider.parentElement ?? divider;
  const set = (wanted: number): void => {
    const share = Math.round(10 * Math.min(Math.max(wanted, LEAST_SHARE), MOST_SHARE)) / 10;
    whole.style.setProperty(property, `${share}%`);
    divider.ariaValueNow = String(share);
    remember(id, share);
  };
  set(recall(id, usual));
  divider.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    divider.setPointerCapture(event.pointerId);
  });
  divider.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
    const { left, top, width, height } = whole.getBoundingClientRect();
    if (divider.hasPointerCapture(pointerId))
      set(100 * (isUpright ? (clientX - left) / width : (clientY - top) / height));
  });
  divider.addEventListener("keydown", ({ key }) => {
    if (key.startsWith("Arrow"))
      set(Number(divider.ariaValueNow) + (key === "ArrowLeft" || key === "ArrowUp" ? -5 : 5));
  });
}

function setUpMenu(menu: HTMLDetailsElement): void {
  const close = (): void => void (menu.open = false);
  document.addEventListener("click", ({ target }) => target !== menu.firstElementChild && close());
  addEventListener("blur", close);
  menu.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    close();
    menu.querySelector("summary")?.focus();
  });
}
