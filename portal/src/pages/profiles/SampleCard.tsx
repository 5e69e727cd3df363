import { MousePointerClick } from "lucide-react";
import { useMay } from "../../api/me";
import type { Outline } from "../../api/types";
import { number, sentence } from "../../lib/format";
import { flowLink } from "../../lib/links";
import { Select } from "../../ui/inputs";
import { Card } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { PairInputs } from "../../ui/PairInputs";
import { Empty, Failure, Loading, Notice } from "../../ui/states";
import { propertyText } from "../messages/Properties";
import type { Profile, Source } from "./profile";
import type { LoadedSample, Sample } from "./sample";
import { SampleChoice } from "./SampleChoice";
import { sourceFor, takes, type Slot, type Target } from "./slots";
import { Tree, type TreeNode } from "./Tree";

interface Props {
  sample: Sample;
  loaded: LoadedSample;
  choose: (sample: Sample) => void;
  profile: Profile;
  slots: Slot[];
  /** The target's. */
  slot: Slot;
  target: Target;
  setTarget: (target: Target) => void;
  fill: (source: Source) => void;
}

function bodyNodes({ nodes, language }: Outline, { profile, slots, slot, fill }: Props): TreeNode[] {
  const eachAbove: (string | null | undefined)[] = [];
  return nodes.map((node) => {
    const repeats = !!node.each && node.each !== eachAbove[node.depth - 1];
    eachAbove[node.depth] = node.each;
    const source = sourceFor(node, language, slot, profile);
    const isUsedBy = (it: Slot) => (it.key !== "each" || repeats) && takes(it, sourceFor(node, language, it, profile));
    return {
      ...node,
      title: node.path,
      repeats,
      uses: () => slots.filter(isUsedBy).map((it) => it.label),
      pick: source && (() => fill(source)),
    };
  });
}

function propertyNodes({ loaded, slots, slot, fill }: Props): TreeNode[] {
  return Object.entries(loaded.properties).map(([property, value]) => ({
    depth: 0,
    name: property,
    value: propertyText(value),
    uses: () => slots.filter((it) => takes(it, { property })).map((it) => it.label),
    pick: slot.key === "each" ? undefined : () => fill({ property }),
  }));
}

function Chosen(props: Props) {
  const {
    sample: { message, own },
    loaded: { record, outline, error, isLoading },
    choose,
    slots,
    target,
    setTarget,
  } = props;
  const properties = propertyNodes(props);
  return (
    <>
      <div className="row apart">
        <label className="row unbroken">
          <strong className="unbroken">A click sets</strong>
          <Select
            options={slots.map(({ key, label }) => [key, label] as const)}
            value={target.slot}
            set={(slot) => setTarget({ slot })}
          />
          {target.part !== undefined && `part ${target.part + 1}`}
        </label>
        <span className="clipped quiet">
          {message === undefined ? own?.name : <Link to={flowLink(message)}>{message}</Link>}
        </span>
      </div>
      {error && <Failure error={error} />}
      {isLoading && !outline && <Loading />}
      {record && !record.body && (
        <Notice tone="info">
          No body is stored for this message. {record.body_withheld && sentence(record.body_withheld)}
        </Notice>
      )}
      {outline && <Tree key={own?.serial ?? message} label="Body" nodes={bodyNodes(outline, props)} />}
      {outline?.more && (
        <p className="quiet small">
          These are its first {number(outline.nodes.length)} nodes. A path to a later one can be typed.
        </p>
      )}
      {properties.length > 0 && (
        <>
          <h3>Properties</h3>
          <Tree label="Properties" nodes={properties} />
        </>
      )}
      {own && (
        <PairInputs label="Property" pairs={own.properties} set={(it) => choose({ own: { ...own, properties: it } })} />
      )}
    </>
  );
}

export function SampleCard(props: Props) {
  const { sample, choose, profile } = props;
  const { readBodies } = useMay();
  return (
    <Card title="Sample" actions={<SampleChoice sample={sample} choose={choose} on={profile.on} />}>
      {sample.own || sample.message !== undefined ? (
        <Chosen {...props} />
      ) : (
        <Empty icon={MousePointerClick} title="Choose a sample message">
          <p>Then click its values to say where each goes, and see the event that it would give.</p>
          {!readBodies && <p>You may not read stored messages’ bodies, so paste one or choose a file.</p>}
        </Empty>
      )}
    </Card>
  );
}
