import { GripVertical, Plus } from "lucide-react";
import { useState, type DragEvent, type ReactNode } from "react";
import { labelOf, levelsOf, measuresOf, type Catalog } from "../../analysis/catalog";
import { MemberMenu, sliceText } from "../../analysis/MemberMenu";
import { setScope, useScope } from "../../analysis/scope";
import { ScopeBar } from "../../analysis/ScopeBar";
import { RemoveButton } from "../../ui/inputs";
import { Menu, toggled, type Choice } from "../../ui/Menu";
import { Popover } from "../../ui/Popover";
import { moved, setLayout, type Layout, type Zone } from "./layout";

const ZONES: [Zone, string][] = [
  ["down", "Rows"],
  ["across", "Columns"],
  ["slices", "Filters"],
];

interface Props {
  catalog: Catalog;
  layout: Layout;
}

function Adder({ to, choices }: { to: string; choices: () => Choice[] }) {
  return (
    <Popover className="icon-button" aria-label={`Add to ${to}`} title="Add" face={<Plus />}>
      {(close) => <Menu choices={choices()} close={close} />}
    </Popover>
  );
}

function Shelf({
  title,
  children,
  ...drop
}: {
  title: string;
  children: ReactNode;
  onDrop?: () => void;
  onDragOver?: (event: DragEvent) => void;
}) {
  return (
    <div className={`zone ${drop.onDragOver ? "open" : ""}`} role="group" aria-label={title} {...drop}>
      <span className="group">{title}</span>
      <div className="row">{children}</div>
    </div>
  );
}

function Measures({ catalog, layout }: Props) {
  const toggle = (name: string) => setLayout({ ...layout, measures: toggled(layout.measures, name) });
  function choices() {
    return measuresOf(catalog)
      .filter(({ name }) => !layout.measures.includes(name))
      .map(({ name, group }) => ({ label: labelOf(name), group, pick: () => toggle(name) }));
  }
  return (
    <Shelf title="Measures">
      {layout.measures.map((name) => (
        <span key={name} className="chip">
          <span className="face">
            <span className="clipped">{labelOf(name)}</span>
          </span>
          {layout.measures.length > 1 ? (
            <RemoveButton what={labelOf(name)} remove={() => toggle(name)} />
          ) : (
            <span className="face" />
          )}
        </span>
      ))}
      <Adder to="Measures" choices={choices} />
    </Shelf>
  );
}

/** Levels move between the zones by dragging, or by their menus. */
export function Zones({ catalog, layout }: Props) {
  const scope = useScope();
  const [dragged, setDragged] = useState<{ level: string; from: Zone }>();
  function drop(to: Zone, before?: string) {
    if (dragged && dragged.level !== before) setLayout(moved(layout, dragged.level, dragged.from, to, before));
    setDragged(undefined);
  }
  const levelsIn = (zone: Zone) => (zone === "slices" ? Object.keys(layout.slices) : layout[zone]);

  function chip(level: string, zone: Zone, index: number) {
    const text = zone === "slices" ? sliceText(level, layout.slices[level]) : labelOf(level);
    const move = (to: Zone, before?: string) => () => setLayout(moved(layout, level, zone, to, before));
    const moves = [
      ...ZONES.filter(([to]) => to !== zone).map(([to, title]) => ({ label: `Move to ${title}`, pick: move(to) })),
      ...(index > 0 && zone !== "slices" ? [{ label: "Move to the front", pick: move(zone, layout[zone][0]) }] : []),
    ];
    const dropHere = (event: DragEvent) => {
      event.stopPropagation();
      drop(zone, level);
    };
    return (
      <span key={level} className="chip" onDrop={dropHere}>
        <Popover
          className="face"
          face={
            <>
              <GripVertical className="quiet" />
              <span className="clipped">{text}</span>
            </>
          }
          draggable
          onDragStart={(event) => {
            event.dataTransfer.setData("application/x-milepost-level", level);
            setDragged({ level, from: zone });
          }}
          onDragEnd={() => setDragged(undefined)}
        >
          {(close) => (
            <>
              {zone === "slices" && <MemberMenu catalog={catalog} level={level} scope={scope} setScope={setScope} />}
              <Menu choices={moves} close={close} />
            </>
          )}
        </Popover>
        <RemoveButton what={text} remove={() => setLayout(moved(layout, level, zone))} />
      </span>
    );
  }
  const additions = (zone: Zone) =>
    levelsOf(catalog)
      .filter(({ name }) => !levelsIn(zone).includes(name))
      .map(({ name, group }) => ({
        label: labelOf(name),
        group,
        pick: () => setLayout(moved(layout, name, undefined, zone)),
      }));
  return (
    <div className="zones">
      {ZONES.map(([zone, title]) => (
        <Shelf
          key={zone}
          title={title}
          onDrop={() => drop(zone)}
          onDragOver={dragged && ((event) => event.preventDefault())}
        >
          {levelsIn(zone).map((level, index) => chip(level, zone, index))}
          <Adder to={title} choices={() => additions(zone)} />
          {zone === "slices" && <ScopeBar catalog={catalog} isInZone />}
        </Shelf>
      ))}
      <Measures catalog={catalog} layout={layout} />
    </div>
  );
}
