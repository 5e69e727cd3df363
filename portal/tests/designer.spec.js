import {
  button,
  confirm,
  deploy,
  deployDraft,
  downloaded,
  enter,
  expect,
  link,
  popover,
  region,
  send,
  test,
  withOrders,
} from "./fixtures.js";

test("an analyst defines an activity, and then renames and removes items without loss", async ({
  page,
  server,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 422/);
  await enter(page, server);
  await link(page, "Define an activity").click();
  await page.getByLabel("Name", { exact: true }).fill("Claim");
  for (const name of ["Policy", "Town"]) {
    await button(page, "Add value").click();
    await page.keyboard.type(name);
  }
  await page.getByLabel("Key").first().check();
  await deployDraft(page, 1);
  expect(
    await send(server, [{ activity: "Claim", id: "C-1", milestone: "Received", data: { Policy: "P9", Town: "Oslo" } }]),
  ).toEqual({ accepted: 1, rejected: [] });

  const town = page.getByRole("group", { name: "Item Town" });
  await town.getByLabel("Type").selectOption("Whole number");
  await expect(page.getByRole("alert")).toContainText("Town holds text values that integer cannot keep");
  await town.getByLabel("Type").selectOption("Text");
  await town.getByLabel("Name of the item").fill("policy");
  await expect(region(page, "Changes")).toContainText("names more than one item");
  await town.getByLabel("Name of the item").fill("City");
  await button(page, "Remove Received").click();
  await expect(region(page, "Changes").getByRole("listitem")).toHaveText([
    /remove item Claim.Received/,
    "rename item Claim.Town to City",
  ]);
  await expect(region(page, "Preview of the instances")).toContainText("CityOslo");
  await deployDraft(page, 2);

  await link(page, "Designer").first().click();
  await button(page, "Restore…").click();
  await expect(page.getByRole("dialog")).toContainText("restore item Claim.Received");
  await confirm(page, "Restore");
  await expect(page.getByText("Restored as version 3")).toBeVisible();
  expect(Object.keys((await server.call("/activities/Claim/instances/C-1")).data)).toEqual([
    "Received",
    "Policy",
    "Town",
  ]);
});

test("a view is previewed on the real data, outlasts a reload, and downloads as what it deploys", async ({
  page,
  server,
}) => {
  await withOrders(server);
  await (
    await enter(page, server)
  )("/designer", { new: "view" });
  await page.getByLabel("Name", { exact: true }).fill("Desk");
  async function add(what, name, choices = {}) {
    await button(page, `Add ${what}`).click();
    await page.keyboard.type(name);
    for (const [label, option] of Object.entries(choices))
      await page.getByLabel(label, { exact: true }).last().selectOption(option);
  }
  await add("duration", "Wait", { From: "Received", To: "Shipped" });
  await add("measure", "Mean wait", { Function: "Average", Of: "Wait" });
  await add("by progress", "Stage", { "Reached at": "Received" });
  await page.getByLabel("Name of the stage").fill("Open");
  await add("by time", "When", { Milestone: "Received" });
  await add("by range", "Size", { Number: "Quantity" });
  await page.getByLabel("Name of the range").fill("Few");
  await page.getByLabel("Below").fill("5");
  await page.getByLabel("Only instances where").fill("City = 'Rome'");
  const totals = region(page, "Preview of the totals").locator("tbody tr");
  const expected = ["Few348.00", "(Out of range)548.00", "Total848.00"];
  await expect(totals).toHaveText(expected);
  await expect(page).toHaveURL(/Rome/);
  await page.reload();
  await expect(totals).toHaveText(expected);
  expect((await server.call("/views")).views).toHaveLength(1);

  const text = await downloaded(page, () => button(page, "TOML").click());
  await deployDraft(page, 2);
  expect((await server.call("/definitions", { files: [{ name: "desk", text }] })).changes).toEqual([]);

  await button(page, "Remove Size").click();
  await page.getByLabel("Only instances where").fill("");
  await page.getByLabel("Show every item").uncheck();
  await button(page, /^Items shown: /).click();
  await popover(page).getByRole("checkbox", { name: "Amount" }).click();
  await page.keyboard.press("Escape");
  await deployDraft(page, 3);
  const [desk] = (await server.call("/views")).views[1].activities;
  expect(desk.dimensions.map(({ name }) => name)).toEqual(["Stage", "When"]);
  expect(desk.columns.map(({ name }) => name)).not.toContain("Amount");
  expect((await server.call("/views/Desk/pivot", {})).instances).toBe(12);
});

test("a draft says when someone else has deployed meanwhile", async ({ page, server }) => {
  await withOrders(server);
  await (
    await enter(page, server)
  )("/designer", { view: "Sales" });
  await page.getByLabel("Description").fill("Mine");
  await deploy(server, "views.Sales.activities.Order.measures.Most = 'max(Amount)'");
  await expect(region(page, "Changes")).toContainText(/Someone deployed changes.*remove measure Sales.Order.Most/);
  await button(page, "Discard").click();
  await expect(region(page, "Changes")).toContainText("This is as it is deployed");
});
