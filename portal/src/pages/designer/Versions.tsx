import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../../api/client";
import { once } from "../../api/queries";
import type { Deployed, Versions as VersionList } from "../../api/types";
import { counted, sentence } from "../../lib/format";
import { Dialog, Opener } from "../../ui/actions";
import { Time } from "../../ui/bits";
import { Card } from "../../ui/layout";
import { Loaded, Notice } from "../../ui/states";
import { Changes } from "./ChangesCard";

const FIRST_VERSIONS = 10;

function RestoreDialog({ version, close }: { version: number; close: () => void }) {
  const path = "/definitions/rollback";
  const trial = useQuery({ ...once<Deployed>(path, { version, dry_run: true }), gcTime: 0 });
  const restore = async () => `Restored as version ${(await call<Deployed>(path, { version })).version}`;
  return (
    <Dialog
      title={`Restore version ${version}?`}
      confirm="Restore"
      disabled={!trial.data?.changes.length}
      action={restore}
      close={close}
    >
      <Loaded query={trial}>
        {({ changes, notes }) => (
          <>
            {changes.length > 0 ? <Changes changes={changes} /> : <p>That would change nothing.</p>}
            {notes.map((note) => (
              <Notice key={note} tone="info">
                {sentence(note)}
              </Notice>
            ))}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

export function Versions() {
  const query = useQuery(once<VersionList>("/definitions/versions"));
  const [shown, setShown] = useState(FIRST_VERSIONS);
  return (
    <Card title="Versions">
      <Loaded query={query}>
        {({ versions }) => (
          <>
            {versions.length === 0 && <p className="quiet">Every deployment is kept here, and can be restored.</p>}
            <ol className="list">
              {versions
                .toReversed()
                .slice(0, shown)
                .map(({ version, deployed_at, origin, changes }, index) => (
                  <li key={version} className="note">
                    <div>
                      <strong>Version {version}</strong>{" "}
                      <span className="quiet">
                        <Time at={deployed_at} /> · {origin}
                      </span>
                      <details>
                        <summary>{counted(changes.length, "change")}</summary>
                        <Changes changes={changes} />
                      </details>
                    </div>
                    {index === 0 ? (
                      <span className="badge good">In force</span>
                    ) : (
                      <Opener face="Restore…">{(close) => <RestoreDialog version={version} close={close} />}</Opener>
                    )}
                  </li>
                ))}
            </ol>
            {versions.length > shown && (
              <button className="button" onClick={() => setShown(5 * shown)}>
                Show older ones
              </button>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
