import { type ComponentType, lazy } from "react";
import { t } from "../app/i18n.ts";
import type { Reveal } from "../conversation/context.ts";
import { ProjectSignal } from "../project/project.tsx";
import { FilesPane } from "./FilesPane.tsx";

export interface PaneProps {
  /** The latest `reveal` for this pane, and a number that changes with it. */
  asked?: Reveal;
  serial: number;
}

interface Pane {
  label: string;
  View: ComponentType<PaneProps>;
  needsWorkspace: boolean;
  /** Shown in the tab, after its label. */
  Signal?: ComponentType;
}

export type PaneName = Reveal["pane"];

/** The tabs, in order. A pane is first rendered when its tab is chosen, and then stays. */
export const PANES: Record<PaneName, Pane> = {
  files: { label: t("Files", "文件"), View: FilesPane, needsWorkspace: true },
  preview: {
    label: t("Preview", "预览"),
    View: lazy(async () => ({ default: (await import("./PreviewPane.tsx")).PreviewPane })),
    needsWorkspace: true,
  },
  terminals: {
    label: t("Terminals", "终端"),
    View: lazy(async () => ({ default: (await import("./TerminalsPane.tsx")).TerminalsPane })),
    needsWorkspace: true,
  },
  changes: {
    label: t("Changes", "变更"),
    View: lazy(async () => ({ default: (await import("./ChangesPane.tsx")).ChangesPane })),
    needsWorkspace: true,
  },
  project: {
    label: t("Project", "项目"),
    View: lazy(async () => ({ default: (await import("../project/ProjectPane.tsx")).ProjectPane })),
    needsWorkspace: true,
    Signal: ProjectSignal,
  },
  debug: {
    label: t("Debug", "调试"),
    View: lazy(async () => ({ default: (await import("../timeline/DebugPane.tsx")).DebugPane })),
    needsWorkspace: false,
  },
};
