// The lines that no test reaches.

import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";

/** Takes lines from 1, in order. */
export const shade = StateEffect.define<number[]>();

const UNREACHED = Decoration.line({ class: "unreached", attributes: { title: "No test reaches this" } });

export const shading: Extension = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shaded, { effects, changes, newDoc }) {
    for (const effect of effects) {
      if (!effect.is(shade)) continue;
      const lines = effect.value.filter((line) => line <= newDoc.lines);
      return Decoration.set(lines.map((line) => UNREACHED.range(newDoc.line(line).from)));
    }
    return shaded.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
