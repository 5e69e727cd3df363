import { stringify } from "smol-toml";
import { call } from "../../api/client";
import { navigate } from "../../lib/router";
import { Dialog, Opener } from "../../ui/actions";
import { REMOVED } from "./document";

const CONSEQUENCES = {
  activities:
    "Its data is kept, and comes back if it is restored. Until then it cannot be found, and its events are rejected.",
  views: "No data goes with it. Restoring an earlier version brings it back, with its dashboard.",
  profiles: "The events that it has sent stay. New messages no longer give any.",
  namespaces: "This is refused if a path still uses the prefix.",
};

export function RemoveDefinition({ section, name }: { section: keyof typeof CONSEQUENCES; name: string }) {
  async function remove() {
    await call("/definitions", {
      files: [{ name: `removal of ${name}`, text: stringify({ [section]: { [name]: REMOVED } }) }],
    });
    navigate(location.pathname, { replace: true });
    return `${name} is removed`;
  }
  return (
    <Opener face="Remove…" aria-label={section === "namespaces" ? `Remove ${name}…` : undefined}>
      {(close) => (
        <Dialog title={`Remove ${name}?`} confirm="Remove" danger action={remove} close={close}>
          <p>{CONSEQUENCES[section]}</p>
        </Dialog>
      )}
    </Opener>
  );
}
