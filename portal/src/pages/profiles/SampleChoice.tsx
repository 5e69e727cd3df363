import { useMutation, useQuery } from "@tanstack/react-query";
import { ClipboardPaste, Mail } from "lucide-react";
import { useState } from "react";
import { useMay } from "../../api/me";
import { once } from "../../api/queries";
import type { MessageMatches } from "../../api/types";
import { bytes } from "../../lib/format";
import { storedSample } from "../../lib/links";
import { Dialog, Opener } from "../../ui/actions";
import { FileButton } from "../../ui/FileButton";
import { Field, Input } from "../../ui/inputs";
import { Menu } from "../../ui/Menu";
import { Popover } from "../../ui/Popover";
import { Failure, Loaded } from "../../ui/states";
import { listOf, type Profile } from "./profile";
import { ownSample, type Sample } from "./sample";

/** It is sent again at each change to the profile. */
const LARGEST_FILE_BYTES = 10_000_000;

interface Props {
  sample: Sample;
  choose: (sample: Sample) => void;
  on: Profile["on"];
}

function PasteDialog({ take, close }: { take: (body: Blob) => Promise<void>; close: () => void }) {
  const [text, setText] = useState("");
  return (
    <Dialog
      title="Paste a sample"
      confirm="Use it"
      disabled={!text.trim()}
      action={() => take(new Blob([text]))}
      close={close}
    >
      <Field label="Body" hint="XML, JSON, X12 or EDIFACT. It is not stored.">
        <textarea
          className="mono"
          rows={12}
          spellCheck={false}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </Field>
    </Dialog>
  );
}

function Stored({ choose, on = {}, close }: Omit<Props, "sample"> & { close: () => void }) {
  const [id, setId] = useState("");
  const [service, type] = [on.service, on.type].map((it) => listOf(it)[0] || undefined);
  const query = useQuery(once<MessageMatches>("/message-search", { service, type }));
  function choices({ records }: MessageMatches) {
    // They come newest first, so each sample is named by its earliest record.
    const samples = new Map(
      records.flatMap((it) => (it.message ? [[storedSample(it.message, it.instance).message, it] as const] : [])),
    );
    return [...samples].map(([message, it]) => ({
      group: `The latest${service || type ? ` of ${[service, type].filter(Boolean).join(", ")}` : ""}`,
      label: [it.type, message].filter(Boolean).join(" "),
      hint: it.service,
      pick: () => choose({ message, service: it.instance }),
    }));
  }
  return (
    <>
      <form
        className="row unbroken"
        onSubmit={(event) => {
          event.preventDefault();
          close();
          choose({ message: id });
        }}
      >
        <Input
          className="content"
          aria-label="ID of the message"
          placeholder="ID of any message"
          required
          value={id}
          set={setId}
        />
        <button className="button">Use it</button>
      </form>
      <Loaded query={query}>{(matches) => <Menu choices={choices(matches)} close={close} />}</Loaded>
    </>
  );
}

export function SampleChoice({ sample, choose, on }: Props) {
  const { readBodies } = useMay();
  const take = async (name: string, body: Blob) => choose({ own: await ownSample(name, body, sample.own?.properties) });
  const reading = useMutation({
    async mutationFn(file: File) {
      if (file.size > LARGEST_FILE_BYTES)
        throw new Error(`A sample has at most ${bytes(LARGEST_FILE_BYTES)}. Choose a smaller file`);
      await take(file.name, file);
    },
  });
  return (
    <>
      <Opener
        face={
          <>
            <ClipboardPaste /> Paste…
          </>
        }
      >
        {(close) => <PasteDialog take={(body) => take("Pasted text", body)} close={close} />}
      </Opener>
      <FileButton take={([file]) => file && reading.mutate(file)}>File…</FileButton>
      {readBodies && (
        <Popover
          face={
            <>
              <Mail /> Stored message
            </>
          }
        >
          {(close) => <Stored choose={choose} on={on} close={close} />}
        </Popover>
      )}
      {reading.error && <Failure error={reading.error} />}
    </>
  );
}
