import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState } from "react";
import { request } from "../api/client";
import type { CreatedFeed, FeedQuery } from "../api/types";
import { download } from "../lib/download";
import { FeedAddressDialog, NewFeedDialog } from "./FeedDialogs";
import { Menu } from "./Menu";
import { Popover } from "./Popover";
import { Failure } from "./states";

/** Without it, Excel does not read CSV as UTF-8. */
const BYTE_ORDER_MARK = "\uFEFF";

/** Sends a query again for its whole result as a file, or makes a feed of it. */
export function ExportMenu({ name, path, query }: { name: string; path: string; query: FeedQuery }) {
  const [isNaming, setNaming] = useState(false);
  const [feed, setFeed] = useState<CreatedFeed>();
  const { mutate, isPending, error } = useMutation({
    async mutationFn(format: "xlsx" | "csv" | "parquet") {
      const file = await (await request(path, { ...(query.search ?? query.pivot ?? query), format })).blob();
      download(`${name}.${format}`, format === "csv" ? BYTE_ORDER_MARK : "", file);
    },
  });
  const choices = [
    { label: "Excel workbook", hint: "with a pivot table and a chart", pick: () => mutate("xlsx") },
    { label: "CSV", hint: "for spreadsheets, times in UTC", pick: () => mutate("csv") },
    { label: "Parquet", hint: "typed columns", pick: () => mutate("parquet") },
    { label: "Live address…", hint: "for Excel and Power BI", pick: () => setNaming(true) },
  ];
  return (
    <>
      <Popover
        face={
          <>
            <Download />
            {isPending ? "Exporting…" : "Export"}
          </>
        }
        disabled={isPending}
      >
        {(close) => <Menu choices={choices} close={close} />}
      </Popover>
      {error && <Failure error={error} />}
      {isNaming ? (
        <NewFeedDialog suggestedName={name} query={query} made={setFeed} close={() => setNaming(false)} />
      ) : (
        feed && <FeedAddressDialog feed={feed} close={() => setFeed(undefined)} />
      )}
    </>
  );
}
