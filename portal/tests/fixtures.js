import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";
import { readFileSync } from "node:fs";
import { settled } from "../scripts/browser.js";
import { start } from "../scripts/program.js";

export { expect, settled };

export const test = base.extend({
  /** The demo, which tests share and so only read. */
  demo: [
    async ({}, use) => {
      const demo = await start("demo");
      await use(demo);
      await demo.stop();
    },
    { scope: "worker" },
  ],

  /** An empty server for one test. */
  async server({ page }, use) {
    const server = await start("serve");
    await use(server);
    await page.close();
    await server.stop();
  },

  /** Any error in the console fails the test, and so does a request to another host. A test may expect some. */
  expectedErrors: [
    async ({ page }, use) => {
      const [errors, expected] = [[], []];
      page.on("console", (message) => ["error", "warning"].includes(message.type()) && errors.push(message.text()));
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("dialog", (dialog) => errors.push(`a script showed ${dialog.message()}`));
      page.on(
        "request",
        (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || errors.push(request.url()),
      );
      await use(expected);
      expect(errors.filter((error) => !expected.some((pattern) => pattern.test(error)))).toEqual([]);
    },
    { auto: true },
  ],
});

/** Signs in by the printed link, and gives a function that opens a page. */
export async function enter(page, server) {
  await page.goto(server.portal);
  await expect(page.getByRole("heading", { name: "Where is it?" })).toBeVisible();
  return opener(page, server);
}

export const PASSWORD = "correct horse";

export async function signIn(page, name, password = PASSWORD) {
  await page.getByLabel("User name").fill(name);
  await page.getByLabel("Password").fill(password);
  await button(page, "Sign in").click();
}

export async function enterAs(page, server, name, grants) {
  expect(await server.call("/users", { name, password: PASSWORD, ...grants })).toMatchObject({ name });
  await page.goto(server.url);
  await signIn(page, name);
  await expect(link(page, name)).toBeVisible();
  return opener(page, server);
}

export function opener(page, server) {
  return async (path, params = {}) => {
    const pairs = Object.entries(params).flatMap(([name, value]) =>
      [value].flat().map((one) => [name, typeof one === "object" ? JSON.stringify(one) : one]),
    );
    await page.goto(`${server.url}${path}${pairs.length > 0 ? "?" : ""}${new URLSearchParams(pairs)}`);
    await settled(page);
  };
}

export async function expectAccessible(page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect
    .soft(serious.map(({ id, nodes }) => `${page.url()} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`))
    .toEqual([]);
}

export const ORDERS = `
[activities.Order]
keys = ["Ref"]
[activities.Order.items]
Received = "milestone"
Shipped = "milestone"
Ref = "text"
City = "text"
Quantity = "integer"
Amount = "decimal"
[views.Sales.activities.Order]
durations.Lead = { from = "Received", to = "Shipped", unit = "days" }
dimensions.Place = { items = ["City"] }
dimensions.When = { time = "Received", levels = ["year", "month"] }
measures = { Orders = "count()", Revenue = "sum(Amount)" }`;

export async function deploy(server, text) {
  expect(await server.call("/definitions", { files: [{ name: "test", text }] })).toHaveProperty("version");
}

export const send = (server, events) =>
  server.call(
    "/events",
    events.map((event) => ({ activity: "Order", source: "erp", ...event })),
  );

/** Resolves once the records can be read. */
export async function track(server, records) {
  expect(await server.call("/messages", records)).toMatchObject({ accepted: records.length, rejected: [] });
}

/** Markup, which must be shown as text. */
export const marked = (word) => `<img class=made src=x onerror=alert(1)>${word} "'&amp; {a|b} %2F/?#\\`;

export const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();

/** Orders 0 to 11 of early 2026, two days from receipt to shipping. Every third is from Oslo, and the rest from Rome. */
export async function withOrders(server) {
  await deploy(server, ORDERS);
  const events = Array.from({ length: 12 }, (_, n) => {
    const at = (days) => new Date(Date.UTC(2026, 0, 1 + 5 * n + days, 12)).toISOString();
    const data = { City: n % 3 === 0 ? "Oslo" : "Rome", Quantity: n, Amount: 1000.5 * n, Ref: `R-${n}` };
    return [
      { id: `PO-${n}`, at: at(0), begin: true, milestone: "Received", data },
      { id: `PO-${n}`, at: at(2), end: true, milestone: "Shipped" },
    ];
  });
  await send(server, events.flat());
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: typeof name === "string" });
export const link = (scope, name) => scope.getByRole("link", { name, exact: typeof name === "string" });
export const region = (page, name) => page.getByRole("region", { name, exact: true });
export const group = (page, name) => page.getByRole("group", { name, exact: true });
export const row = (page, text) => page.getByRole("row").filter({ hasText: text });
export const popover = (page) => page.locator(":popover-open").last();
export const confirm = (page, name) => button(page.getByRole("dialog"), name).click();
export const listedIds = (page) => page.locator(".grid tbody td:first-child");

export async function downloaded(page, act) {
  const [download] = await Promise.all([page.waitForEvent("download"), act()]);
  return readFileSync(await download.path(), "utf8");
}

export async function deployDraft(page, version) {
  await button(page, "Deploy…").click();
  await confirm(page, "Deploy");
  await expect(page.getByText(`Deployed as version ${version}`)).toBeVisible();
  await expect(region(page, "Changes")).toContainText("This is as it is deployed");
}
