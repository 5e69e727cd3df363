import { useEffect, useState } from "react";

const SHOWN_MS = 5000;
const toasts = new EventTarget();

/** Says that something is done. */
export function toast(text: string): void {
  toasts.dispatchEvent(new CustomEvent("toast", { detail: text }));
}

export function Toasts() {
  const [text, setText] = useState("");
  useEffect(() => {
    let timer: number;
    function show(event: Event) {
      setText((event as CustomEvent<string>).detail);
      clearTimeout(timer);
      timer = setTimeout(() => setText(""), SHOWN_MS);
    }
    toasts.addEventListener("toast", show);
    return () => toasts.removeEventListener("toast", show);
  }, []);
  return (
    <div className="toasts" aria-live="polite">
      {text && <div>{text}</div>}
    </div>
  );
}
