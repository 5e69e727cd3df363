import {
  button,
  confirm,
  daysAgo,
  enter,
  expect,
  link,
  listedIds,
  popover,
  region,
  send,
  test,
  withOrders,
} from "./fixtures.js";

async function withStuckOrder(server) {
  await withOrders(server);
  await send(server, [
    {
      id: "PO-4711",
      at: daysAgo(9.01),
      begin: true,
      end: true,
      milestone: "Received",
      continue: ["SHIP-9"],
      data: { City: "Oslo" },
    },
    {
      id: "PO-4712",
      at: daysAgo(1),
      begin: true,
      milestone: "Received",
      related: [{ activity: "Order", id: "SHIP-9" }],
    },
  ]);
}

test("any ID leads to the whole story in one step, by keyboard alone", async ({ page, server }) => {
  await withStuckOrder(server);
  await enter(page, server);
  await page.keyboard.type("ship-9\n");
  await expect(region(page, "Summary")).toContainText(/PO-4711 has been at Received since .*, for 9 days\./);
  await expect(region(page, "Summary")).toContainText(
    "That is unusually long: Shipped usually follows after about 2 days. 1 other is waiting at the same step. It is stuck, with no event for 9 days. More is expected under SHIP-9.",
  );
  await expect(region(page, "Related")).toContainText("PO-4712");

  await page.keyboard.press("/");
  await page.keyboard.type("471");
  await expect(page.getByRole("option")).toHaveCount(2);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await expect(region(page, "Summary")).toContainText(/PO-4712 .*That is normal/);
  await page.goBack();
  await link(region(page, "Data"), "Oslo").click();
  await expect(listedIds(page)).toHaveText(["PO-4711", "PO-9", "PO-6", "PO-3", "PO-0"]);
  await link(page, "Find this value everywhere").click();
  await expect(page.getByRole("heading", { name: "5 matches" })).toBeVisible();
});

test("a question in words finds the ID in it", async ({ page, server }) => {
  await withStuckOrder(server);
  await enter(page, server);
  await page.keyboard.type("/where is order #4711?\n");
  await expect(page.getByText("Nothing matches “where is order #4711?”")).toBeVisible();
  await link(page, "Order PO-4711").click();
  await expect(region(page, "Summary")).toContainText("is stuck");
});

test("home follows the events live", async ({ page, server }) => {
  await withStuckOrder(server);
  await enter(page, server);
  const card = region(page, "Order");
  await expect(card).toContainText(/1 stuck.*Active2Completed12Usual lead time2\sd/);
  await send(server, [
    { id: "LOST", milestone: "Shipped" },
    { id: "SHIP-9", end: true },
  ]);
  await expect(card).toContainText(/^Order 1 orphanActive1Completed13/);
});

test("not found names the rejected event, whose correction makes it found", async ({
  page,
  server,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 422/);
  await withOrders(server);
  await send(server, [{ id: "PO-77", begin: true, data: { Amount: "lots" } }, { id: "PO-771" }]);
  const open = await enter(page, server);
  await open("/find", { q: "po-77" });
  await expect(page.getByText("Nothing is exactly “po-77”")).toBeVisible();
  const checks = region(page, "How sure is this?");
  await expect(checks).toContainText(/with the archive: Order.*The latest event arrived/);
  await expect(page.locator("main")).toContainText(/1 rejected event mentions “po-77”.*"lots" is not a number/);
  await link(page, "Review").click();
  const text = page.getByLabel("The event");
  const sent = await text.inputValue();
  await text.fill("{oops");
  await button(page, "Replay as corrected").click();
  await expect(page.getByRole("alert")).toContainText("rejected again");
  await page.reload();
  await expect(text).toHaveValue(sent);
  await text.fill(sent.replace('"lots"', "12.5"));
  await button(page, "Replay as corrected").click();
  await expect(page.getByText("No event is rejected")).toBeVisible();
  await page.goBack();
  await expect(region(page, "Data")).toContainText("12.50");
});

