// Times each page over the order workload: `MILEPOST_PROGRAM=… npm run bench [ORDERS]`.
// Before each page's first load the server is restarted, so that nothing was asked of it, and the browser is new.

import { chromium } from "@playwright/test";
import { setTimeout } from "node:timers/promises";
import { launchOptions, settled } from "./browser.js";
import { start } from "./program.js";

const orders = Number(process.argv[2] ?? 1_000_000);
const REPEATS = 5;
/** For what a server does after it starts: checking its files, and preparing its views. */
const REST_MS = Number(process.env.REST_MS ?? 4000);

const server = await start("serve");
server.run(["bench", "--load", "--orders", String(orders)]);
for (const [name, dimensions, across, measures] of [
  ["By month", ["When.month"], ["Size"], ["Orders"]],
  ["By city", ["Place"], [], ["Revenue"]],
  ["Lead time", ["When.month"], [], ["MeanLead", "SlowLead"]],
  ["By stage", ["Stage"], [], []],
]) {
  await server.call("/saved", { name, view: "Sales", activity: "Order", pivot: { dimensions, across, measures } });
}
const { rows } = await server.call("/activities/Order/search", {
  columns: ["_id", "TrackingNo"],
  offset: Math.floor(orders / 3),
  limit: 1,
});
const [id, key] = rows[0];
const filter = {
  all: [
    { field: "City", op: "=", value: "City 7" },
    { field: "Amount", op: ">", value: 2500 },
  ],
};
const pages = {
  Home: "/",
  "Find by key, to the instance": `/find?q=${key}`,
  "Find by a part": `/find?q=${key.slice(4, 9)}&list=1`,
  "Not found": "/find?q=nowhere",
  Instance: `/instance?activity=Order&id=${id}`,
  "Instances, all": "/search?view=Sales&activity=Order",
  "Instances, filtered and sorted": `/search?view=Sales&activity=Order&sort=-Amount&filter=${JSON.stringify(filter)}`,
  "Pivot, city by month": "/pivot?view=Sales&activity=Order&row=Place&across=When.month&measure=Orders",
  "Pivot with no view": "/pivot?activity=Order",
  "Dashboard of four tiles": "/dashboard?view=Sales",
  "Process map": "/map?view=Sales&activity=Order",
  Health: "/health",
  "Health, stuck": "/health?tab=stuck",
  "Health, orphans": "/health?tab=orphans",
  "Designer, an activity": "/designer?activity=Order",
  "Designer, a view": "/designer?view=Sales",
  SQL: "/sql?q=select City, count(*), sum(Amount) from Order group by City",
};

const browser = await chromium.launch(launchOptions);
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function signedIn() {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 }, timezoneId: "Europe/Berlin" });
  const { proof } = await (
    await context.request.post(`${server.url}/api/v1/sign-in`, { data: { secret: server.token } })
  ).json();
  await context.addInitScript((proof) => localStorage.setItem("milepost.proof", proof), proof);
  return context.newPage();
}

async function load(page, path) {
  const started = performance.now();
  await page.goto(server.url + path, { waitUntil: "commit" });
  await settled(page);
  const ms = Math.round(performance.now() - started);
  if (await page.getByRole("alert").count())
    throw new Error(`${path}: ${await page.getByRole("alert").first().innerText()}`);
  return ms;
}

async function scrolling(page) {
  await load(page, pages["Instances, all"]);
  const grid = page.locator(".grid");
  const jumps = [];
  for (const fraction of [0.5, 0.9, 0.2, 1, 0.7]) {
    const started = performance.now();
    await grid.evaluate(async (element, fraction) => {
      element.scrollTop = fraction * element.scrollHeight;
      while (!element.querySelector("[aria-busy]")) await new Promise(requestAnimationFrame);
    }, fraction);
    await settled(page);
    jumps.push(Math.round(performance.now() - started));
  }
  const { frames, blank } = await grid.evaluate(async (element) => {
    const frames = [];
    let blank = 0;
    for (let last = await new Promise(requestAnimationFrame); frames.length < 600;) {
      element.scrollTop += 66;
      const now = await new Promise(requestAnimationFrame);
      frames.push(now - last);
      blank += Number(!!element.querySelector("[aria-busy]"));
      last = now;
    }
    return { frames, blank };
  });
  const perSecond = Math.round((1000 * frames.length) / frames.reduce((sum, ms) => sum + ms));
  console.log(`A jump of the scroll bar: ${median(jumps)} ms, at most ${Math.max(...jumps)} ms.`);
  console.log(
    `Scrolling two rows a frame: ${perSecond} frames a second, ${blank} of ${frames.length} with a row missing.`,
  );
}

try {
  const figures = {};
  for (const [name, path] of Object.entries(pages)) {
    const page = await signedIn();
    await server.restart();
    await setTimeout(REST_MS);
    const [first, later] = [await load(page, path), []];
    while (later.length < REPEATS) later.push(await load(page, path));
    figures[name] = { "first, ms": first, "again, ms": median(later) };
    await page.context().close();
  }
  console.table(figures);
  await scrolling(await signedIn());
} finally {
  await browser.close();
  await server.stop();
}
