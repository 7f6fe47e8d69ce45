import { ShieldCheck } from "lucide-react";
import { GRANTS, REVOKE_GRANT } from "../../client/api/settings.ts";
import { showError, useApi, useMutate } from "../app/habitat.tsx";
import { t } from "../app/i18n.ts";
import { useLists } from "../app/lists.tsx";
import { Button, Empty, Failed, Loading } from "../ui/controls.tsx";
import { Group, Row, Rows } from "./parts.tsx";

export function Grants() {
  const { data, error, refetch } = useApi(GRANTS, {});
  const { outposts, readOnly } = useLists();
  const mutate = useMutate();
  if (!data) return error ? <Failed error={error} retry={refetch} /> : <Loading />;
  const hostOf = (id: string) => outposts?.find(({ instanceId }) => instanceId === id)?.hostname ?? id;
  return (
    <Group
      title={t("Grants", "授权")}
      detail={t("What you have always allowed, each in one workspace.", "你选择始终允许的操作，每项仅限一个工作区。")}
    >
      {data.grants.length === 0 && (
        <Empty icon={ShieldCheck} title={t("Nothing is always allowed", "没有始终允许的操作")} />
      )}
      <Rows>
        {data.grants.map(({ id, outpostInstanceId, workspaceRoot, tool, pattern, by }) => (
          <Row
            key={`${outpostInstanceId} ${id}`}
            title={<code>{pattern}</code>}
            detail={`${tool} · ${hostOf(outpostInstanceId)}:${workspaceRoot} · ${by}`}
          >
            {!readOnly && (
              <Button onClick={() => mutate(REVOKE_GRANT, { id, outpostInstanceId }).then(refetch, showError)}>
                {t("Revoke", "撤销")}
              </Button>
            )}
          </Row>
        ))}
      </Rows>
    </Group>
  );
}
