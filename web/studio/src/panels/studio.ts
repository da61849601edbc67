// All that a panel may work with.

import type { Editor } from "../editor/editor.ts";
import type { Project } from "../files/project.ts";
import type { GamePane } from "../game/pane.ts";
import type { Session } from "../game/session.ts";
import type { Home } from "../homes.ts";
import type { Tabs } from "../window/tabs.ts";

export type Studio = { home: Home; project: Project; editor: Editor; session: Session; pane: GamePane; tabs: Tabs };
