import { useQuery } from "@tanstack/react-query";
import { once } from "../../api/queries";
import type { Groups as GroupList, Users as UserList } from "../../api/types";
import { useParams, withQuery } from "../../lib/router";
import { Page, Tabs } from "../../ui/layout";
import { Loaded } from "../../ui/states";
import "./access.css";
import { AuditLog } from "./AuditLog";
import { Feeds } from "./Feeds";
import { Groups } from "./Groups";
import { Tokens } from "./Tokens";
import { Users } from "./Users";

function People({ List }: { List: typeof Users }) {
  const [users, groups] = [useQuery(once<UserList>("/users")), useQuery(once<GroupList>("/groups"))];
  return (
    <Loaded query={users}>{(some) => <Loaded query={groups}>{(more) => <List {...some} {...more} />}</Loaded>}</Loaded>
  );
}

const TABS = [
  { name: "users", label: "Users", content: <People List={Users} /> },
  { name: "groups", label: "Groups", content: <People List={Groups} /> },
  { name: "tokens", label: "Tokens", content: <Tokens /> },
  { name: "feeds", label: "Feeds", content: <Feeds /> },
  { name: "audit", label: "Audit log", content: <AuditLog /> },
];

export default function AccessPage() {
  const asked = useParams().get("tab");
  const current = TABS.find(({ name }) => name === asked) ?? TABS[0];
  return (
    <Page title="Access" shape="narrow">
      <Tabs
        label="Parts of access"
        tabs={TABS.map((tab) => ({ ...tab, to: withQuery("/access", { tab: tab.name }), current: tab === current }))}
      />
      {current?.content}
    </Page>
  );
}
