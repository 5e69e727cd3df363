import { useState } from "react";
import { useMay } from "../../api/me";
import { useActivities } from "../../api/queries";
import { here, navigate, textParam, useParams } from "../../lib/router";
import { Page } from "../../ui/layout";
import { Failure, Loading } from "../../ui/states";
import "../designer/designer.css";
import { entryNamed, useDocument } from "../designer/document";
import { Editor } from "./Editor";
import { Overview } from "./Overview";
import "./profiles.css";
import type { OwnSample, Sample } from "./sample";

export default function ProfilesPage() {
  const [params, definitions, activities] = [useParams(), useDocument(), useActivities()];
  const { readBodies } = useMay();
  const [name, message] = [textParam(params, "profile"), readBodies ? textParam(params, "message") : undefined];
  // It is too large for the address. Held here, it stays from one profile to the next.
  const [own, setOwn] = useState<OwnSample>();
  function choose(sample: Sample) {
    setOwn(sample.own);
    navigate(here({ message: sample.message, service: sample.service }) + location.hash, { replace: true });
  }
  const stored = name ? entryNamed(definitions.data?.document.profiles, name) : undefined;
  const isAwaited = !!name && !stored && definitions.isFetching;
  if (!definitions.data || !activities.data || isAwaited) {
    const failed = [definitions, activities].find((query) => query.error);
    return (
      <Page title="Profiles">
        {failed?.error ? <Failure error={failed.error} retry={failed.refetch} /> : <Loading />}
      </Page>
    );
  }
  const { document } = definitions.data;
  const sample = message === undefined ? { own } : { message, service: textParam(params, "service") };
  if (name !== "" && !stored) return <Overview document={document} sample={sample} unknown={name} />;
  return (
    <Editor
      key={name}
      document={document}
      activities={activities.data}
      stored={stored}
      sample={sample}
      choose={choose}
    />
  );
}
