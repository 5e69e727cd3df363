import { useId, useLayoutEffect, useRef, useState, type ComponentProps, type ReactNode } from "react";

const GAP = 6;

interface Props extends Omit<ComponentProps<"button">, "children"> {
  /** What the button shows. */
  face: ReactNode;
  children: (close: () => void) => ReactNode;
}

function place(panel: HTMLElement, button: HTMLElement): void {
  const [from, own] = [button.getBoundingClientRect(), panel.getBoundingClientRect()];
  const within = (wanted: number, size: number, room: number) => Math.max(GAP, Math.min(wanted, room - size - GAP));
  panel.style.left = `${within(from.left, own.width, document.documentElement.clientWidth)}px`;
  panel.style.top = `${within(from.bottom + GAP, own.height, innerHeight)}px`;
}

/** A button with a panel. The browser closes it on Escape or a click outside, and gives the focus back. */
export function Popover({ face, children, className = "button", ...rest }: Props) {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const [open, setOpen] = useState(false);
  useLayoutEffect(() => {
    const [panel, anchor] = [document.getElementById(id), button.current];
    if (!open || !panel || !anchor) return;
    place(panel, anchor);
    panel.querySelector<HTMLElement>("input, select, textarea, button, a")?.focus();
    const observer = new ResizeObserver(() => place(panel, anchor));
    observer.observe(panel);
    return () => observer.disconnect();
  }, [open, id]);
  return (
    <>
      <button type="button" ref={button} className={className} popoverTarget={id} aria-expanded={open} {...rest}>
        {face}
      </button>
      <div
        id={id}
        popover="auto"
        className="popover"
        onToggle={(event) => event.target === event.currentTarget && setOpen(event.newState === "open")}
      >
        {open && children(() => document.getElementById(id)?.hidePopover())}
      </div>
    </>
  );
}
