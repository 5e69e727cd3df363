import {
  button,
  confirm,
  downloaded,
  enter,
  enterAs,
  expect,
  expectAccessible,
  group,
  link,
  listedIds,
  marked,
  popover,
  row,
  test,
  withOrders,
} from "./fixtures.js";

const OSLO = { filter: { field: "City", op: "=", value: "Oslo" } };
const RESULTS = [
  ["/search", { view: "Sales", activity: "Order", column: "City", ...OSLO }, 4],
  ["/pivot", { activity: "Order", row: "City" }, 2],
  ["/sql", { q: "select '=1+1' as Sum" }, 1],
];

async function exportAs(page, choice) {
  await button(page, "Export").click();
  await button(popover(page), new RegExp(`^${choice}`)).click();
}

/** Gives the addresses for CSV and Parquet, and leaves them on show. */
async function makeFeed(page, name, life = "As long as allowed") {
  await exportAs(page, "Live address");
  await page.getByLabel("What it is for").fill(name);
  await page.getByLabel("Valid for").selectOption(life);
  await confirm(page, "Create");
  return Promise.all(["CSV", "Parquet"].map((format) => page.getByLabel(`Address for ${format}`).inputValue()));
}

const fetched = async (url) => (await fetch(url)).text();

test("a search, a pivot and SQL each give a workbook and a live address", async ({ page, context, server }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await withOrders(server);
  const open = await enter(page, server);
  let csv, parquet;
  for (const [path, params, rows] of RESULTS) {
    await open(path, params);
    expect(await downloaded(page, () => exportAs(page, "Excel workbook"))).toMatch(/^PK.*xl\/workbook\.xml/s);
    [csv, parquet] = await makeFeed(page, path);
    expect((await fetched(csv)).trim().split("\n"), path).toHaveLength(1 + rows);
    expect(await fetched(parquet)).toMatch(/^PAR1/);
    await button(group(page, "Parquet"), "Copy").click();
    await expect(button(page, "Copied")).toBeVisible();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(parquet);
    await expectAccessible(page);
    await confirm(page, "Done");
    await expect(page.getByRole("dialog")).toHaveCount(0);
    await expect(button(page, "Export")).toBeFocused();
  }
  expect(await fetched(csv)).toContain("'=1+1");
  expect(await fetched(`${csv}?raw=true`)).not.toContain("'");
});

test("a result that no sheet holds says so", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/status of 400/);
  const digits = "(values (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10))";
  const tables = [..."abcdef"].map((name) => `${digits} ${name}`);
  await (
    await enter(page, server)
  )("/sql", { q: `select null as n from ${tables.join(", ")}` });
  await exportAs(page, "Excel workbook");
  await expect(page.getByRole("alert")).toContainText("narrow the query, or use CSV or Parquet", { timeout: 120_000 });
});

test("a reader sees and revokes their own feeds, and an admin everyone's", async ({ page, server }) => {
  await withOrders(server);
  const query = { sql: "select 1 as one" };
  await server.call("/feeds", { name: "Board", query });
  await server.call("/feeds", { name: "Brief", query, expires_in: "1 second" });
  const [name, maker] = [marked("feed"), "ann"];
  const open = await enterAs(page, server, maker, { rights: { views: ["Sales"] } });
  const addresses = [];
  for (const one of [name, "Spare"]) {
    await open(...RESULTS[0]);
    addresses.push((await makeFeed(page, one, "30 days"))[0]);
    await expect(page.getByRole("dialog")).toContainText(one);
    await expect(page.getByRole("dialog")).toContainText("with your rights, without signing in, until");
  }
  await open("/account");
  await expect(group(page, "Feeds").getByRole("rowheader")).toHaveText([name, "Spare"]);
  await expect(page.locator(".made")).toHaveCount(0);
  await button(page, "Revoke Spare…").click();
  await confirm(page, "Revoke");
  await expect(row(page, "Spare")).toHaveCount(0);
  expect(await Promise.all(addresses.map(async (url) => (await fetch(url)).status))).toEqual([200, 404]);
  await link(page, "Instances of Order in Sales").click();
  await expect(listedIds(page)).toHaveCount(4);

  await button(page, "Sign out").click();
  await expect(button(page, "Sign in")).toBeVisible();
  await server.call("/users", { name: maker, disabled: true });
  await page.goto("about:blank");
  await enter(page, server);
  await open("/account");
  await expect(group(page, "Feeds").getByRole("rowheader")).toHaveText(["Board", "Brief"]);
  await open("/access", { tab: "feeds" });
  await expect(group(page, "Feeds").locator("tbody tr")).toHaveText([
    /^Boardselect 1 as one.*NeverWorks/,
    /^Brief.*Expired/,
    /ann.*Maker has no access/,
  ]);
  await expectAccessible(page);
  await button(page, `Revoke ${name}…`).click();
  await confirm(page, "Revoke");
  await expect(row(page, maker)).toHaveCount(0);
});
