import { FileUp } from "lucide-react";
import { useRef, type ComponentProps } from "react";

interface Props extends Pick<ComponentProps<"input">, "accept" | "multiple"> {
  take: (files: File[]) => void;
  children: string;
}

export function FileButton({ take, children, ...rest }: Props) {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" className="button" onClick={() => picker.current?.click()}>
        <FileUp /> {children}
      </button>
      <input
        ref={picker}
        type="file"
        hidden
        {...rest}
        onChange={({ target }) => {
          take([...(target.files ?? [])]);
          // So that the same file can be chosen again once it is changed.
          target.value = "";
        }}
      />
    </>
  );
}
