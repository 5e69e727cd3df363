import { Suspense, useEffect, useRef } from "react";
import { proof } from "../api/client";
import { MeContext, useMe } from "../api/me";
import { refreshAll, useStatus, useWatchedViews, useWhoIsAsking } from "../api/queries";
import { time } from "../lib/format";
import { useUrl } from "../lib/router";
import { useSetting } from "../lib/setting";
import { ErrorBoundary, Failure, Loading, Notice } from "../ui/states";
import { Toasts } from "../ui/toast";
import { PageAt } from "./pages";
import "./shell.css";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { useAttempt } from "./signInAttempt";

/** Someone else may deploy or change rights while this tab is open, and the first message brings the built-in activity. */
function useFreshAnswers(): void {
  const [me, status, views] = [useMe(), useStatus().data, useWatchedViews()];
  const definitions = status ? [status.definitions_version, status.activities.length] : views;
  const version = definitions && JSON.stringify([definitions, me]);
  const seen = useRef(version);
  useEffect(() => {
    if (!version) return;
    if (seen.current && seen.current !== version) void refreshAll();
    seen.current = version;
  }, [version]);
}

function Portal({ lostAt }: { lostAt?: number }) {
  const url = useUrl();
  useFreshAnswers();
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
        {lostAt && (
          <Notice tone="bad">
            Milepost has not answered since {time(new Date(lostAt).toISOString())}. What you see may be out of date.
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
            <PageAt key={place} path={url.pathname} />
          </Suspense>
        </ErrorBoundary>
      </main>
    </div>
  );
}

function SignedIn() {
  const me = useWhoIsAsking();
  if (!me.data) {
    return (
      me.error && (
        <main className="sign-in">
          <Failure error={me.error} retry={me.refetch} />
        </main>
      )
    );
  }
  return (
    <MeContext value={me.data}>
      <Portal lostAt={me.error ? me.dataUpdatedAt : undefined} />
    </MeContext>
  );
}

export function App() {
  const [signIn, attempt] = [useSetting(proof), useAttempt()];
  if (attempt === "pending") return null;
  return (
    <>
      {signIn ? <SignedIn key={signIn} /> : <SignIn />}
      <Toasts />
    </>
  );
}
