import { Compass } from "lucide-react";
import { lazy, Suspense, useEffect, useRef, type ComponentType } from "react";
import { proof } from "../api/client";
import { MeContext } from "../api/me";
import { queryClient, refreshAll, useStatus, useWhoIsAsking } from "../api/queries";
import type { Status } from "../api/types";
import { time } from "../lib/format";
import { useUrl } from "../lib/router";
import { useSetting } from "../lib/setting";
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
import { Empty, ErrorBoundary, Loading, Notice } from "../ui/states";
import { Toasts } from "../ui/toast";
import "./shell.css";
import { Sidebar } from "./Sidebar";
import { SignIn, useLinkAttempt } from "./SignIn";

const PAGES = new Map<string, ComponentType>([
  ["/", HomePage],
  ["/find", FindPage],
  ["/instance", InstancePage],
  ["/dashboard", DashboardPage],
  ["/search", SearchPage],
  ["/pivot", PivotPage],
  ["/map", lazy(() => import("../pages/map/MapPage"))],
  ["/messages", MessagesPage],
  ["/flow", lazy(() => import("../pages/flow/FlowPage"))],
  ["/profiles", lazy(() => import("../pages/profiles/ProfilesPage"))],
  ["/alerts", lazy(() => import("../pages/alerts/AlertsPage"))],
  ["/health", HealthPage],
  ["/designer", lazy(() => import("../pages/designer/DesignerPage"))],
  ["/sql", SqlPage],
]);

function NoSuchPage() {
  return (
    <Page title="No such page" shape="narrow">
      <Empty icon={Compass} title="This address leads nowhere">
        <Link to="/">Go to the home page</Link>
      </Empty>
    </Page>
  );
}

/** Someone else may deploy while this tab is open, and the first message brings the built-in activity. */
function useFreshDefinitions(status: Status | undefined): void {
  const version = status && `${status.definitions_version} ${status.activities.length}`;
  const seen = useRef(version);
  useEffect(() => {
    if (seen.current !== undefined && seen.current !== version) void refreshAll();
    seen.current = version;
  }, [version]);
}

function Portal() {
  const url = useUrl();
  const status = useStatus();
  useFreshDefinitions(status.data);
  const main = useRef<HTMLElement>(null);
  const place = [
    url.pathname,
    ...["view", "activity", "id", "at", "new"].map((name) => url.searchParams.get(name)),
  ].join();
  useEffect(() => {
    main.current?.scrollTo(0, 0);
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [place]);
  return (
    <div className="shell">
      <button className="skip button" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <Sidebar />
      <main ref={main} tabIndex={-1}>
        {status.error && status.data && (
          <Notice tone="bad">
            Milepost has not answered since {time(status.data.now)}. What you see may be out of date.
          </Notice>
        )}
        <ErrorBoundary at={url.href}>
          <Suspense
            fallback={
              <div className="page">
                <Loading />
              </div>
            }
          >
            {[PAGES.get(url.pathname) ?? NoSuchPage].map((Current) => (
              <Current key={place} />
            ))}
          </Suspense>
        </ErrorBoundary>
      </main>
      <Toasts />
    </div>
  );
}

function SignedIn() {
  const { data } = useWhoIsAsking();
  return (
    data && (
      <MeContext value={data}>
        <Portal />
      </MeContext>
    )
  );
}

export function App() {
  const isSignedIn = useSetting(proof) !== "";
  const attempt = useLinkAttempt();
  useEffect(() => {
    if (!isSignedIn) queryClient.clear();
  }, [isSignedIn]);
  if (attempt === "pending") return null;
  return isSignedIn ? <SignedIn /> : <SignIn />;
}
