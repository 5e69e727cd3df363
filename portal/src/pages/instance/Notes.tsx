import { Check, LifeBuoy, Trash2 } from "lucide-react";
import { useState } from "react";
import { call } from "../../api/client";
import { useMay, useMe } from "../../api/me";
import type { Instance, Note } from "../../api/types";
import { instanceLink } from "../../lib/links";
import { setting } from "../../lib/setting";
import { ActionButton, Dialog, Opener } from "../../ui/actions";
import { Time } from "../../ui/bits";
import { Field, Input } from "../../ui/inputs";
import { Link } from "../../ui/Link";

const ownName = setting("name");

interface NoteProps {
  instance: Instance;
  text: string;
  setText: (text: string) => void;
  close: () => void;
}

function NoteDialog({ instance: { activity, id, first_at }, text, setText, close }: NoteProps) {
  const [author, setAuthor] = useState(ownName.get);
  const { is_user } = useMe();
  async function leave() {
    await call("/notes", { activity, id, at: first_at, text, author: is_user ? undefined : author });
    ownName.set(author);
    setText("");
    return "Your note is left";
  }
  return (
    <Dialog title={`Ask for help with ${activity} ${id}`} confirm="Leave the note" action={leave} close={close}>
      <Field label="What is wrong?" hint="It shows here, on Home and under Health until someone resolves it.">
        <textarea required rows={4} maxLength={4000} value={text} onChange={(event) => setText(event.target.value)} />
      </Field>
      {!is_user && (
        <Field label="Your name">
          <Input maxLength={128} value={author} set={setAuthor} />
        </Field>
      )}
    </Dialog>
  );
}

export function AskForHelp({ instance }: { instance: Instance }) {
  // Kept out here, so that closing the dialog to look something up loses nothing.
  const [text, setText] = useState("");
  if (!useMay().keep) return null;
  return (
    <Opener
      face={
        <>
          <LifeBuoy /> Ask for help
        </>
      }
    >
      {(close) => <NoteDialog instance={instance} text={text} setText={setText} close={close} />}
    </Opener>
  );
}

export function NoteList({ notes, namesInstances }: { notes: Note[]; namesInstances?: boolean }) {
  const { keep } = useMay();
  return (
    <ul className="list">
      {notes.map(({ number, activity, id, first_at, text, author, written_at, resolved_at }) => (
        <li key={number} className="note">
          <div>
            {namesInstances && (
              <Link to={instanceLink(activity, id, first_at)}>
                {activity} {id}
              </Link>
            )}
            <p className="as-typed">{text}</p>
            <span className="quiet small">
              {author && `${author} · `}
              <Time at={written_at} />
            </span>
          </div>
          <div className="row">
            {resolved_at ? (
              <span className="badge good">Resolved</span>
            ) : (
              keep && (
                <ActionButton action={() => call(`/notes/${number}/resolve`, {})}>
                  <Check /> Resolve
                </ActionButton>
              )
            )}
            {keep && (
              <Opener className="icon-button" aria-label="Delete this note" title="Delete" face={<Trash2 />}>
                {(close) => (
                  <Dialog
                    title="Delete this note?"
                    confirm="Delete"
                    danger
                    action={() => call(`/notes/${number}/delete`, {})}
                    close={close}
                  >
                    <p className="as-typed">{text}</p>
                  </Dialog>
                )}
              </Opener>
            )}
          </div>
        </li>
      ))}
    </ul>
  );
}
