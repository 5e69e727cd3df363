import { useEffect, useState } from "react";
import { jsonParam, useUrl } from "../../lib/router";

/** Browsers limit how often an address may change. */
const SAVED_AFTER_MS = 300;

const linked = <T>() => jsonParam<{ base: string; draft: T }>(new URLSearchParams(location.hash.slice(1)), "draft");

/**
 * Edits that are not deployed yet. They are kept in the address, so that they outlast a reload and can be sent to a
 * colleague. `isBehind` tells that someone has deployed other changes meanwhile, which they would undo.
 */
export function useDraft<T>(stored: T) {
  const url = useUrl();
  const [edit, setEdit] = useState(linked<T>);
  useEffect(() => {
    const follow = () => setEdit(linked<T>);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  useEffect(() => {
    const fragment = edit ? `#${new URLSearchParams({ draft: JSON.stringify(edit) }).toString()}` : "";
    const timer = setTimeout(
      () => history.replaceState(null, "", location.pathname + location.search + fragment),
      SAVED_AFTER_MS,
    );
    return () => clearTimeout(timer);
  }, [edit, url.search]);
  const base = fingerprint(stored);
  return {
    draft: edit?.draft ?? stored,
    setDraft: (draft: T) => setEdit({ base: edit?.base ?? base, draft }),
    /** Present once there is something to discard. */
    discard: edit && (() => setEdit(undefined)),
    isBehind: !!edit && edit.base !== base,
  };
}

function fingerprint(value: unknown): string {
  return String(
    [...JSON.stringify(value)].reduce((hash, character) => (Math.imul(hash, 31) + character.charCodeAt(0)) | 0, 0),
  );
}
