import {
  button,
  confirm,
  daysAgo,
  enter,
  expect,
  group,
  link,
  listedIds,
  popover,
  region,
  send,
  settled,
  test,
  withOrders,
} from "./fixtures.js";

async function expectTable(page, rows) {
  const read = (lines) => lines.map((line) => [...line.cells].map((cell) => cell.innerText.trim()).join("|"));
  await expect.poll(() => page.locator(".pivot tbody tr").evaluateAll(read)).toEqual(rows);
}

test("dimensions move between rows, columns and filters, and drill down and through", async ({ page, server }) => {
  await withOrders(server);
  await send(server, [{ id: "ORPHAN", data: { City: "Oslo" } }]);
  await (
    await enter(page, server)
  )("/pivot", { view: "Sales" });
  await expectTable(page, ["Oslo|4|18,009.00", "Rome|8|48,024.00", "Total|12|66,033.00"]);
  await expect(page.getByText("Left out: 1 orphan")).toBeVisible();
  await button(page, "Remove Revenue").click();
  await button(page, "Add to Rows").click();
  await button(popover(page), "When (month)").click();
  await expectTable(page, [
    "Oslo|Jan 2026|3",
    "|Feb 2026|1",
    "|Total|4",
    "Rome|Jan 2026|4",
    "|Feb 2026|4",
    "|Total|8",
    "Total|12",
  ]);
  await link(region(page, "Table"), "Orders").click();
  await expectTable(page, [
    "Rome|Jan 2026|4",
    "|Feb 2026|4",
    "|Total|8",
    "Oslo|Jan 2026|3",
    "|Feb 2026|1",
    "|Total|4",
    "Total|12",
  ]);

  await button(group(page, "Rows"), "Place").dragTo(group(page, "Columns"));
  await expectTable(page, ["Jan 2026|3|4|7", "Feb 2026|1|4|5", "Total|4|8|12"]);
  await link(page, "3").click();
  await expect(listedIds(page)).toHaveText(["PO-6", "PO-3", "PO-0"]);
  await link(page, "Pivot").click();
  await expectTable(page, ["Jan 2026|3|3", "Total|3|3"]);
  await page.goBack();
  await page.goBack();

  await button(group(page, "Columns"), "Place").click();
  await button(page, "Move to Filters").click();
  await button(page, "Place: all").click();
  await page.getByRole("checkbox", { name: /Oslo/ }).click();
  await page.keyboard.press("Escape");
  await expectTable(page, ["Jan 2026|3", "Feb 2026|1", "Total|4"]);
  await button(page, "Jan 2026").click();
  await button(popover(page), "When (day)").click();
  await expectTable(page, ["1 Jan 2026|1", "16 Jan 2026|1", "31 Jan 2026|1", "Total|3"]);
});

test("a layout saved to the dashboard stays live, and its chart drills through", async ({ page, server }) => {
  await withOrders(server);
  await (
    await enter(page, server)
  )("/pivot", { view: "Sales", slices: { Place: ["Oslo"] } });
  await button(page, "Save to dashboard").click();
  await page.getByLabel("Name").fill("The north");
  await confirm(page, "Save");
  await link(page, "Dashboard").click();
  const tile = region(page, "The north");
  await expect(tile).toContainText("Counted: 4 instances");
  await send(server, [{ id: "NEW", begin: true, data: { City: "Oslo" } }]);
  await expect(tile).toContainText("Counted: 5 instances");
  const chart = tile.getByRole("img", { name: "Orders by Place" });
  const { width, height } = await chart.boundingBox();
  await chart.click({ position: { x: width / 2 + 5, y: height * 0.7 } });
  await expect(listedIds(page)).toHaveText(["NEW", "PO-9", "PO-6", "PO-3", "PO-0"]);
});

test("the map shows counts or waits, and opens the instances behind them", async ({ page, server }) => {
  await withOrders(server);
  await send(
    server,
    [3, 2].map((days) => ({ id: "TWICE", at: daysAgo(days), begin: true, milestone: "Received" })),
  );
  await (
    await enter(page, server)
  )("/map", { activity: "Order" });
  const edge = link(page, /^Received to Shipped/);
  await expect(edge.locator("text")).toHaveText("12");
  await link(page, "Waiting time").click();
  await expect(edge.locator("text")).toHaveText("2 d");
  await edge.locator("text").click();
  await expect(page.getByText("12 matches")).toBeVisible();
  for (const target of [link(page, /^Received to Received/).locator("text"), link(page, /^At Received/)]) {
    await page.goBack();
    await target.click();
    await expect(listedIds(page)).toHaveText(["TWICE"]);
  }
});

test("health closes what is stuck, replays rejects in bulk and runs upkeep", async ({
  page,
  server,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 422/);
  await withOrders(server);
  const misspelt = ["A", "B"].map((id) => ({ id, begin: true, data: { Cty: "Oslo" } }));
  await send(server, [
    ...misspelt,
    { id: "C", data: { Cty: "Rome", Amount: "lots" } },
    { id: "OLD", at: daysAgo(40), begin: true },
  ]);
  const open = await enter(page, server);
  await open("/health", { tab: "rejects" });
  await button(page, "Replay all…").click();
  await page.getByLabel("First replace this text").fill("Cty");
  await page.getByLabel("With", { exact: true }).fill("City");
  await confirm(page, "Replay");
  await expect(page.getByText("2 accepted, 1 rejected again")).toBeVisible();
  await expect(page.getByLabel("The event")).toHaveCount(1);
  await expect(page.getByLabel("The event")).toHaveValue(/"Cty"/);
  await button(page, "Discard…").click();
  await confirm(page, "Discard");
  await expect(page.getByText("No event is rejected")).toBeVisible();

  await link(page, "Stuck").click();
  await button(page, "Mark all as completed…").click();
  await expect(page.getByRole("dialog")).toContainText("This completes Order OLD.");
  await page.getByLabel("Reason").fill("carrier gone");
  await confirm(page, "Mark as completed");
  await expect(page.getByText("None is stuck")).toBeVisible();
  await link(page, "Overview").click();
  await button(page, "Run now").click();
  await expect(region(page, "Upkeep")).toContainText("0 archived, 0 purged");
  await settled(page);
  await expect(region(page, "Activities").getByRole("cell")).toHaveText(["2", "13", "0", "0", "0", "0"]);
});
