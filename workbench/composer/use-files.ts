import { useEffect, useMemo, useState } from "react";
import type { WorkspaceRef } from "../../client/api/composing.ts";
import { fileFinder } from "../../client/api/mentions.ts";
import { messageOf } from "../../domain/errors.ts";
import { useHabitat } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";

interface Found {
  query?: string;
  paths: string[];
  /** Why there are none. */
  note?: string;
}

/** The files that match a mention. Those of the query before stay, marked `stale`, until the new ones arrive. */
export function useFiles({ outpostInstanceId, workspaceRoot }: Partial<WorkspaceRef>, query: string | undefined) {
  const habitat = useHabitat();
  const find = useMemo(
    () => (outpostInstanceId && workspaceRoot ? fileFinder(habitat, { outpostInstanceId, workspaceRoot }) : undefined),
    [habitat, outpostInstanceId, workspaceRoot],
  );
  const [found, setFound] = useState<Found>();
  useEffect(() => {
    if (!find || query === undefined) return setFound(undefined);
    const left = new AbortController();
    void find(query, left.signal)
      .then((paths) => ({ paths, note: t("No file matches", "没有匹配的文件") }))
      .catch((error) => ({ paths: [], note: messageOf(error) }))
      .then((result) => left.signal.aborted || setFound({ ...result, query }));
    return () => left.abort();
  }, [find, query]);
  if (!find || query === undefined) return undefined;
  return { paths: [], note: t("Searching…", "搜索中…"), ...found, stale: found?.query !== query };
}
