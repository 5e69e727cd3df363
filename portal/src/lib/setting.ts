import { useSyncExternalStore } from "react";

export interface Setting {
  get: () => string;
  set: (value: string) => void;
  subscribe: (listener: () => void) => () => void;
}

/** Text that this browser keeps, and that its tabs share. */
export function setting(name: string): Setting {
  const key = `milepost.${name}`;
  return {
    get: () => localStorage.getItem(key) ?? "",
    set(value) {
      localStorage.setItem(key, value);
      dispatchEvent(new Event("storage"));
    },
    subscribe(listener) {
      addEventListener("storage", listener);
      return () => removeEventListener("storage", listener);
    },
  };
}

export const useSetting = ({ subscribe, get }: Setting): string => useSyncExternalStore(subscribe, get);
