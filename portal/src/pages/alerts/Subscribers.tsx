import { useState } from "react";
import { subscribe, useChannels, type Alert } from "../../api/alerts";
import { useMe } from "../../api/me";
import { Dialog } from "../../ui/actions";
import { Checkbox } from "../../ui/inputs";
import { toggled } from "../../ui/Menu";

/** What keeps the signed-in user from subscribing: null if nothing does, and undefined until that is known. */
export function useWhyNoMail(): string | null | undefined {
  const [{ is_user, email }, channels] = [useMe(), useChannels().data?.channels];
  if (!is_user) return "To get notices by e-mail, sign in as a user.";
  if (!email) return "To get notices by e-mail, ask an admin to add your address.";
  return (
    channels &&
    (channels.some(({ kind }) => kind === "email")
      ? null
      : "To get notices by e-mail, ask an admin to add an e-mail channel.")
  );
}

export function SubscribersDialog({ alert, close }: { alert: Alert; close: () => void }) {
  const [leaving, setLeaving] = useState<string[]>([]);
  async function save() {
    for (const user of leaving) await subscribe(alert, { subscribed: false, user });
  }
  return (
    <Dialog
      title={`Subscribers of “${alert.name}”`}
      confirm="Save"
      disabled={leaving.length === 0}
      action={save}
      close={close}
    >
      <p>They get each notice by e-mail. Untick someone to take them off the list.</p>
      <div className="stack tight">
        {alert.subscribers.map((user) => (
          <Checkbox
            key={user}
            label={user}
            checked={!leaving.includes(user)}
            set={() => setLeaving(toggled(leaving, user))}
          />
        ))}
      </div>
    </Dialog>
  );
}
