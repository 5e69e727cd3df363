import type { ReactNode } from "react";
import { Notice } from "../../ui/states";

export function NoBodies({ children }: { children: ReactNode }) {
  return (
    <Notice tone="info">
      <strong>You may not read message bodies.</strong> {children}
    </Notice>
  );
}
