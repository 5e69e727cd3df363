import {
  button,
  confirm,
  deploy,
  downloaded,
  enter,
  expect,
  expectAccessible,
  group,
  link,
  ORDERS,
  popover,
  region,
  settled,
  test,
  track,
} from "./fixtures.js";
import { approved, PROFILE, second, splitBatch } from "./tracking.js";

async function withBatch(page, server) {
  await deploy(server, ORDERS + PROFILE);
  await track(server, splitBatch());
  return enter(page, server);
}

const rows = (page, name) => group(page, name).locator("tbody tr");
const drawnServices = (page) => group(page, "Flow").locator(".service");

test("one click leads from an order to the hop that failed, and one more gives its bytes", async ({ page, server }) => {
  const open = await withBatch(page, server);
  await open("/instance", { activity: "Order", id: "PO-1" });
  await expect(region(page, "Messages")).toContainText("part-1");
  await expect(region(page, "Failures")).toHaveCount(0);
  await expect(region(page, "Documents")).toHaveCount(0);

  await open("/instance", { activity: "Order", id: "PO-2" });
  await expect(region(page, "Failures")).toContainText("The warehouse refused the connection");
  await link(page, "SendToWarehouse failed").click();
  await expect(region(page, "Service instance")).toContainText("Error: The warehouse refused the connection");
  await expect(group(page, "Body of approved-2")).toContainText(/\n +<o:City>OSLO/);
  expect(await downloaded(page, () => button(page, "Download").click())).toBe(approved("PO-2"));

  await expect(drawnServices(page)).toHaveCount(3);
  await expect(link(page, /^SendToWarehouse: Failed/)).toHaveAttribute("aria-current", "true");
  await expect(link(page, "Message part-2, which this flow is of")).toBeVisible();
  await expect(region(page, "Part of").getByRole("link")).toHaveText(["Order PO-2"]);
  await link(page, "Order PO-2").click();
  await expect(region(page, "Summary")).toContainText("PO-2");
});

test("the demo's late order shows its failing send", async ({ page, demo }) => {
  const open = await enter(page, demo);
  await open("/find", { q: "PO-4711" });
  await link(region(page, "Failures"), /failed$/)
    .first()
    .click();
  await expect(region(page, "Body").locator("pre")).toContainText("4711");
});

test("a flow shows its stages and clocks, and compares what came in with what went out", async ({ page, server }) => {
  const open = await withBatch(page, server);
  await open("/flow", { id: "batch" });
  await expect(drawnServices(page)).toHaveCount(5);
  await link(page, /clocks disagree$/).click();
  await expect(region(page, "Service instance")).toContainText("two clocks disagree");
  await link(page, "Message sent-1").click();
  await expect(region(page, "Body")).toContainText("No body is stored");

  await link(page, /^Approve: Completed/)
    .first()
    .click();
  await expect(region(page, "Service instance")).toContainText("Credit check");
  await link(page, "Compare in and out").click();
  await page.reload();
  await expect(region(page, "Comparison")).toContainText("1 line differs");
  await expect(group(page, "Differences").locator("mark")).toHaveText(["Oslo", "OSLO"]);
  await expect(group(page, "Differences")).toContainText("lines are the same");
  await expectAccessible(page);
  await page.getByLabel("Show all lines").check();
  await expect(group(page, "Differences")).toContainText("</o:Order>");
  await button(page, "Compare with").click();
  await button(popover(page), /^part-2/).click();
  await expect(region(page, "Comparison")).toContainText("2 lines differ");

  await link(region(page, "Service instance"), "P1").first().click();
  await expect(rows(page, "Records")).toHaveCount(2);
  await page.goBack();
  await link(region(page, "Service instance"), "500").click();
  await expect(rows(page, "Records")).toContainText(["Credit check", "Credit check"]);
});

