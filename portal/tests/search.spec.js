import {
  button,
  confirm,
  deploy,
  downloaded,
  enter,
  expect,
  link,
  listedIds,
  ORDERS,
  popover,
  send,
  settled,
  test,
  withOrders,
} from "./fixtures.js";

test("filters, columns and order make an address, a saved search and an export", async ({ page, server }) => {
  await withOrders(server);
  const open = await enter(page, server);
  await open("/search", { view: "Sales" });
  await button(page, "Filter").click();
  await button(popover(page), "City").click();
  await page.keyboard.type("Oslo");
  await button(popover(page), "Or").click();
  await page.getByLabel("Field").last().selectOption("Quantity");
  await page.getByLabel("Operator").last().selectOption("is at least");
  await page.getByLabel("Value").last().fill("10");
  await button(page, "Apply").click();
  await expect(listedIds(page)).toHaveText(["PO-11", "PO-10", "PO-9", "PO-6", "PO-3", "PO-0"]);

  await button(page, "Filter").click();
  await button(popover(page), "Received").click();
  await page.getByLabel("Operator").selectOption("is after");
  await page.getByLabel("Value").fill("2026-01-01T13:00");
  await button(page, "Apply").click();
  await button(page, "Columns").click();
  await button(page, "Clear, to pick in order").click();
  await page.getByRole("checkbox", { name: "Amount" }).click();
  await page.keyboard.press("Escape");
  await link(page, "Amount").click();
  await link(page, "Amount").click();
  const expected = ["PO-3", "PO-6", "PO-9", "PO-10", "PO-11"];
  await expect(listedIds(page)).toHaveText(expected);
  await page.reload();
  await expect(listedIds(page)).toHaveText(expected);

  await button(page, "Export").click();
  const csv = await downloaded(page, () => button(page, /^CSV/).click());
  expect(csv.split(/\r?\n/).slice(0, 2)).toEqual(["\uFEFF_id,Amount", "PO-3,3001.5"]);
  await button(page, "Save").click();
  await page.keyboard.type("Northern or large\n");
  await expect(page.getByText("Search saved")).toBeVisible();
  expect(JSON.parse(server.run(["saved", "run", "Northern or large", "--format", "json"])).total).toBe(5);
  await link(page, "Dashboard").click();
  await link(page, "Northern or large").click();
  await expect(listedIds(page)).toHaveText(expected);
  await link(page, "Dashboard").click();
  await button(page, "Delete Northern or large").click();
  await confirm(page, "Delete");
  await expect(link(page, "Northern or large")).toHaveCount(0);
});

test("a wrong filter or a damaged link gives its cause, and no list", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/status of 400/, /link is damaged/);
  await withOrders(server);
  const open = await enter(page, server);
  await open("/search", { activity: "Order", filter: { sql: "Cty = 'Oslo'" } });
  await expect(page.getByRole("alert")).toContainText("City");
  await button(page, /^Remove Cty/).click();
  await expect(listedIds(page)).toHaveCount(12);
  await open("/search", { activity: "Order", filter: '{"all": [{"fie' });
  await expect(page.getByRole("alert")).toContainText("link is damaged");
});

test("a list longer than a browser can lay out scrolls to any row, and skips none while orders arrive", async ({
  page,
  server,
}) => {
  test.slow();
  const count = 140_000;
  const order = (n) => ({ id: `N${n}`, at: new Date(1e12 + n * 1000).toISOString(), begin: true });
  await deploy(server, ORDERS);
  await send(
    server,
    Array.from({ length: count }, (_, n) => order(n)),
  );
  await (
    await enter(page, server)
  )("/search", { activity: "Order", column: "_status" });
  const grid = page.locator(".grid");
  const frame = () =>
    grid.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  async function scroll(move) {
    await grid.evaluate(move);
    await frame();
    await settled(page);
    return grid.evaluate((element) => {
      const { left, top } = element.getBoundingClientRect();
      return Number(
        document
          .elementFromPoint(left + 20, top + 50)
          .closest("td")
          .textContent.slice(1),
      );
    });
  }
  await scroll((element) => (element.scrollTop = element.scrollHeight));
  await expect(link(page, "N0")).toBeInViewport();
  let top = await scroll((element) => (element.scrollTop = element.scrollHeight / 2));
  expect(Math.abs(top - count / 2)).toBeLessThan(50);
  for (let step = 0; step < 25; step++) {
    if (step % 8 === 0) await send(server, [order(count + step)]);
    expect(await scroll((element) => (element.scrollTop += 20 * 33))).toBe((top -= 20));
  }
  for (let step = 0; step < 50; step++) {
    if (step % 8 === 0) await send(server, [order(count + 100 + step)]);
    expect(await scroll((element) => (element.scrollTop -= 20 * 33))).toBe((top += 20));
  }
  expect(await listedIds(page).count()).toBeLessThan(60);

  const chosen = link(page, `N${top - 20}`);
  await expect
    .poll(() => page.evaluate(() => history.state.bar === document.querySelector(".grid").scrollTop))
    .toBe(true);
  await chosen.click();
  await page.goBack();
  await expect(link(page, `N${top - 1}`)).toBeInViewport();
});

test("SQL lists the tables, explains a mistake and exports more than it shows", async ({
  page,
  server,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 400/);
  await withOrders(server);
  await (
    await enter(page, server)
  )("/sql");
  await page.getByText("Sales.Order").click();
  await button(page, "Show 100 rows").click();
  await expect(page.getByText(/^12 rows in/)).toBeVisible();
  async function run(sql) {
    await page.getByLabel("Query").fill(sql);
    await page.keyboard.press("Control+Enter");
  }
  await run("select Cty from Order");
  await expect(page.getByRole("alert")).toContainText(/city/i);
  await run("explain select 1");
  await expect(page.getByRole("group", { name: "Result" })).toContainText("physical_plan");
  await run("select a._id from Order a, Order b, Order c, Order d");
  await expect(page.getByText("The first 10,000 rows")).toBeVisible();
  await button(page, "Export").click();
  expect((await downloaded(page, () => button(page, /^CSV/).click())).trim().split("\n")).toHaveLength(1 + 12 ** 4);
});
