// Which page an address leads to, and who may open it.

import { Compass, Lock } from "lucide-react";
import { lazy, type ComponentType } from "react";
import { useMay, useMe, type May } from "../api/me";
import { listed } from "../lib/format";
import { DashboardPage } from "../pages/DashboardPage";
import { FindPage } from "../pages/find/FindPage";
import { HealthPage } from "../pages/health/HealthPage";
import { HomePage } from "../pages/HomePage";
import { InstancePage } from "../pages/instance/InstancePage";
import { MessagesPage } from "../pages/messages/MessagesPage";
import { PivotPage } from "../pages/pivot/PivotPage";
import { SearchPage } from "../pages/search/SearchPage";
import { SqlPage } from "../pages/SqlPage";
import { Page } from "../ui/layout";
import { Link } from "../ui/Link";
import { Empty } from "../ui/states";

const AUDIENCES = { read: "readers", readAll: "designers and operators", design: "designers", admin: "admins" };

type Need = keyof typeof AUDIENCES;

const PAGES = new Map<string, [ComponentType, Need?]>([
  ["/", [HomePage, "read"]],
  ["/find", [FindPage, "read"]],
  ["/instance", [InstancePage, "read"]],
  ["/dashboard", [DashboardPage, "read"]],
  ["/search", [SearchPage, "read"]],
  ["/pivot", [PivotPage, "read"]],
  ["/map", [lazy(() => import("../pages/map/MapPage")), "read"]],
  ["/alerts", [lazy(() => import("../pages/alerts/AlertsPage")), "read"]],
  ["/sql", [SqlPage, "read"]],
  ["/messages", [MessagesPage, "readAll"]],
  ["/flow", [lazy(() => import("../pages/flow/FlowPage")), "readAll"]],
  ["/health", [HealthPage, "readAll"]],
  ["/profiles", [lazy(() => import("../pages/profiles/ProfilesPage")), "design"]],
  ["/designer", [lazy(() => import("../pages/designer/DesignerPage")), "design"]],
  ["/biztalk", [lazy(() => import("../pages/biztalk/BizTalkPage")), "design"]],
  ["/access", [lazy(() => import("../pages/access/AccessPage")), "admin"]],
  ["/account", [lazy(() => import("../pages/access/AccountPage"))]],
]);

export function mayOpen(may: May, path: string): boolean {
  const need = PAGES.get(path)?.[1];
  return !need || may[need];
}

function NoSuchPage() {
  return (
    <Page title="No such page" shape="narrow">
      <Empty icon={Compass} title="This address leads nowhere">
        <Link to="/">Go to the home page</Link>
      </Empty>
    </Page>
  );
}

function NothingToRead() {
  const { is_user, rights } = useMe();
  const who = is_user ? "You" : "This token";
  return (
    <Page title="No access" shape="narrow">
      <Empty icon={Lock} title={`${who} may not read anything here`}>
        <p>
          {!!rights.write?.length && `${who} may only send events for ${listed(rights.write)}. `}
          {is_user ? "Ask an admin for a view." : "Sign out, and sign in as a user or with a token that may read."}
        </p>
      </Empty>
    </Page>
  );
}

export function PageAt({ path }: { path: string }) {
  const may = useMay();
  const [Current, need] = PAGES.get(path) ?? [NoSuchPage];
  if (!need || may[need]) return <Current />;
  if (!may.read) return <NothingToRead />;
  return (
    <Page title="No access" shape="narrow">
      <Empty icon={Lock} title={`This page is for ${AUDIENCES[need]}`}>
        <p>An admin can give you that right.</p>
        <Link to="/">Go to the home page</Link>
      </Empty>
    </Page>
  );
}