test("not found names a backlog and a silent source", async ({ page, server }) => {
  await withOrders(server);
  // Neither can be brought about at will within a test's time, so the real replies are altered.
  const alter = (path, change) =>
    page.route(path, async (route) =>
      route.fulfill({ json: change(await (await route.fetch()).json()) }).catch(() => {}),
    );
  await alter("**/api/v1/find?*", (found) => ({ ...found, backlog: 1234 }));
  await alter("**/api/v1/status", (status) => ({
    ...status,
    sources: [{ ...status.sources[0], silent: true, last_received_at: daysAgo(3.01) }],
  }));
  await (
    await enter(page, server)
  )("/find", { q: "nowhere" });
  await expect(region(page, "How sure is this?")).toContainText(
    /1,234 events were accepted and not yet searchable.*No event has been accepted from erp for 3 days/,
  );
  await page.unrouteAll({ behavior: "wait" });
});

test("a note asks for help until it is resolved", async ({ page, server }) => {
  await withOrders(server);
  const open = await enter(page, server);
  await open("/instance", { activity: "Order", id: "PO-1" });
  await button(page, "Ask for help").click();
  await page.keyboard.type("Wrong address?");
  await confirm(page, "Leave the note");
  await expect(region(page, "Notes")).toContainText("Wrong address?");
  await expect(button(page, "Ask for help")).toBeFocused();
  await link(page, "Home").click();
  await link(page, "Review").click();
  await button(page, "Resolve").click();
  await expect(page.getByText("Nobody is asking for help")).toBeVisible();
});

test("each use of an ID has its own page, and erasing one leaves the other", async ({
  page,
  server,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 40[04]/);
  await withOrders(server);
  await send(server, [{ id: "PO-0", at: daysAgo(1), begin: true, data: { City: "Lima" } }]);
  const open = await enter(page, server);
  await open("/search", { activity: "Order", sort: "_first_at" });
  await link(page, "PO-0").first().click();
  await expect(region(page, "Data")).toContainText("Oslo");
  await expect(region(page, "Other uses of this ID")).toContainText("Active");
  await button(page, "More actions").click();
  await button(popover(page), "Erase…").click();
  await page.getByLabel("Type “erase” to confirm").fill("erase");
  await confirm(page, "Erase for good");
  await expect(page.getByText("PO-0 is erased")).toBeVisible();
  expect((await server.call("/sql", { sql: "select City from Order where _id = 'PO-0'" })).rows).toEqual([["Lima"]]);
});

test("a long history comes in pages", async ({ page, server }) => {
  await withOrders(server);
  await send(
    server,
    Array.from({ length: 250 }, (_, n) => ({
      id: "LONG",
      seq: n,
      at: daysAgo(1),
      begin: true,
      data: { Ref: `step ${n}` },
    })),
  );
  await (
    await enter(page, server)
  )("/instance", { activity: "Order", id: "LONG" });
  await link(page, "Latest").click();
  await expect(region(page, "History")).toContainText(/151–250 of 250 events.*step 150.*step 249/);
});

test.describe("in Tokyo, with German numbers", () => {
  test.use({ locale: "de-DE", timezoneId: "Asia/Tokyo" });
  test("times and numbers are the viewer's, and keep every digit", async ({ page, server }) => {
    await withOrders(server);
    const data = '{"Amount": 12345678901234567890.12, "Quantity": 9007199254740993}';
    await server.call(
      "/events",
      `{"activity": "Order", "id": "BIG", "at": "2026-03-01T20:30:00Z", "begin": true, "milestone": "Received", "data": ${data}}`,
    );
    await (
      await enter(page, server)
    )("/instance", { activity: "Order", id: "BIG" });
    for (const name of ["12.345.678.901.234.567.890,12", "9007199254740993", "02.03.2026, 05:30"]) {
      await link(page, name).first().click();
      await expect(listedIds(page)).toHaveText(["BIG"]);
      await page.goBack();
    }
    await link(page, "Order").first().click();
    await button(page, "Filter").click();
    await button(popover(page), "Amount").click();
    await page.keyboard.type("1000.5\n");
    await expect(page.locator("input:invalid")).toHaveCount(1);
    await page.getByLabel("Value").fill("1.000,5");
    await page.keyboard.press("Enter");
    await expect(listedIds(page)).toHaveText(["PO-1"]);
    await expect(button(page, "Amount is 1.000,50")).toBeVisible();
  });
});
