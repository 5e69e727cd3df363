// The chosen files, each as TOML or with the reason why it is not.

import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { call } from "../../api/client";
import type { Converted } from "../../api/types";
import { base64Of } from "../../lib/base64";

export const LARGEST_FILE_MIB = 16;

export interface Conversion {
  name: string;
  text: string;
  /** What was not carried over, or works differently. */
  notes: string[];
  error?: Error;
}

/** A request for each file, so that a bad one spoils no other. The `others` go along, so that it takes none of their names. */
async function convert(file: File, others: Conversion[]): Promise<Conversion> {
  const { name } = file;
  try {
    if (file.size > LARGEST_FILE_MIB * 2 ** 20) throw new Error(`It is over ${LARGEST_FILE_MIB} MiB`);
    const all = [...others.map(({ text }) => new File([text], "other.toml")), file];
    const uploads = await Promise.all(all.map(async (it) => ({ name: it.name, base64: await base64Of(it) })));
    const { files, notes } = await call<Converted>("/definitions/convert", { files: uploads });
    return { name, text: files.at(-1)?.text ?? "", notes: notes.map((note) => note.replace(`${name}: `, "")) };
  } catch (error) {
    return { name, text: "", notes: [], error: error as Error };
  }
}

export function useConversions() {
  const [conversions, setConversions] = useState<Conversion[]>([]);
  const latest = useRef(conversions);
  const keep = (all: Conversion[]) => setConversions((latest.current = all));
  const without = (name: string) => latest.current.filter((it) => it.name !== name);
  const { mutate: add, isPending } = useMutation({
    // Files that are chosen meanwhile wait their turn.
    scope: { id: "conversions" },
    async mutationFn(files: File[]) {
      for (const file of files) {
        const fresh = await convert(file, without(file.name));
        // It takes the place of one of the same name.
        keep([...new Map([...latest.current, fresh].map((it) => [it.name, it])).values()]);
      }
    },
  });
  const remove = (name: string) => keep(without(name));
  return { conversions, add, remove, isPending };
}
