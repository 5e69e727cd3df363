import { BarChart, LineChart } from "echarts/charts";
import { GridComponent, TooltipComponent } from "echarts/components";
import { init, use as register, type EChartsCoreOption, type EChartsType } from "echarts/core";
import { CanvasRenderer } from "echarts/renderers";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { Chart, Members } from "../../api/types";
import { compact, span, valueText } from "../../lib/format";
import { useTheme } from "../../lib/theme";
import type { Plot } from "./plot";

register([BarChart, LineChart, GridComponent, TooltipComponent, CanvasRenderer]);

const FEW_POINTS = 40;
const AXIS_PIXELS = 60;
const CHARACTER_PIXELS = 6.5;

/** An element, since the library would take text for markup. */
function tooltip({ categories, series, measure }: Plot, index: number): HTMLElement {
  const element = (tag: string, ...children: (Node | string)[]) => {
    const made = document.createElement(tag);
    made.append(...children);
    return made;
  };
  const lines = series.flatMap(({ name, points }) => {
    const text = valueText(points[index]?.value, measure);
    return text ? [element("dt", name), element("dd", text)] : [];
  });
  return element("div", element("strong", categories[index] ?? ""), element("dl", ...lines));
}

function optionsFor(plot: Plot, kind: Chart, width: number): EChartsCoreOption {
  const style = getComputedStyle(document.documentElement);
  const colour = (name: string) => style.getPropertyValue(`--${name}`).trim();
  const label = { color: colour("quiet"), fontFamily: getComputedStyle(document.body).fontFamily, fontSize: 11.5 };
  const room = (width - AXIS_PIXELS) / plot.categories.length;
  const isCrowded = room < 90 && plot.categories.some((name) => name.length * CHARACTER_PIXELS > room);
  const spacing = plot.isTimeline
    ? { hideOverlap: true }
    : {
        interval: room < 14 ? "auto" : 0,
        rotate: isCrowded ? 40 : 0,
        width: isCrowded ? 110 : room - 6,
        overflow: "truncate",
      };
  return {
    animation: false,
    color: plot.series.map((_, index) => colour(`series-${index}`)),
    grid: { left: 4, right: 12, top: 12, bottom: 4, outerBoundsMode: "same", outerBoundsContain: "axisLabel" },
    xAxis: {
      type: "category",
      data: plot.categories,
      axisLabel: { ...label, ...spacing },
      axisLine: { lineStyle: { color: colour("strong-line") } },
      axisTick: { show: false },
    },
    yAxis: {
      minInterval: plot.measure.type === "integer" ? 1 : undefined,
      axisLabel: { ...label, formatter: plot.measure.unit === "seconds" ? (value: number) => span(value) : compact },
      splitLine: { lineStyle: { color: colour("line") } },
    },
    tooltip: {
      trigger: "axis",
      confine: true,
      className: "chart-tip",
      backgroundColor: colour("surface"),
      borderColor: colour("line"),
      textStyle: { ...label, color: colour("text"), fontSize: 12.5 },
      axisPointer: { type: kind === "lines" ? "line" : "shadow", shadowStyle: { color: colour("hover") } },
      formatter: ([first]: { dataIndex: number }[]) => tooltip(plot, first?.dataIndex ?? 0),
    },
    series: plot.series.map(({ points }) => ({
      type: kind === "lines" ? "line" : "bar",
      stack: kind === "stacked" ? "all" : undefined,
      barMaxWidth: 44,
      barGap: "8%",
      itemStyle: { borderRadius: kind === "stacked" ? 0 : [3, 3, 0, 0] },
      symbol: "circle",
      symbolSize: points.length <= FEW_POINTS ? 7 : 3,
      showAllSymbol: true,
      data: points.map(({ value }) => (value === null ? null : Number(value))),
    })),
  };
}

export default function Canvas({ plot, kind, pick }: { plot: Plot; kind: Chart; pick: (cell: Members) => void }) {
  const element = useRef<HTMLDivElement>(null);
  const chart = useRef<EChartsType>(null);
  const theme = useTheme();
  const [width, setWidth] = useState(0);
  const onClick = useEffectEvent((series = 0, index = 0) => {
    const point = plot.series[series]?.points[index];
    if (point) pick(point.cell);
  });
  useEffect(() => {
    const own = (chart.current = init(element.current));
    own.on("click", ({ seriesIndex, dataIndex }) => onClick(seriesIndex, dataIndex));
    const observer = new ResizeObserver(() => {
      if (own.getDom().clientWidth === own.getWidth() && own.getDom().clientHeight === own.getHeight()) return;
      own.resize();
      setWidth(own.getWidth());
    });
    observer.observe(own.getDom());
    return () => {
      observer.disconnect();
      own.dispose();
    };
  }, []);
  useEffect(
    () =>
      chart.current?.setOption(optionsFor(plot, kind, width || chart.current.getWidth()), {
        replaceMerge: ["series", "xAxis"],
      }),
    [plot, kind, theme, width],
  );
  return <div ref={element} className="chart" role="img" aria-label={plot.title} />;
}