test("a reply, two bodies under one ID, a binary body and an unknown ID all have an answer", async ({
  page,
  server,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 404/);
  const [caller, callee] = ["Caller", "Callee"].map((service) => ({ service, instance: service }));
  await track(server, [
    { ...caller, direction: "out", message: "..", at: second(0), body: '{"a":1}' },
    { ...callee, direction: "in", message: "..", at: second(1), body: '{ "a": 1 }' },
    { ...callee, direction: "out", message: "reply", at: second(2), body_base64: "AP8AAQ==" },
    { ...caller, direction: "in", message: "reply", at: second(3) },
  ]);
  const open = await enter(page, server);
  await expect(page.locator("main")).toContainText("Only messages are tracked so far");
  await open("/flow", { id: ".." });
  await expect(drawnServices(page)).toHaveCount(2);
  await expect(region(page, "Body")).toContainText("different bodies under this ID");
  await button(page, "Compare with").click();
  await popover(page).getByRole("button").first().click();
  await expect(region(page, "Comparison")).toContainText("the bytes differ");
  await link(page, "Message reply").click();
  await expect(group(page, "Body of reply")).toContainText(/00 ?ff/i);
  await open("/flow", { id: "nowhere" });
  await expect(page.locator("main")).toContainText("No message, service instance or trace has this ID");
});

test("a huge flow is a list in pages, and each part has a small flow of its own", async ({ page, server }) => {
  const parts = Array.from({ length: 1200 }, (_, n) => [
    { service: "Split", instance: "split", direction: "out", message: `m-${n}`, at: second(1) },
    {
      service: "Send",
      instance: `send-${n}`,
      direction: "in",
      message: `m-${n}`,
      at: second(2 + n),
      error: n === 700 ? "Refused" : undefined,
    },
  ]);
  await track(server, [
    { service: "Split", instance: "split", direction: "in", message: "big", at: second(0) },
    ...parts.flat(),
  ]);
  const open = await enter(page, server);
  await open("/flow", { id: "big" });
  await expect(rows(page, "Service instances")).toHaveCount(1000);
  const failures = await region(page, "Failures").count();
  await link(page, "Next").first().click();
  await expect(rows(page, "Service instances")).toHaveCount(201);
  expect(failures + (await region(page, "Failures").count())).toBe(1);
  await link(page, "Graph").click();
  await expect(drawnServices(page)).toHaveCount(100);

  await open("/flow", { id: "m-700" });
  await expect(drawnServices(page)).toHaveCount(2);
  await expect(region(page, "Failures")).toContainText("Refused");
});

test("messages are searched by each criterion, and page by page", async ({ page, server }) => {
  const open = await withBatch(page, server);
  const form = page.getByRole("search", { name: "Messages" });
  const found = rows(page, "Records").locator("th");
  async function search(fields, ...expected) {
    await open("/messages");
    for (const [label, value] of Object.entries(fields)) {
      if (label === "Name of the property") await button(form, "Add property").click();
      if (label === "State" || label === "Direction")
        await form.getByRole("combobox", { name: label }).selectOption(value);
      else await form.getByLabel(label, { exact: true }).fill(value);
    }
    await button(form, "Search").click();
    await page.reload();
    await settled(page);
    await expect(found).toHaveText(expected);
  }
  await search({ Service: "approve", Direction: "Out" }, "approved-2", "approved-1");
  await search({ Type: "Order", "Name of the property": "Partner", "Value of the property": "P2" }, "part-2", "part-2");
  await search({ From: "2026-12-01T10:00:21", Before: "2026-12-01T10:00:32" }, "approved-2", "approved-1");
  await search({ "Text in the body": "<batch" }, "batch");
  await search({ Service: "Nobody" });
  await expect(page.locator("main")).toContainText("No message matches");
  await search({ State: "Failed" }, "approved-2");
  await link(page, "approved-2").click();
  await expect(region(page, "Service instance")).toContainText("send-2");

  await track(
    server,
    Array.from({ length: 150 }, (_, n) => ({
      service: "Many",
      instance: `many-${n}`,
      direction: "in",
      message: `n-${n}`,
      at: second(n),
    })),
  );
  await open("/messages", { service: "Many" });
  await expect(found).toHaveCount(100);
  await button(page, "Search older messages").click();
  await expect(found).toHaveCount(150);
  await expect(found.last()).toHaveText("n-0");
});

