import { Pencil, Send, Trash2 } from "lucide-react";
import { useChannels, type Channel, type ListedChannel } from "../../api/alerts";
import { call } from "../../api/client";
import { useMay } from "../../api/me";
import { counted, listed } from "../../lib/format";
import { ActionButton, Dialog, Opener } from "../../ui/actions";
import { Empty, Loaded } from "../../ui/states";
import { NewButton } from "../access/parts";
import { REMOVED } from "../designer/document";
import { ChannelDialog, CHANNEL_KINDS, deployChannel } from "./ChannelDialog";

function destination({ webhook, smtp, to, folder }: Channel): string {
  if (smtp) return `To ${to?.length ? listed(to) : "subscribers only"}, through ${smtp}`;
  if (!webhook || typeof webhook === "string") return webhook ?? folder ?? "";
  return `The address is in ${"env" in webhook ? `the variable ${webhook.env}` : `the file ${webhook.file}`}`;
}

function Handling({ channel }: { channel: ListedChannel }) {
  const { name } = channel;
  const test = () => call(`/channels/${encodeURIComponent(name)}/test`, {}).then(() => `A test notice reached ${name}`);
  return (
    <div className="row">
      <ActionButton action={test}>
        <Send /> Send a test
      </ActionButton>
      <Opener className="icon-button" aria-label={`Edit ${name}`} title="Edit" face={<Pencil />}>
        {(close) => <ChannelDialog channel={channel} close={close} />}
      </Opener>
      <Opener className="icon-button" aria-label={`Remove ${name}`} title="Remove" face={<Trash2 />}>
        {(close) => (
          <Dialog
            title={`Remove “${name}”?`}
            confirm="Remove"
            danger
            action={() => deployChannel(name, REMOVED)}
            close={close}
          >
            <p>Nothing more is sent to it. This is deployed as a new version of the definitions.</p>
          </Dialog>
        )}
      </Opener>
    </div>
  );
}

function Entry({ channel }: { channel: ListedChannel }) {
  const { name, kind, settings, waiting } = channel;
  return (
    <li className="entry">
      <div>
        <div className="row">
          <strong>{name}</strong>
          <span className="badge">{CHANNEL_KINDS.find(([own]) => own === kind)?.[1] ?? kind}</span>
          {waiting > 0 && (
            <span className="badge warning">{counted(waiting, "delivery waits", "deliveries wait")}</span>
          )}
        </div>
        {settings && <p className="quiet">{destination(settings)}</p>}
      </div>
      {useMay().admin && <Handling channel={channel} />}
    </li>
  );
}

export function Channels() {
  const { admin } = useMay();

  return (
    <>
      <div className="row apart">
        <p className="quiet">An alert sends its notices to the channels that it picks. Only admins define them.</p>
        {admin && <NewButton what="channel">{(close) => <ChannelDialog close={close} />}</NewButton>}
      </div>
      <Loaded query={useChannels()}>
        {({ channels }) =>
          channels.length > 0 ? (
            <div className="card">
              <ul className="list">
                {channels.map((channel) => (
                  <Entry key={channel.name} channel={channel} />
                ))}
              </ul>
            </div>
          ) : (
            <Empty icon={Send} title="There is no channel yet">
              <p>Until there is one, notices show only in the portal.</p>
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
