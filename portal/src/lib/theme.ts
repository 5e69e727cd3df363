import { useSyncExternalStore } from "react";
import { setting } from "./setting";

type Theme = "light" | "dark";

const chosen = setting("theme");
const systemDark = matchMedia("(prefers-color-scheme: dark)");

const system = (): Theme => (systemDark.matches ? "dark" : "light");
const current = (): Theme => (chosen.get() as Theme | "") || system();

function subscribe(listener: () => void): () => void {
  const unsubscribe = chosen.subscribe(listener);
  systemDark.addEventListener("change", listener);
  return () => {
    unsubscribe();
    systemDark.removeEventListener("change", listener);
  };
}

export function applyTheme(): void {
  const apply = () => (document.documentElement.dataset.theme = current());
  apply();
  subscribe(apply);
}

/** Choosing the system's theme goes back to following the system. */
export function toggleTheme(): void {
  chosen.set(current() !== system() ? "" : current() === "dark" ? "light" : "dark");
}

export const useTheme = (): Theme => useSyncExternalStore(subscribe, current);
