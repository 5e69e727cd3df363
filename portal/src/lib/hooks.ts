import { useEffect, useState } from "react";

/** The value, once it has stayed the same for a while. */
export function useSettled<T>(value: T, delayMs: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), delayMs);
    return () => clearTimeout(timer);
  }, [value, delayMs]);
  return settled;
}

/** State that starts again from `source` whenever that changes, as when the browser goes back. */
export function useEdited<T>(source: T): [T, (value: T) => void] {
  const [edit, setEdit] = useState({ source, value: source });
  if (edit.source !== source) setEdit({ source, value: source });
  return [edit.source === source ? edit.value : source, (value) => setEdit({ source, value })];
}
