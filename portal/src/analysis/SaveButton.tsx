import { Bookmark } from "lucide-react";
import { useState } from "react";
import { call } from "../api/client";
import { useMay } from "../api/me";
import { useSaved } from "../api/queries";
import type { Saved, Saving } from "../api/types";
import type { Subject } from "../lib/links";
import { here, navigate, useParams } from "../lib/router";
import { Dialog, Opener } from "../ui/actions";
import { Field, Input } from "../ui/inputs";
import { Notice } from "../ui/states";
import { sameName } from "./catalog";

type Content = Omit<Saving, "name">;

export const belongsTo = ({ content }: Saved, { view, activity }: Partial<Subject>): boolean =>
  sameName(content.view ?? "", view ?? "") && (!activity || content.activity === activity);

function SaveDialog({ content, close }: { content: Content; close: () => void }) {
  const [name, setName] = useState(useParams().get("saved") ?? "");
  const isShared = useMay().readAll;
  const isNamesake = (it: Saved) =>
    belongsTo(it, content) && !it.content.pivot === !content.pivot && sameName(it.content.name, name.trim());
  const namesakes = useSaved().data?.saved.filter(isNamesake) ?? [];
  const replaces = namesakes.some((it) => it.saved_at && it.shared === isShared);
  const dashboard = `the ${content.view ?? content.activity} dashboard`;
  async function save() {
    await call("/saved", { ...content, name: name.trim() });
    navigate(here({ saved: name.trim() }), { replace: true });
    return content.pivot ? `Saved to ${dashboard}` : "Search saved";
  }
  return (
    <Dialog
      title={content.pivot ? `Save to ${dashboard}` : "Save this search"}
      confirm={replaces ? "Replace" : "Save"}
      action={save}
      close={close}
    >
      <Field
        label="Name"
        hint={isShared ? "Everyone who may read these instances will see it." : "Only you will see it."}
      >
        <Input required maxLength={128} value={name} set={setName} />
      </Field>
      {replaces && <Notice tone="info">This replaces the one of the same name.</Notice>}
      {namesakes.some((it) => !it.saved_at) && (
        <Notice tone="info">The view has a tile of this name, which stays as it is.</Notice>
      )}
    </Dialog>
  );
}

export function SaveButton({ content }: { content: Content }) {
  if (!useMay().keep) return null;
  return (
    <Opener
      face={
        <>
          <Bookmark />
          {content.pivot ? "Save to dashboard" : "Save"}
        </>
      }
    >
      {(close) => <SaveDialog content={content} close={close} />}
    </Opener>
  );
}
