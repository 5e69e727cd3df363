import type { ComponentProps, MouseEvent } from "react";
import { navigate } from "../lib/router";

export function Link({ to, ...rest }: { to: string } & Omit<ComponentProps<"a">, "href" | "onClick">) {
  function follow(event: MouseEvent) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  }
  return <a href={to} onClick={follow} {...rest} />;
}
