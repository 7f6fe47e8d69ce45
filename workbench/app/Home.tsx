import { Eye, Unplug } from "lucide-react";
import { lazy, useState } from "react";
import { MODELS } from "../../client/api/operations.ts";
import { baseName } from "../../client/api/workspaces.ts";
import { defaultPlace, knownPlaces } from "../agents/places.ts";
import { Composer } from "../composer/Composer.tsx";
import { useSshHold } from "../ssh/use-ssh.ts";
import { Empty, Loading } from "../ui/controls.tsx";
import { useApi } from "./habitat.tsx";
import { t } from "./i18n.ts";
import { useLists } from "./lists.tsx";
import { overlay } from "./overlays.ts";
import { Page } from "./Page.tsx";

const FirstRun = lazy(async () => ({ default: (await import("../settings/FirstRun.tsx")).FirstRun }));

const [NONE, OTHER] = ["none", "other"];

/** Where a conversation starts: it is created with its first message. */
function Start() {
  const { outposts = [] } = useLists();
  const known = knownPlaces(outposts);
  const isOnline = (id: string) => outposts.some(({ instanceId, online }) => instanceId === id && online);
  // Whatever is shown stays, whichever outposts come and go and whichever workspace is used elsewhere.
  const [place, choose] = useState(() => defaultPlace(outposts));
  const places = known.filter(({ key, outpostInstanceId }) => key === place?.key || isOnline(outpostInstanceId));
  if (place && !places.some(({ key }) => key === place.key)) places.push(place);
  useSshHold(outposts.find(({ instanceId }) => instanceId === place?.outpostInstanceId));
  return (
    <div className="hero">
      <h1>{t("What shall we work on?", "今天做点什么？")}</h1>
      <label className="row faint hero-place">
        {t("Start in", "工作区")}
        <select
          value={place?.key ?? NONE}
          onChange={({ target: { value } }) =>
            value === OTHER ? overlay.set("new-agent") : choose(places.find(({ key }) => key === value))
          }
        >
          {places.map(({ key, workspaceRoot, hostname }) => (
            <option key={key} value={key}>
              {`${baseName(workspaceRoot)} · ${hostname}:${workspaceRoot}`}
            </option>
          ))}
          <option value={NONE}>{t("No workspace", "无工作区")}</option>
          <option value={OTHER}>{t("Another folder…", "其他文件夹…")}</option>
        </select>
      </label>
      {place && !isOnline(place.outpostInstanceId) && (
        <p className="place row away hero-place" role="status">
          <Unplug />
          {t(
            `${place.hostname} is offline. Wait for it, or choose another place.`,
            `${place.hostname} 已离线。请等待它上线，或选择其他工作区。`,
          )}
        </p>
      )}
      <Composer
        start={place ? { outpostInstanceId: place.outpostInstanceId, workspaceRoot: place.workspaceRoot } : {}}
      />
    </div>
  );
}

export function Home() {
  const { outposts, readOnly, roleKnown } = useLists();
  const { data, error, refetch } = useApi(MODELS, {});
  let content = <Start />;
  if (roleKnown && readOnly)
    content = <Empty icon={Eye} title={t("Choose a conversation to watch", "选择一个对话来查看")} />;
  else if (!roleKnown || !outposts || (!data && !error)) content = <Loading />;
  else if (data && !data.models.some(({ isDefault }) => isDefault)) content = <FirstRun onDone={refetch} />;
  return <Page title="">{content}</Page>;
}
