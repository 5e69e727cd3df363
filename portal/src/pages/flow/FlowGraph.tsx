import { CircleCheck, CircleX, Clock, Mail, Mails } from "lucide-react";
import { useMemo, useState, type CSSProperties, type ReactNode } from "react";
import type { FlowService } from "../../api/types";
import { counted, shortened } from "../../lib/format";
import type { Box } from "../../lib/layout";
import { STATE_WORDS } from "../../ui/bits";
import { Link } from "../../ui/Link";
import { Notice } from "../../ui/states";
import { ArrowHead, ZoomFrame } from "../../ui/ZoomFrame";
import { SKEW } from "../messages/words";
import { bodyChoice, serviceChoice } from "./choice";
import { bundlesOf, layOut, shapeOf, type Bundle, type Shape } from "./graph";

/** Laying out more would hold the page up for seconds. */
const MOST_ARROWS = 600;
const NAME_CHARACTERS = 22;
const DETAIL_CHARACTERS = 28;
const ID_CHARACTERS = 17;
const ICONS = { active: Clock, completed: CircleCheck, failed: CircleX };

interface Props {
  services: FlowService[];
  asked: string;
  /** The chosen service instance. */
  chosen?: string;
  /** The messages whose bodies are shown. */
  shown: string[];
}

function At({ box, children }: { box?: Box; children: ReactNode }) {
  return box && <g transform={`translate(${box.x - box.width / 2} ${box.y - box.height / 2})`}>{children}</g>;
}

function ServiceNode({ it, box, asked, chosen }: { it: FlowService; box?: Box } & Props) {
  const Icon = ICONS[it.state];
  const state = STATE_WORDS[it.state];
  const detail = [state, it.before_parent ? "clocks disagree" : (it.type ?? it.kind)].filter(Boolean).join(" · ");
  // Spans of one service differ only by their names, which need the room.
  const isPlainSpan = it.trace && it.state === "completed" && !it.before_parent;
  return (
    <At box={box}>
      <Link
        className={`service ${it.state} ${it.instance === asked ? "asked" : ""}`}
        to={serviceChoice(it.instance)}
        aria-label={`${it.service}: ${detail}`}
        aria-current={it.instance === chosen || undefined}
      >
        <title>{[it.service, it.type, it.error, it.before_parent && SKEW].filter(Boolean).join("\n")}</title>
        <rect className="ring" x={-4} y={-4} width={(box?.width ?? 0) + 8} height={(box?.height ?? 0) + 8} rx={11} />
        <rect className="box" width={box?.width} height={box?.height} rx={8} />
        <Icon x={11} y={17} size={16} />
        <text className="name" x={35} y={21}>
          {shortened(it.service, NAME_CHARACTERS)}
        </text>
        <text className={`detail ${it.before_parent ? "skewed" : ""}`} x={35} y={38}>
          {shortened((isPlainSpan && it.type) || detail, DETAIL_CHARACTERS)}
        </text>
      </Link>
    </At>
  );
}

function MessageNode({ ids, box, asked, shown }: Bundle & { box?: Box } & Props) {
  const [id = ""] = ids;
  const [Icon, text] = ids.length > 1 ? [Mails, counted(ids.length, "message")] : [Mail, id];
  const label =
    ids.length > 1 ? `${text}, from ${id}` : `Message ${id}${id === asked ? ", which this flow is of" : ""}`;
  return (
    <At box={box}>
      <Link
        className={`message ${id === asked ? "asked" : ""}`}
        to={bodyChoice({ id })}
        aria-label={label}
        aria-current={ids.some((it) => shown.includes(it)) || undefined}
      >
        <title>{label}</title>
        <rect className="ring" x={-3} y={-3} width={(box?.width ?? 0) + 6} height={(box?.height ?? 0) + 6} rx={15} />
        <rect className="box" width={box?.width} height={box?.height} rx={12} />
        <Icon x={10} y={5} size={14} />
        <text x={31} y={16}>
          {/* IDs of one flow often begin alike. */}
          {text.length > ID_CHARACTERS ? `…${text.slice(1 - ID_CHARACTERS)}` : text}
        </text>
      </Link>
    </At>
  );
}

function Drawn({ bundles, shape, ...props }: Props & { bundles: Bundle[]; shape: string }) {
  const { services, asked } = props;
  const drawing = useMemo(() => layOut(JSON.parse(shape) as Shape), [shape]);
  // It opens on the chosen one, and does not move under the pointer when another is chosen.
  const [first] = useState(props.chosen);
  const focus = drawing.services[services.findIndex((it) => it.instance === first)] ?? { x: 0, y: 0 };
  return (
    <div className="flow-graph" style={{ "--wanted": `${drawing.height + 24}px` } as CSSProperties}>
      <ZoomFrame label="Flow" width={drawing.width} height={drawing.height} focus={focus} smallest={0.75}>
        <defs>
          <ArrowHead id="head" size={9} />
        </defs>
        {drawing.arrows.map(({ bundle, path }, index) => (
          <path
            key={index}
            className={`arrow ${bundles[bundle]?.ids[0] === asked ? "asked" : ""}`}
            d={path}
            markerEnd="url(#head)"
          />
        ))}
        {services.map((it, index) => (
          <ServiceNode key={it.instance} {...props} it={it} box={drawing.services[index]} />
        ))}
        {bundles.map((bundle, index) => (
          <MessageNode key={bundle.ids[0]} {...props} {...bundle} box={drawing.bundles[index]} />
        ))}
      </ZoomFrame>
    </div>
  );
}

export function FlowGraph(props: Props) {
  const bundles = useMemo(() => bundlesOf(props.services, props.asked), [props.services, props.asked]);
  const arrows = bundles.reduce((sum, { from, to }) => sum + from.length + to.length, 0);
  if (arrows > MOST_ARROWS)
    return <Notice tone="info">This flow is too tangled to draw. The list has all of it.</Notice>;
  return <Drawn {...props} bundles={bundles} shape={JSON.stringify(shapeOf(props.services, bundles))} />;
}
