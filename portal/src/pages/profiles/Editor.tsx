import { useState } from "react";
import { findActivity } from "../../analysis/catalog";
import { useMay } from "../../api/me";
import type { Activities } from "../../api/types";
import { profileLink } from "../../lib/links";
import { navigate } from "../../lib/router";
import { Opener } from "../../ui/actions";
import { Field, Input, Select } from "../../ui/inputs";
import { Card, Page } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { usePreview } from "../designer/ChangesCard";
import { DeployCard, filesOf } from "../designer/DeployCard";
import type { Document } from "../designer/document";
import { RemoveDefinition } from "../designer/RemoveDefinition";
import { useDraft } from "../designer/useDraft";
import { BackfillDialog } from "./BackfillDialog";
import { MatchCard } from "./MatchCard";
import type { Profile, Source } from "./profile";
import { contentFault, nameFault, profileDraft, profileFile } from "./profileDraft";
import { likeSample, useSample, type Sample } from "./sample";
import { SampleCard } from "./SampleCard";
import { allSlots, filled, slotsOf, type Target } from "./slots";
import { TrialCard } from "./TrialCard";
import { ValuesCard } from "./ValuesCard";

interface Props {
  document: Document;
  activities: Activities;
  stored?: [string, Profile];
  sample: Sample;
  choose: (sample: Sample) => void;
}

export function Editor({ document, activities, stored, sample, choose }: Props) {
  const names = activities.activities.filter((it) => !it.built_in).map(({ name }) => name);
  const { draft, setDraft, discard, isBehind } = useDraft(profileDraft(stored, names[0]));
  const { profile } = draft;
  const { readBodies } = useMay();
  const setProfile = (profile: Profile) => setDraft({ ...draft, profile });
  const activity = findActivity(activities, profile.activity ?? "");
  const slots = slotsOf(profile, activity);
  const [aimed, setTarget] = useState<Target>({ slot: slots.id.key });
  const slot = allSlots(slots).find(({ key }) => key === aimed.slot) ?? slots.id;
  const target = slot.key === aimed.slot ? aimed : { slot: slot.key };
  const mapping = { target, setTarget, setProfile };

  const loaded = useSample(sample, draft.namespaces);
  const namespaces = { ...loaded.outline?.namespaces, ...draft.namespaces };
  function fill(source: Source) {
    // A new profile with nothing to match would apply to every message.
    const on = profile.on ?? (stored ? undefined : likeSample(loaded));
    setDraft({ ...draft, namespaces, profile: { ...filled(slot, target.part, source), on } });
  }

  const whole = { ...draft, namespaces };
  const fault = contentFault(draft) ?? nameFault(draft, stored?.[0], document);
  const deployable = { name: draft.name.trim(), file: profileFile(whole, stored?.[0]), fault };
  const preview = usePreview(fault ? undefined : { files: filesOf(deployable) });
  function deployed() {
    discard?.();
    navigate(profileLink(deployable.name, sample), { replace: true });
  }
  const isEdited = !!discard && (!!fault || preview.query.data?.changes.length !== 0);
  const actions = stored && (
    <>
      <Opener
        face="Fill history…"
        disabled={isEdited || !readBodies}
        title={
          !readBodies
            ? "It needs the right to read message bodies"
            : isEdited
              ? "Deploy or discard the changes first"
              : undefined
        }
      >
        {(close) => <BackfillDialog name={stored[0]} close={close} />}
      </Opener>
      <RemoveDefinition section="profiles" name={stored[0]} />
    </>
  );
  return (
    <Page
      title={stored ? `Profile ${stored[0]}` : "New profile"}
      trail={<Link to="/profiles">Profiles</Link>}
      actions={actions}
    >
      <div className="designer profile">
        <div className="stack" aria-busy={!fault && (preview.isStale || preview.query.isPending)}>
          <Card title="About">
            <div className="form-grid">
              <Field label="Name">
                <Input
                  autoFocus={!stored}
                  placeholder="OrderReceived"
                  value={draft.name}
                  set={(name) => setDraft({ ...draft, name })}
                />
              </Field>
              <Field label="Activity">
                <Select
                  options={names}
                  value={profile.activity ?? ""}
                  set={(activity) => setProfile({ ...profile, activity })}
                />
              </Field>
            </div>
            <Field label="Description">
              <Input
                value={profile.description ?? ""}
                set={(it) => setProfile({ ...profile, description: it || undefined })}
              />
            </Field>
          </Card>
          <ValuesCard profile={profile} activity={activity} activities={names} slots={slots} mapping={mapping} />
          <MatchCard
            profile={profile}
            conditions={slots.conditions}
            mapping={mapping}
            likeSample={likeSample(loaded)}
          />
          <DeployCard
            {...deployable}
            preview={preview}
            isBehind={isBehind}
            discard={discard}
            deployed={deployed}
            reach="It applies to messages from now on. “Fill history” runs it over stored ones."
          />
        </div>
        <div className="stack outcome">
          <SampleCard
            sample={sample}
            loaded={loaded}
            choose={choose}
            profile={profile}
            slots={allSlots(slots)}
            slot={slot}
            target={target}
            setTarget={setTarget}
            fill={fill}
          />
          {(sample.own || sample.message !== undefined) && <TrialCard draft={whole} sample={sample} />}
        </div>
      </div>
    </Page>
  );
}
