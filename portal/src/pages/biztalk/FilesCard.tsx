import { Download } from "lucide-react";
import { useState, type DragEvent } from "react";
import { download } from "../../lib/download";
import { counted } from "../../lib/format";
import { FileButton } from "../../ui/FileButton";
import { RemoveButton } from "../../ui/inputs";
import { Card } from "../../ui/layout";
import { LongText } from "../../ui/LongText";
import { Failure, Loading } from "../../ui/states";
import { LARGEST_FILE_MIB, type Conversion, type useConversions } from "./useConversions";

function DropZone({ take }: { take: (files: File[]) => void }) {
  const [isOver, setOver] = useState(false);
  function hover(event: DragEvent) {
    event.preventDefault();
    setOver(event.type === "dragover");
  }
  return (
    <div
      className={`drop-zone ${isOver ? "over" : ""}`}
      onDragOver={hover}
      onDragLeave={hover}
      onDrop={(event) => {
        hover(event);
        take([...event.dataTransfer.files]);
      }}
    >
      <strong>Drop BizTalk's files here</strong>
      <p className="quiet">
        BAM definitions (.xml), BAM workbooks (.xls, .xlsx) and tracking profiles (.btt), of up to {LARGEST_FILE_MIB}{" "}
        MiB each. Nothing changes until you deploy.
      </p>
      <FileButton multiple accept=".xml,.xls,.xlsx,.btt" take={take}>
        Choose files…
      </FileButton>
    </div>
  );
}

function Entry({ conversion: { name, text, notes, error }, remove }: { conversion: Conversion; remove: () => void }) {
  return (
    <li className="stack tight">
      <div className="row apart unbroken">
        <strong>{name}</strong>
        <span className="row unbroken tools">
          {notes.length > 0 && <span className="badge warning">{counted(notes.length, "note")}</span>}
          {!error && (
            <button
              className="button"
              aria-label={`Download the TOML of ${name}`}
              onClick={() => download(`${name}.toml`, text)}
            >
              <Download /> TOML
            </button>
          )}
          <RemoveButton what={name} remove={remove} />
        </span>
      </div>
      {error ? (
        <Failure error={error} />
      ) : (
        <details>
          <summary>The TOML</summary>
          <LongText label={`The TOML of ${name}`} text={text} />
        </details>
      )}
    </li>
  );
}

export function FilesCard({ conversions, add, remove, isPending }: ReturnType<typeof useConversions>) {
  return (
    <Card title="Files">
      <DropZone take={add} />
      {conversions.length > 0 && (
        <ul className="list conversions">
          {conversions.map((it) => (
            <Entry key={it.name} conversion={it} remove={() => remove(it.name)} />
          ))}
        </ul>
      )}
      {isPending && <Loading lines={1} />}
    </Card>
  );
}
