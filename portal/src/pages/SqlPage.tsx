import { useQuery } from "@tanstack/react-query";
import { Database, Play } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { catalogOf, quoted, type Field } from "../analysis/catalog";
import { useSubjects } from "../analysis/subjects";
import { call } from "../api/client";
import { useMay } from "../api/me";
import { once, useActivities, useViews } from "../api/queries";
import type { Table } from "../api/types";
import { counted, number, viewerZone } from "../lib/format";
import { useEdited } from "../lib/hooks";
import { change, useParams } from "../lib/router";
import { ExportMenu } from "../ui/ExportMenu";
import { Grid } from "../ui/Grid";
import { Page } from "../ui/layout";
import { Empty, Failure, Loading } from "../ui/states";
import "./sql.css";

const SHOWN_ROWS = 10_000;
const TRACKING_TABLES = ["service_instances", "message_events", "track_records"];

async function run(sql: string, signal: AbortSignal) {
  const started = performance.now();
  // One row more tells whether there are more.
  const { columns, rows } = await call<Table>("/sql", { sql, limit: SHOWN_ROWS + 1 }, signal);
  return {
    columns,
    rows: rows.slice(0, SHOWN_ROWS),
    isCut: rows.length > SHOWN_ROWS,
    ms: Math.round(performance.now() - started),
  };
}

interface Uses {
  insert: (text: string) => void;
  show: (sql: string) => void;
}

interface EntryProps extends Uses {
  path: string[];
  /** If they are not given, the table is asked for them once it is opened. */
  columns?: Field[];
}

function TableEntry({ path, columns, insert, show }: EntryProps) {
  const [isOpen, setOpen] = useState(false);
  const name = columns ? path.map(quoted).join(".") : path.join(".");
  const asked = useQuery({
    ...once<Table>("/sql", { sql: `select * from ${name} limit 0` }),
    enabled: isOpen && !columns,
  });
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{path.join(".")}</summary>
      <button className="button subtle" onClick={() => show(`select * from ${name} limit 100`)}>
        <Play /> Show 100 rows
      </button>
      {asked.error && <Failure error={asked.error} />}
      {(columns ?? asked.data?.columns)?.map((column) => (
        <button
          key={column.name}
          className="column"
          title="Insert this name"
          onClick={() => insert(quoted(column.name))}
        >
          <span className="clipped">{column.name}</span>
          <span className="quiet small">{column.type}</span>
        </button>
      ))}
    </details>
  );
}

function Tables(uses: Uses) {
  const [activities, views, { readAll }] = [useActivities().data, useViews().data, useMay()];
  const subjects = useSubjects();
  if (!activities || !views) return <Loading />;
  return (
    <section className="card tables" aria-label="Tables">
      <h2>Tables</h2>
      {subjects.length === 0 && <p className="quiet">Each activity {!readAll && "of your views "}will be a table.</p>}
      {subjects.map((subject) => {
        const path = [subject.view, subject.activity].flatMap((name) => name ?? []);
        const columns = catalogOf(subject, activities, views)?.columns.filter(({ name }) => name !== "_elapsed");
        return <TableEntry key={JSON.stringify(path)} path={path} columns={columns ?? []} {...uses} />;
      })}
      {readAll && TRACKING_TABLES.map((name) => <TableEntry key={name} path={["tracking", name]} {...uses} />)}
    </section>
  );
}

function Result({ table }: { table: Awaited<ReturnType<typeof run>> }) {
  const columns = useMemo(() => table.columns.map(({ name, type }) => ({ label: name, type })), [table]);
  return (
    <Grid
      label="Result"
      columns={columns}
      count={table.rows.length}
      rowAt={(index) => table.rows[index]}
      sample={table.rows}
    />
  );
}

export function SqlPage() {
  const sql = useParams().get("q") ?? "";
  const [text, setText] = useEdited(sql);
  const editor = useRef<HTMLTextAreaElement>(null);
  const result = useQuery({
    queryKey: ["sql", sql],
    queryFn: ({ signal }) => run(sql, signal),
    enabled: sql !== "",
    gcTime: 0,
    retry: false,
  });
  const start = () => (text === sql ? text.trim() && void result.refetch() : change({ q: text }));
  function insert(name: string) {
    const area = editor.current;
    area?.setRangeText(name, area.selectionStart, area.selectionEnd, "end");
    area?.focus();
    setText(area?.value ?? text);
  }
  const table = result.isFetching || result.error ? undefined : result.data;
  // It stays while the query runs again, since it may be showing a new feed's address.
  const actions = result.data && <ExportMenu name="query" path="/sql" query={{ sql }} />;
  return (
    <Page title="SQL" shape="fill" actions={actions}>
      <div className="sql">
        <div className="stack tight">
          <textarea
            ref={editor}
            className="mono"
            aria-label="Query"
            placeholder="select _status, count(*) from … group by _status"
            rows={6}
            spellCheck={false}
            autoFocus
            value={text}
            onChange={(event) => setText(event.target.value)}
            onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && start()}
          />
          <div className="row">
            <button className="button primary" onClick={start}>
              <Play /> Run
            </button>
            <span className="quiet" aria-live="polite">
              {!table
                ? "Or press Ctrl+Enter"
                : table.isCut
                  ? `The first ${number(SHOWN_ROWS)} rows. An export has them all.`
                  : `${counted(table.rows.length, "row")} in ${number(table.ms)} ms`}
            </span>
          </div>
          {table?.columns.some(({ type }) => type === "timestamp") && viewerZone !== "UTC" && (
            <p className="quiet small">
              Times are shown in {viewerZone}. The query itself works in UTC, as when it cuts a time to its day or
              month.
            </p>
          )}
          {table ? (
            <Result table={table} />
          ) : result.isFetching ? (
            <Loading />
          ) : result.error ? (
            <Failure error={result.error} />
          ) : (
            <Empty icon={Database} title="Ask anything">
              <p>
                Queries only read. The dialect is close to PostgreSQL's. Times in a query are in UTC, and results are
                shown in your time zone.
              </p>
            </Empty>
          )}
        </div>
        <Tables insert={insert} show={(q) => change({ q })} />
      </div>
    </Page>
  );
}
