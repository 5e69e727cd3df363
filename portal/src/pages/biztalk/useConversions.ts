// The chosen files, each as TOML or with the reason why it is not.

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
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

/** A request for each file, so that a bad one spoils no other, and together they may be of any size. */
async function convert(file: File): Promise<Conversion> {
  const { name } = file;
  try {
    if (file.size > LARGEST_FILE_MIB * 2 ** 20) throw new Error(`It is over ${LARGEST_FILE_MIB} MiB`);
    const upload = { name, base64: await base64Of(file) };
    const { files, notes } = await call<Converted>("/definitions/convert", { files: [upload] });
    return { name, text: files[0]?.text ?? "", notes: notes.map((note) => note.replace(`${name}: `, "")) };
  } catch (error) {
    return { name, text: "", notes: [], error: error as Error };
  }
}

export function useConversions() {
  const [conversions, setConversions] = useState<Conversion[]>([]);
  const { mutate: add, isPending } = useMutation({
    // Files that are chosen meanwhile wait their turn.
    scope: { id: "conversions" },
    async mutationFn(files: File[]) {
      for (const file of files) {
        const fresh = await convert(file);
        // It takes the place of one of the same name.
        setConversions((all) => [...new Map([...all, fresh].map((it) => [it.name, it])).values()]);
      }
    },
  });
  const remove = (name: string) => setConversions((all) => all.filter((it) => it.name !== name));
  return { conversions, add, remove, isPending };
}
