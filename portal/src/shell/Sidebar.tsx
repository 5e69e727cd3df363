import {
  Bell,
  Cable,
  CircleUser,
  Database,
  HeartPulse,
  House,
  Import,
  KeyRound,
  LayoutDashboard,
  LogOut,
  Mails,
  Menu,
  Moon,
  PencilRuler,
  Sun,
  Waypoints,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import { useOpenNoticeCount } from "../api/alerts";
import { signOut } from "../api/client";
import { useMay, useMe } from "../api/me";
import { useActivities, useStatus, useViews } from "../api/queries";
import { number, viewerZone } from "../lib/format";
import { useEdited } from "../lib/hooks";
import { searchLink } from "../lib/links";
import { useUrl, withQuery } from "../lib/router";
import { toggleTheme, useTheme } from "../lib/theme";
import { FindBox } from "../pages/find/FindBox";
import { concerns, worst } from "../pages/health/concerns";
import { useAction } from "../ui/actions";
import { Link } from "../ui/Link";
import { Failure } from "../ui/states";
import { mayOpen } from "./pages";

const ANALYSIS_PAGES = ["/dashboard", "/search", "/pivot", "/map", "/instance"];

function Entry({
  to,
  icon: Icon,
  current,
  children,
}: {
  to: string;
  icon: LucideIcon;
  current: boolean;
  children: ReactNode;
}) {
  if (!mayOpen(useMay(), new URL(to, location.href).pathname)) return null;
  return (
    <Link to={to} aria-current={current ? "page" : undefined}>
      <Icon />
      {children}
    </Link>
  );
}

function HealthDot() {
  const status = useStatus();
  const tone = status.error ? "bad" : status.data && worst(concerns(status.data));
  if (tone !== "bad" && tone !== "warning") return null;
  return <span className={`dot ${tone}`} role="img" aria-label={tone === "bad" ? "failing" : "needs a look"} />;
}

function OpenNotices() {
  const count = useOpenNoticeCount();
  return !!count && <span className="count">{number(count)}</span>;
}

function Places() {
  const { pathname, searchParams } = useUrl();
  const views = useViews().data?.views ?? [];
  const [{ readAll }, all] = [useMay(), useActivities().data?.activities ?? []];
  const activities = readAll ? all : [];
  const [view, activity] = ["view", "activity"].map(
    (name) => ANALYSIS_PAGES.includes(pathname) && searchParams.get(name),
  );
  const page = (to: string) => ({ to, current: pathname === to });
  return (
    <nav aria-label="Main">
      <Entry {...page("/")} icon={House}>
        Home
      </Entry>
      <Entry {...page("/alerts")} icon={Bell}>
        Alerts <OpenNotices />
      </Entry>
      <Entry to="/messages" current={pathname === "/messages" || pathname === "/flow"} icon={Mails}>
        Messages
      </Entry>
      <Entry {...page("/health")} icon={HeartPulse}>
        Health <HealthDot />
      </Entry>
      {views.length > 0 && <div className="group">Views</div>}
      {views.map(({ name }) => (
        <Entry key={name} to={withQuery("/dashboard", { view: name })} icon={LayoutDashboard} current={view === name}>
          <span className="clipped">{name}</span>
        </Entry>
      ))}
      {activities.length > 0 && <div className="group">Activities</div>}
      {activities.map(({ name }) => (
        <Entry key={name} to={searchLink({ activity: name })} icon={Waypoints} current={!view && activity === name}>
          <span className="clipped">{name}</span>
        </Entry>
      ))}
      <div className="group">Tools</div>
      <Entry {...page("/designer")} icon={PencilRuler}>
        Designer
      </Entry>
      <Entry {...page("/profiles")} icon={Cable}>
        Profiles
      </Entry>
      <Entry {...page("/biztalk")} icon={Import}>
        From BizTalk
      </Entry>
      <Entry {...page("/sql")} icon={Database}>
        SQL
      </Entry>
      <Entry {...page("/access")} icon={KeyRound}>
        Access
      </Entry>
    </nav>
  );
}

export function Sidebar() {
  const { href, pathname } = useUrl();
  // On a phone it is open at one address, so that following a link closes it.
  const [openAt, setOpenAt] = useEdited<string | null>(href);
  const isOpen = openAt === null;
  const [theme, me, { read }] = [useTheme(), useMe(), useMay()];
  const leaving = useAction(signOut);
  const themeLabel = `Switch to the ${theme === "dark" ? "light" : "dark"} theme`;
  return (
    <header className={`sidebar ${isOpen ? "open" : ""}`}>
      <div className="top">
        <Link to="/" className="brand" aria-label="Milepost">
          <img src="/logo.svg" alt="" width={24} height={24} />
          <span>Milepost</span>
        </Link>
        {read && <FindBox hasShortcut={pathname !== "/" && pathname !== "/find"} />}
        <button
          className="icon-button opener"
          aria-label="Menu"
          aria-expanded={isOpen}
          onClick={() => setOpenAt(isOpen ? href : null)}
        >
          <Menu />
        </button>
      </div>
      {read && <Places />}
      <nav className="who" aria-label="Account">
        <Entry to="/account" current={pathname === "/account"} icon={CircleUser}>
          <span className="clipped">{me.name}</span>
        </Entry>
      </nav>
      {leaving.error && <Failure error={leaving.error} />}
      <div className="foot">
        <span className="clipped" title={`Times are shown in your time zone, ${viewerZone}`}>
          {viewerZone.replaceAll("_", " ")}
        </span>
        <button className="icon-button" aria-label={themeLabel} title={themeLabel} onClick={toggleTheme}>
          {theme === "dark" ? <Sun /> : <Moon />}
        </button>
        <button className="icon-button" aria-label="Sign out" title="Sign out" onClick={() => leaving.mutate()}>
          <LogOut />
        </button>
      </div>
    </header>
  );
}
