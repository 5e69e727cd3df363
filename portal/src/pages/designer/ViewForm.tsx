import { Plus } from "lucide-react";
import { findActivity } from "../../analysis/catalog";
import { isBuiltIn } from "../../api/messages";
import type { Activities } from "../../api/types";
import { navigate, useParams, withQuery } from "../../lib/router";
import { Field, Input, RemoveButton } from "../../ui/inputs";
import { Card, Page } from "../../ui/layout";
import { Link } from "../../ui/Link";
import { Menu } from "../../ui/Menu";
import { Popover } from "../../ui/Popover";
import type { Document, ViewSettings } from "./document";
import { FacetForm } from "./FacetForm";
import { ZoneSelect } from "./fields";
import { Outcome } from "./Outcome";
import { RemoveDefinition } from "./RemoveDefinition";
import { useDraft } from "./useDraft";
import { facetDraft, viewDraft, viewFault, viewFile } from "./viewDraft";

interface Props {
  document: Document;
  activities: Activities;
  stored?: [string, ViewSettings];
}

export function ViewForm({ document, activities, stored }: Props) {
  const [params, all] = [useParams(), activities.activities.map(({ name }) => name)];
  const { draft, setDraft, discard, isBehind } = useDraft(
    viewDraft(stored, all.find((it) => !isBuiltIn(it)) ?? all[0]),
  );
  const { facets } = draft;
  const name = draft.name.trim();
  // A removed activity's part stays in the draft, to be there when it is restored.
  const inUse = facets.filter((facet) => all.includes(facet.activity));
  const facet = inUse.find((it) => it.activity === params.get("part")) ?? inUse[0];
  const open = (part: string) =>
    navigate(withQuery("/designer", { ...(stored ? { view: stored[0] } : { new: "view" }), part }) + location.hash, {
      replace: true,
    });
  const additions = all
    .filter((activity) => !facets.some((it) => it.activity === activity))
    .map((activity) => ({
      label: activity,
      pick() {
        setDraft({ ...draft, facets: [...facets, facetDraft(activity)] });
        open(activity);
      },
    }));
  function deployed() {
    discard?.();
    navigate(withQuery("/designer", { view: name, part: facet?.activity }), { replace: true });
  }
  const actions = stored && (
    <>
      <Link className="button" to={withQuery("/dashboard", { view: name })}>
        Open the view
      </Link>
      <RemoveDefinition section="views" name={name} />
    </>
  );
  return (
    <Page title={stored ? `View ${name}` : "New view"} trail={<Link to="/designer">Designer</Link>} actions={actions}>
      <div className="designer">
        <div className="stack">
          <Card title="About">
            <div className="form-grid">
              <Field label="Name" hint={stored && "It stays, since links and queries use it."}>
                <Input
                  autoFocus={!stored}
                  disabled={!!stored}
                  placeholder="Sales"
                  value={draft.name}
                  set={(name) => setDraft({ ...draft, name })}
                />
              </Field>
              <Field label="Time zone of its days and months">
                <ZoneSelect value={draft.zone} set={(zone) => setDraft({ ...draft, zone })} />
              </Field>
            </div>
            <Field label="Description">
              <Input value={draft.description} set={(description) => setDraft({ ...draft, description })} />
            </Field>
          </Card>
          <Card
            title="What it shows"
            actions={
              <>
                {inUse.map((it) => (
                  <span key={it.activity} className={`chip ${it === facet ? "" : "idle"}`}>
                    <button className="face" aria-pressed={it === facet} onClick={() => open(it.activity)}>
                      <span className="clipped">{it.activity}</span>
                    </button>
                    <RemoveButton
                      what={`${it.activity} from the view`}
                      remove={() => setDraft({ ...draft, facets: facets.filter((other) => other !== it) })}
                    />
                  </span>
                ))}
                {additions.length > 0 && (
                  <Popover
                    className="button subtle"
                    aria-label="Add an activity"
                    face={
                      <>
                        <Plus /> Activity
                      </>
                    }
                  >
                    {(close) => <Menu choices={additions} close={close} />}
                  </Popover>
                )}
              </>
            }
          >
            {facet ? (
              <FacetForm
                key={facet.activity}
                value={facet}
                set={(next) => setDraft({ ...draft, facets: facets.with(facets.indexOf(facet), next) })}
                activity={findActivity(activities, facet.activity)}
                calendars={Object.keys(document.calendars ?? {})}
              />
            ) : (
              <p className="quiet">A view shows one or more activities.</p>
            )}
          </Card>
        </div>
        <Outcome
          name={name}
          file={viewFile(draft, document)}
          fault={viewFault(draft, document) ?? (facet ? undefined : "Add an activity to the view.")}
          subject={{ view: name, activity: facet?.activity ?? "" }}
          dimensions={facet?.dimensions.map((it) => it.name.trim())}
          ownColumns={
            facet && [facet.durations, facet.groups, facet.aliases, facet.dimensions].flat().map((it) => it.name.trim())
          }
          {...{ isBehind, discard, deployed }}
        />
      </div>
    </Page>
  );
}
