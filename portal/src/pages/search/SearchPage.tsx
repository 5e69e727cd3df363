import { useQuery } from "@tanstack/react-query";
import { ChevronDown, Columns3, RefreshCw, SearchX } from "lucide-react";
import { useMemo } from "react";
import { labelOf, routeOf, scopeToSend, withoutOpenSlices, type Catalog } from "../../analysis/catalog";
import { sliceText } from "../../analysis/MemberMenu";
import { belongsTo, SaveButton } from "../../analysis/SaveButton";
import { conditionsOf, useScope, without } from "../../analysis/scope";
import { Chip, ScopeBar } from "../../analysis/ScopeBar";
import { SubjectPage, WithCatalog } from "../../analysis/SubjectPage";
import { isBuiltIn } from "../../api/messages";
import { once, useSaved } from "../../api/queries";
import type { Matches, Members, Scope, Search } from "../../api/types";
import { clockTime, counted } from "../../lib/format";
import { findLink, newAlertLink, savedLink } from "../../lib/links";
import { asJson, change, jsonParam, listParam, navigate, useParams } from "../../lib/router";
import { ExportMenu } from "../../ui/ExportMenu";
import { Link } from "../../ui/Link";
import { Menu, toggled } from "../../ui/Menu";
import { Popover } from "../../ui/Popover";
import { Empty, Loaded } from "../../ui/states";
import { AlertMe, ruleOf } from "../alerts/AlertMe";
import { Results } from "./Results";

const FIRST_ROWS = 200;
const USUAL_COLUMNS = 30;

function usualColumns({ subject, columns, dimensions }: Catalog): string[] {
  const items = columns.filter(({ name }) => !name.startsWith("_"));
  const named = (isTime: boolean) =>
    items.filter(({ type }) => (type === "timestamp") === isTime).map(({ name }) => name);
  const stages = named(false).filter((name) => dimensions.some((it) => it.type === "progress" && it.name === name));
  const standing = isBuiltIn(subject.activity) && named(false).includes("State") ? "State" : "_status";
  return [...new Set([standing, ...stages, "_first_at", ...named(false), ...named(true)])].slice(0, USUAL_COLUMNS);
}

function ColumnChooser({ catalog, shown }: { catalog: Catalog; shown: string[] }) {
  const choices = catalog.columns
    .filter(({ name }) => name !== "_id")
    .map(({ name }) => ({
      label: labelOf(name),
      checked: shown.includes(name),
      pick: () => change({ column: toggled(shown, name) }),
    }));
  return (
    <Popover
      face={
        <>
          <Columns3 /> Columns
        </>
      }
    >
      {() => (
        <>
          <Menu choices={choices} />
          <div className="row apart">
            <button className="button subtle" onClick={() => change({ column: [] })}>
              Clear, to pick in order
            </button>
            <button className="button subtle" onClick={() => change({ column: null })}>
              Reset
            </button>
          </div>
        </>
      )}
    </Popover>
  );
}

function SavedSearches({ catalog }: { catalog: Catalog }) {
  const saved = useSaved().data?.saved.filter((it) => it.content.search && belongsTo(it, catalog.subject)) ?? [];
  const choices = saved.map(({ content }) => ({ label: content.name, pick: () => navigate(savedLink(content)) }));
  if (choices.length === 0) return null;
  return (
    <Popover
      face={
        <>
          Saved searches <ChevronDown />
        </>
      }
    >
      {(close) => <Menu choices={choices} close={close} />}
    </Popover>
  );
}

function CellChips({ cell }: { cell: Members }) {
  const members = Object.entries(cell);
  if (members.length === 0) return <Chip text="Without orphans" remove={() => change({ cell: null })} />;
  return members.map(([level, member]) => (
    <Chip key={level} text={sliceText(level, member)} remove={() => change({ cell: asJson(without(cell, level)) })} />
  ));
}

/** A value that was followed from an instance may be in other activities too. */
function Elsewhere({ scope }: { scope: Scope }) {
  const [only, ...others] = conditionsOf(scope);
  if (only?.op !== "=" || others.length > 0 || /^_|\.day$/.test(only.field ?? "_")) return null;
  return (
    <Link className="clipped" to={findLink(String(only.value))}>
      Find this value everywhere
    </Link>
  );
}

function SearchOf({ catalog }: { catalog: Catalog }) {
  const params = useParams();
  const scope = useScope();
  const { subject } = catalog;
  const { shown, search, request } = useMemo(() => {
    const shown = listParam(params, "column")?.filter((name) => name !== "_id") ?? usualColumns(catalog);
    const search: Search = {
      columns: ["_id", ...shown],
      sort: listParam(params, "sort"),
      cell: jsonParam(params, "cell"),
    };
    const request = { ...search, activity: catalog.subject.activity, scope: scopeToSend(catalog.subject, scope) };
    return { shown, search, request: { ...request, columns: ["_id", ...shown, "_first_at"] } };
  }, [params, scope, catalog]);
  const path = routeOf(subject, "search");
  const firstPage = useQuery({
    ...once<Matches>(path, { ...request, limit: FIRST_ROWS }),
    gcTime: 0,
    refetchOnReconnect: false,
  });
  const actions = (
    <>
      <SavedSearches catalog={catalog} />
      <AlertMe to={newAlertLink(ruleOf(subject, scope, search.cell), params.get("saved") ?? undefined)} />
      <SaveButton
        content={{ ...subject, search: { ...search, scope: withoutOpenSlices({ ...scope, now: undefined }) } }}
      />
      <ExportMenu
        name={subject.activity}
        path={path}
        query={{ ...subject, search: { ...request, columns: search.columns } }}
      />
    </>
  );
  return (
    <SubjectPage subject={subject} actions={actions} fills>
      <div className="row apart">
        <ScopeBar catalog={catalog}>{search.cell && <CellChips cell={search.cell} />}</ScopeBar>
        <div className="row">
          <Elsewhere scope={scope} />
          <span aria-live="polite">
            {firstPage.data && (
              <>
                <strong>{counted(firstPage.data.total ?? 0, "match", "matches")}</strong>
                <span className="quiet"> at {clockTime(firstPage.dataUpdatedAt)}</span>
              </>
            )}
          </span>
          <button className="icon-button" aria-label="Refresh" title="Refresh" onClick={() => void firstPage.refetch()}>
            <RefreshCw />
          </button>
          <ColumnChooser catalog={catalog} shown={shown} />
        </div>
      </div>
      <Loaded query={firstPage}>
        {(page) =>
          page.rows.length > 0 ? (
            <Results key={firstPage.dataUpdatedAt} catalog={catalog} request={request} firstPage={page} />
          ) : (
            <Empty icon={SearchX} title="No instance matches">
              <p>
                {scope.filter || scope.slices || search.cell
                  ? "Remove a filter to see more. For text, “is” tells capitals apart and “contains” does not."
                  : "Instances appear here as soon as their first event arrives."}
              </p>
            </Empty>
          )
        }
      </Loaded>
    </SubjectPage>
  );
}

export function SearchPage() {
  return <WithCatalog>{(catalog) => <SearchOf catalog={catalog} />}</WithCatalog>;
}
