import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useId, useState, type ComponentProps, type ReactNode } from "react";
import { refreshAll } from "../api/queries";
import { Failure } from "./states";
import { toast } from "./toast";

/** Changes something on the server, and may give words to say that it is done. */
type Action = () => Promise<string | void>;

export function useAction(action: Action, then?: () => void) {
  return useMutation({
    mutationFn: action,
    async onSuccess(done) {
      if (done) toast(done);
      then?.();
      await refreshAll();
    },
  });
}

export function ActionButton({ action, ...rest }: { action: Action } & ComponentProps<"button">) {
  const { mutate, isPending, error } = useAction(action);
  return (
    <>
      <button
        type="button"
        className="button"
        {...rest}
        disabled={isPending || rest.disabled}
        onClick={() => mutate()}
      />
      {error && <Failure error={error} />}
    </>
  );
}

/** Unlike an action, it changes nothing, so nothing is asked for again. */
export function DownloadButton({ save, title }: { save: () => Promise<void>; title: string }) {
  const { mutate, isPending, error } = useMutation({ mutationFn: save });
  return (
    <>
      <button type="button" className="button" title={title} disabled={isPending} onClick={() => mutate()}>
        <Download /> Download
      </button>
      {error && <Failure error={error} />}
    </>
  );
}

interface DialogProps {
  title: string;
  /** The words on the button that does it. */
  confirm: string;
  /** It cannot be undone. */
  danger?: boolean;
  disabled?: boolean;
  /** With none, it only tells something. */
  action?: Action;
  close: () => void;
  children: ReactNode;
}

const showModal = (dialog: HTMLDialogElement | null) => dialog?.showModal();

export function Dialog({ title, confirm, danger, disabled, action, close, children }: DialogProps) {
  const id = useId();
  // Closing the element gives the focus back, and removing it would not.
  const dismiss = () => document.getElementById(id)?.closest("dialog")?.close();
  const { mutate, isPending, error } = useAction(async () => action?.(), dismiss);
  return (
    <dialog ref={showModal} aria-labelledby={id} onClose={close}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          if (action) mutate();
          else dismiss();
        }}
      >
        <h2 id={id}>{title}</h2>
        {children}
        {error && <Failure error={error} />}
        <div className="row end">
          {action && (
            <button type="button" className="button" onClick={dismiss}>
              Cancel
            </button>
          )}
          <button className={`button ${danger ? "danger" : "primary"}`} disabled={disabled || isPending}>
            {confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}

interface OpenerProps extends Omit<ComponentProps<"button">, "children"> {
  face: ReactNode;
  children: (close: () => void) => ReactNode;
}

/** A button that opens a dialog. */
export function Opener({ face, children, ...rest }: OpenerProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button type="button" className="button" {...rest} onClick={() => setOpen(true)}>
        {face}
      </button>
      {open && children(() => setOpen(false))}
    </>
  );
}
