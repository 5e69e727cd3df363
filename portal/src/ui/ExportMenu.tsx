import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { request } from "../api/client";
import { download } from "../lib/download";
import { Menu } from "./Menu";
import { Popover } from "./Popover";
import { Failure } from "./states";

/** Without it, Excel does not read CSV as UTF-8. */
const BYTE_ORDER_MARK = "\uFEFF";

/** Sends a request again for its whole result as a file. */
export function ExportMenu({ name, path, body }: { name: string; path: string; body: object }) {
  const { mutate, isPending, error } = useMutation({
    async mutationFn(format: "csv" | "parquet") {
      const file = await (await request(path, { ...body, format })).blob();
      download(`${name}.${format}`, format === "csv" ? BYTE_ORDER_MARK : "", file);
    },
  });
  const choices = [
    { label: "CSV", hint: "for spreadsheets, times in UTC", pick: () => mutate("csv") },
    { label: "Parquet", hint: "typed columns", pick: () => mutate("parquet") },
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
    </>
  );
}
