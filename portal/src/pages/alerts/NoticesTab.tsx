import { useQuery } from "@tanstack/react-query";
import { BellOff, CheckCheck } from "lucide-react";
import { noticesOf, useAlerts, type Alert } from "../../api/alerts";
import { call } from "../../api/client";
import { useMay } from "../../api/me";
import { counted } from "../../lib/format";
import { change, here, textParam, useParams } from "../../lib/router";
import { ActionButton } from "../../ui/actions";
import { Select } from "../../ui/inputs";
import { Card, Tabs } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { CursorPager } from "../../ui/Pager";
import { Empty, Loaded } from "../../ui/states";
import { NoticeList } from "./NoticeList";

const NOTICES_AT_ONCE = 50;

function AcknowledgeAll({ alert: { number, unacknowledged } }: { alert: Alert }) {
  if (!useMay().keep || unacknowledged === 0) return null;
  return (
    <ActionButton action={() => call(`/alerts/${number}/acknowledge`, {}).then(() => "All are acknowledged")}>
      <CheckCheck /> Acknowledge all
    </ActionButton>
  );
}

export function NoticesTab() {
  const params = useParams();
  const [alert, before, showsAll] = [textParam(params, "alert"), textParam(params, "before"), params.has("all")];
  const query = useQuery(noticesOf({ alert, before, open: showsAll ? undefined : "true", limit: NOTICES_AT_ONCE }));
  const alerts = useAlerts().data?.alerts ?? [];
  const chosen = alerts.find(({ number }) => String(number) === alert);
  const allLink = here({ all: "1", before: null });
  const tabs = [
    { label: "Open", to: here({ all: null, before: null }), current: !showsAll },
    { label: "All", to: allLink, current: showsAll },
  ];
  return (
    <>
      <div className="row">
        <Tabs label="Which notices" look="segments" tabs={tabs} />
        <Select
          aria-label="Alert"
          options={[["", "Of any alert"], ...alerts.map(({ number, name }) => [String(number), name] as const)]}
          value={alert ?? ""}
          set={(it) => change({ alert: it || null, before: null })}
        />
        {chosen && <AcknowledgeAll alert={chosen} />}
      </div>
      <Loaded query={query}>
        {({ notices, total, next }) => {
          if (total === 0) {
            return (
              <Empty icon={BellOff} title={showsAll ? "No alert has fired" : "No notice is open"}>
                <p>When an alert fires, its notice stays open until someone acknowledges it.</p>
                {!showsAll && <Link to={allLink}>See earlier notices</Link>}
              </Empty>
            );
          }
          return (
            <Card
              title={counted(total, showsAll ? "notice" : "open notice")}
              actions={<CursorPager param="before" next={next} />}
            >
              <NoticeList notices={notices} />
            </Card>
          );
        }}
      </Loaded>
    </>
  );
}
