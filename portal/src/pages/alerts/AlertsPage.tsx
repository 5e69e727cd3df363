import { Plus } from "lucide-react";
import { useAlerts, useOpenNoticeCount } from "../../api/alerts";
import { useMay } from "../../api/me";
import { alertsLink, newAlertLink } from "../../lib/links";
import { useParams } from "../../lib/router";
import { LiveBadge } from "../../ui/bits";
import { Page, Tabs } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { AlertList } from "./AlertList";
import { Channels } from "./Channels";
import { EditorPage } from "./EditorPage";
import { NoticePage } from "./NoticePage";
import { NoticesTab } from "./NoticesTab";
import { OverdueTab } from "./Overdue";

const TABS = [
  { name: "notices", label: "Notices", Content: NoticesTab },
  { name: "overdue", label: "Overdue", Content: OverdueTab },
  { name: "alerts", label: "Alerts", Content: AlertList },
  { name: "channels", label: "Channels", Content: Channels },
] as const;

function Lists({ tab }: { tab: string | null }) {
  const current = TABS.find(({ name }) => name === tab) ?? TABS[0];
  const counts: Record<string, number | undefined> = {
    notices: useOpenNoticeCount(),
    alerts: useAlerts().data?.alerts.length,
  };
  const actions = (
    <>
      <LiveBadge />
      {useMay().keep && current.name !== "channels" && (
        <Link className="button primary" to={newAlertLink({})}>
          <Plus /> New alert
        </Link>
      )}
    </>
  );
  const tabs = TABS.map(({ name, label }) => ({
    label,
    to: alertsLink({ tab: name }),
    current: name === current.name,
    count: counts[name],
  }));
  return (
    <Page title="Alerts" shape="narrow" actions={actions}>
      <Tabs label="Parts of alerts" tabs={tabs} />
      <current.Content />
    </Page>
  );
}

export default function AlertsPage() {
  const params = useParams();
  const notice = params.get("notice");
  if (notice !== null) return <NoticePage number={notice} />;
  if (params.has("new") || params.has("edit")) return <EditorPage />;
  return <Lists tab={params.get("tab")} />;
}
