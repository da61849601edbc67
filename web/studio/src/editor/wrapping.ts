// Long lines wrap, since they are mostly prose. What runs over starts a little further in than the line did.

import { type Extension, RangeSetBuilder } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";

const DEEPEST = 24;

function hang(view: EditorView): DecorationSet {
  const lines = new RangeSetBuilder<Decoration>();
  for (let at = view.viewport.from; at <= view.viewport.to;) {
    const line = view.state.doc.lineAt(at);
    const columns = Math.min(line.text.search(/[^ ]|$/), DEEPEST) + 3;
    lines.add(line.from, line.from, Decoration.line({ attributes: { style: `--hang: ${columns}ch` } }));
    at = line.to + 1;
  }
  return lines.finish();
}

export const wrapping: Extension = [EditorView.lineWrapping, EditorView.decorations.of(hang)];