test("a service instance leads to its flow from everywhere, and one that failed says so", async ({ page, server }) => {
  const open = await withBatch(page, server);
  await expect(region(page, "Order")).toBeVisible();
  await expect(region(page, "ServiceInstance")).toHaveCount(0);
  await page.getByRole("combobox", { name: "Find by any ID or value" }).fill("send-2");
  await expect(page.getByRole("option").first()).toContainText("Failed");
  await open("/find", { q: "send-", list: 1 });
  await expect(rows(page, "Matches").filter({ hasText: "send-2" })).toContainText("Failed");
  await expect(rows(page, "Matches").filter({ hasText: "send-1" })).toContainText("Completed");

  for (const [path, params] of [
    ["/find", { q: "send-2" }],
    ["/instance", { activity: "ServiceInstance", id: "send-2" }],
  ]) {
    await open(path, params);
    await expect(region(page, "Service instance")).toContainText("Failed");
  }
  await open("/search", { activity: "ServiceInstance" });
  await expect(page.getByRole("row", { name: /send-2/ })).toContainText("Failed");
  await link(page, "send-2").click();
  await expect(region(page, "Failures")).toBeVisible();

  await open("/health", { tab: "stuck", activity: "ServiceInstance", idle: "0 minutes" });
  await expect(button(page, "Mark all as completed…")).toHaveCount(0);
  await open("/designer", { activity: "ServiceInstance" });
  await expect(page.locator("main")).toContainText("is built in");
  await expect(link(region(page, "Activities"), "ServiceInstance")).toHaveCount(0);

  await open("/sql");
  await page.getByText("tracking.message_events").click();
  await expect(region(page, "Tables").getByRole("button", { name: /^direction/ })).toBeVisible();
  await button(page, "Show 100 rows").click();
  await expect(group(page, "Result")).toContainText("approved-2");
});

test("erasing says which service instances go", async ({ page, server }) => {
  const open = await withBatch(page, server);
  await open("/instance", { activity: "Order", id: "PO-2" });
  await button(page, "More actions").click();
  await button(page, "Erase…").click();
  await expect(page.getByRole("dialog")).toContainText("It also deletes 2 service instances");
  await expect(page.getByRole("dialog")).toContainText("1 service instance handled other messages too");
  await page.getByLabel("Type “erase” to confirm").fill("erase");
  await confirm(page, "Erase for good");
  await expect(page.getByText("Order PO-2 is erased")).toBeVisible();
  await open("/flow", { id: "batch" });
  await expect(drawnServices(page)).toHaveCount(3);
});

test("a rejected message is corrected in place, and a huge one is shown by its start", async ({ page, server }) => {
  const record = { service: "Receive", instance: "r", direction: "sideways" };
  await server.call("/messages", [
    { ...record, message: "small" },
    { ...record, message: "huge", body: "x".repeat(3_000_000) },
  ]);
  const open = await enter(page, server);
  await open("/health", { tab: "rejects" });
  const huge = page.getByRole("listitem").filter({ hasText: "Message huge from Receive" });
  expect((await huge.innerText()).length).toBeLessThan(2000);
  expect((await downloaded(page, () => button(huge, "Download").click())).length).toBeGreaterThan(3_000_000);
  const box = page.getByLabel("The message");
  await box.fill((await box.inputValue()).replace("sideways", "in"));
  await button(page, "Replay as corrected").click();
  await expect(page.getByText("The message is accepted")).toBeVisible();
  await open("/flow", { id: "small" });
  await expect(drawnServices(page)).toHaveCount(1);
});
