// Every page of the demo, in both themes and on a phone.

import { button, enter, expect, expectAccessible, popover, settled, test } from "./fixtures.js";

/** The pages about the demo's failing send, and about a profile with that message as its sample. */
async function trackingPages(demo) {
  const { messages } = await demo.call("/activities/Order/instances/PO-4711/messages");
  const { id, failures } = messages.find((it) => it.failures.length > 0);
  const [{ name }] = (await demo.call("/profile-trials", { message: id })).profiles.filter((it) => !it.mismatch);
  const address = (path, params) => `${path}?${new URLSearchParams(params)}`;
  return [
    [address("/flow", { id }), failures[0].error],
    [address("/flow", { id, as: "list", body: id, with: failures[0].message }), "Comparison"],
    [address("/profiles", { profile: name, message: id }), "It would send"],
  ];
}

const PAGES = [
  ["/", "Usual lead time"],
  ["/find?q=4711", "PO-4711"],
  ["/find?q=nowhere", "How sure is this?"],
  ["/instance?activity=Order&id=PO-4711", "That is unusually long"],
  ["/instance?activity=Order&id=PO-100", "is completed"],
  ["/dashboard?view=Sales", "Revenue by city"],
  ["/dashboard?activity=Order", "This dashboard is empty"],
  ["/search?view=Sales&activity=Order", "matches"],
  ["/pivot?view=Sales&activity=Order&row=Place&row=Size&across=When.year", "Portland"],
  ["/map?activity=Invoice", "Reminded"],
  ["/map?view=Shipping&by=wait", "Waits are medians"],
  ["/health", "Throughput"],
  ["/health?tab=stuck", "More under"],
  ["/health?tab=orphans", "Its start"],
  ["/health?tab=conflicts", "Two begins disagree"],
  ["/health?tab=rejects", "is not a number"],
  ["/health?tab=notes", "The customer has called twice"],
  ["/designer", "Version 1"],
  ["/designer?activity=Order", "This is as it is deployed"],
  ["/designer?view=Sales", "This is as it is deployed"],
  ["/designer?view=Sales&part=Invoice", "This is as it is deployed"],
  ["/designer?view=Shipping", "This is as it is deployed"],
  ["/sql?q=select * from Order limit 50", "50 rows"],
  ["/messages", "records"],
  ["/profiles", "Namespaces"],
  ["/alerts?tab=overdue", "LateShipment"],
  ["/alerts?tab=alerts", "MorningOrders"],
  ['/alerts?new={"view":"Sales","activity":"Order","measure":"Orders","above":9}', "Save the alert"],
  ["/biztalk", "Drop BizTalk's files here"],
  ["/access?tab=feeds", "There is no feed yet"],
  ["/access?tab=audit", "Sign-in"],
  ["/elsewhere", "This address leads nowhere"],
];

for (const [name, settings] of [
  ["light", { colorScheme: "light" }],
  ["dark", { colorScheme: "dark" }],
  ["on a phone", { viewport: { width: 375, height: 720 }, hasTouch: true }],
]) {
  test.describe(name, () => {
    test.use(settings);
    test("each page loads, fits and is accessible", async ({ page, demo }) => {
      test.slow();
      const open = await enter(page, demo);
      for (const [path, text] of [...PAGES, ...(await trackingPages(demo))]) {
        await open(path);
        await expect(page.locator("main"), path).toContainText(text);
        await expect(page.getByRole("alert"), path).toHaveCount(0);
        const overflow = await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth);
        expect(overflow, `${path} is too wide`).toBe(0);
        await expectAccessible(page);
      }
    });
  });
}

test("menus and dialogs are accessible", async ({ page, demo }) => {
  const open = await enter(page, demo);
  await page.getByRole("combobox", { name: "Find by any ID or value" }).fill("4711");
  await expect(page.getByRole("option").first()).toContainText("PO-4711");
  await expectAccessible(page);
  for (const [path, ...names] of [
    ["/search?activity=Order", "Columns"],
    ["/search?activity=Order", "Export", /^Live address/],
    ["/search?activity=Order", "Filter", "Received"],
    ["/pivot?view=Sales", "Boise"],
    ["/instance?activity=Order&id=PO-4711", "Ask for help"],
    ["/profiles?profile=", "Stored message"],
    ["/profiles?profile=", "Paste…"],
  ]) {
    await open(path);
    for (const [index, name] of names.entries()) await button(index === 0 ? page : popover(page), name).click();
    await expect(page.locator(":popover-open button, dialog button").first()).toBeVisible();
    await settled(page);
    await expectAccessible(page);
  }
});

test("an empty server says what to do on each page", async ({ page, server }) => {
  const open = await enter(page, server);
  for (const [path, text] of [
    ["/", "Nothing is tracked yet"],
    ["/find?q=1", "No event has arrived yet"],
    ["/messages", "No message is tracked yet"],
    ["/profiles", "There is none yet"],
    ["/profiles?profile=", "Choose the activity"],
    ["/search?activity=Order", "There is nothing to show under this name"],
    ["/health", "No system has sent an event yet"],
    ["/health?tab=stuck", "None is stuck"],
    ["/designer?new=view", "Give the view a name"],
    ["/sql", "Each activity will be a table"],
  ]) {
    await open(path);
    await expect(page.locator("main")).toContainText(text);
    await expectAccessible(page);
  }
});

test("the chosen theme outlasts a reload", async ({ page, demo }) => {
  await enter(page, demo);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await button(page, "Switch to the dark theme").click();
  await page.reload();
  await settled(page);
  expect(await background()).not.toBe(light);
});
