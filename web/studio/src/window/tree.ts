// A tree that is worked by the arrow keys or the pointer. It can be drawn again without losing its place.

import { make } from "#page/dom.js";

export type Row = { key: string; label: (Node | string)[]; children: Row[]; startsOpen?: boolean; className?: string };
type Shown = { row: Row; parent: Shown | null; level: number; item: HTMLElement };

export class Tree {
  selected = "";

  #element: HTMLElement;
  #onSelect: (key: string) => void;
  #rows: Row[] = [];
  #shown: Shown[] = [];
  /** What the author has opened or closed. */
  #isOpen = new Map<string, boolean>();

  constructor(element: HTMLElement, onSelect: (key: string) => void) {
    this.#element = Object.assign(element, { role: "tree", tabIndex: 0 });
    this.#onSelect = onSelect;
    element.addEventListener("keydown", (event) => this.#keyDown(event));
  }

  show(rows: Row[]): void {
    this.#rows = rows;
    this.#shown = [];
    this.#add(rows, null);
    this.#element.replaceChildren(...this.#shown.map((it) => it.item));
    this.#element.hidden = rows.length === 0;
    this.#showSelection();
  }

  /** Opens whatever hides it. */
  reveal(key: string): void {
    const opensTo = (row: Row): boolean => {
      const holdsIt = row.children.some(opensTo);
      if (holdsIt) this.#isOpen.set(row.key, true);
      return holdsIt || row.key === key;
    };
    this.#rows.some(opensTo);
    this.show(this.#rows);
    this.#select(this.#shown.find((it) => it.row.key === key));
  }

  #add(rows: Row[], parent: Shown | null): void {
    for (const [index, row] of rows.entries()) {
      const [level, twist] = [(parent?.level ?? 0) + 1, make("span", { className: "twist", ariaHidden: "true" })];
      const item = make(
        "div",
        { role: "treeitem", id: `${this.#element.id}-${this.#shown.length}`, className: row.className ?? "" },
        twist,
        ...row.label,
      );
      Object.assign(item, {
        ariaLevel: String(level),
        ariaSetSize: String(rows.length),
        ariaPosInSet: String(index + 1),
        ariaSelected: "false",
      });
      item.style.setProperty("--level", String(Math.min(level, 12)));
      const shown = { row, parent, level, item };
      item.addEventListener("click", (event) => {
        const toggles = event.target === twist || this.selected === row.key || !this.#isOpened(row);
        this.#select(shown);
        if (toggles) this.#setOpen(row, !this.#isOpened(row));
      });
      this.#shown.push(shown);
      if (row.children.length > 0) item.ariaExpanded = String(this.#isOpened(row));
      if (this.#isOpened(row)) this.#add(row.children, shown);
    }
  }

  #isOpened(row: Row): boolean {
    return row.children.length > 0 && (this.#isOpen.get(row.key) ?? row.startsOpen ?? false);
  }

  #setOpen(row: Row, isOpen: boolean): void {
    if (row.children.length === 0) return;
    this.#isOpen.set(row.key, isOpen);
    this.show(this.#rows);
  }

  #select(shown: Shown | null | undefined): void {
    if (!shown) return;
    this.selected = shown.row.key;
    this.#showSelection();
    shown.item.scrollIntoView({ block: "nearest" });
    this.#onSelect(this.selected);
  }

  #showSelection(): void {
    const item = this.#shown.find((it) => it.row.key === this.selected)?.item;
    this.#element.querySelector('[aria-selected="true"]')?.setAttribute("aria-selected", "false");
    item?.setAttribute("aria-selected", "true");
    if (item) this.#element.setAttribute("aria-activedescendant", item.id);
    else this.#element.removeAttribute("aria-activedescendant");
  }

  #keyDown(event: KeyboardEvent): void {
    const at = this.#shown.findIndex((it) => it.row.key === this.selected);
    const [shown, next] = [this.#shown.at(Math.max(at, 0)), this.#shown.at(at + 1)];
    if (!shown || event.ctrlKey || event.altKey || event.metaKey) return;
    const isOpen = this.#isOpened(shown.row);
    const toggle = (): void => this.#setOpen(shown.row, !isOpen);
    const actions: Record<string, (() => void) | undefined> = {
      ArrowDown: () => this.#select(next),
      ArrowUp: () => this.#select(this.#shown[Math.max(at - 1, 0)]),
      ArrowRight: () => (isOpen ? this.#select(next) : toggle()),
      ArrowLeft: () => (isOpen ? toggle() : this.#select(shown.parent)),
      Home: () => this.#select(this.#shown[0]),
      End: () => this.#select(this.#shown.at(-1)),
      Enter: toggle,
      " ": toggle,
    };
    if (actions[event.key]) event.preventDefault();
    actions[event.key]?.();
  }
}
