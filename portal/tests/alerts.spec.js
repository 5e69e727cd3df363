import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import {
  button,
  confirm,
  daysAgo,
  deploy,
  enter,
  expect,
  expectAccessible,
  link,
  listedIds,
  ORDERS,
  popover,
  region,
  send,
  settled,
  test as base,
  withOrders,
} from "./fixtures.js";

const test = base.extend({
  /** A webhook's receiver, which keeps what it is sent unless it is down. */
  async hook({ server }, use) {
    const hook = { received: [], isDown: false };
    const receiver = createServer(async (request, reply) => {
      const body = await json(request);
      if (!hook.isDown) hook.received.push(body);
      reply.writeHead(hook.isDown ? 503 : 204, { connection: "close" }).end();
    });
    await once(receiver.listen(0, "127.0.0.1"), "listening");
    hook.url = `http://127.0.0.1:${receiver.address().port}/hook`;
    await deploy(server, `[channels.ops]\nwebhook = "${hook.url}"`);
    await use(hook);
    receiver.close();
  },
});

const LATE = `
[alerts.Late]
view = "Sales"
activity = "Order"
overdue = { from = "Received", to = "Shipped", within = "2 days" }`;

const received = (id, days, data) => ({ id, at: daysAgo(days), begin: true, milestone: "Received", data });
const trial = (page) => region(page, "What it would have fired on last month");
const entry = (page, name) => page.locator(".entry").filter({ hasText: name });
const choose = (page, name, label) => page.getByRole("combobox", { name, exact: true }).selectOption({ label });

async function saveAs(page, name) {
  await page.getByRole("textbox", { name: "Name" }).fill(name);
  await settled(page);
  await button(page, "Save the alert").click();
  await expect(entry(page, name)).toBeVisible();
}

async function act(page, name, choice) {
  await button(page, `More actions for ${name}`).click();
  await button(popover(page), choice).click();
}

test("a search becomes an alert, whose notice is retried, opened by its link and acknowledged", async ({
  page,
  server,
  hook,
}) => {
  await withOrders(server);
  await send(server, [received("BEFORE", 3, { City: "Oslo", Amount: 6000 })]);
  const open = await enter(page, server);
  await open("/search", { view: "Sales", slices: { Place: ["Oslo"] } });
  await link(page, "Alert me").click();
  await button(page, "Filter").click();
  await button(popover(page), "Amount").click();
  await choose(page, "Operator", "is over");
  await page.getByLabel("Value", { exact: true }).fill("5000");
  await button(page, "Apply").click();
  await expect(link(trial(page), "Order BEFORE")).toBeVisible();
  await page.getByRole("checkbox", { name: "ops" }).check();
  await page.getByRole("textbox", { name: "Message" }).fill("<b>Call</b> the customer");
  await settled(page);
  await expectAccessible(page);
  await saveAs(page, "Big in Oslo");

  hook.isDown = true;
  await send(server, [
    received("SMALL", 0, { City: "Oslo", Amount: 10 }),
    received("SOUTH", 0, { City: "Rome", Amount: 9000 }),
    received("BIG", 0, { City: "Oslo", Amount: 9000 }),
  ]);
  const latest = async () => (await server.call("/notices")).notices[0];
  await expect.poll(async () => (await latest())?.deliveries[0].attempt_count).toBeGreaterThan(0);
  await open("/alerts", { notice: String((await latest()).number) });
  await expect(region(page, "Deliveries")).toContainText("503");
  await expect(page.getByText("<b>Call</b> the customer")).toBeVisible();
  await expectAccessible(page);
  hook.isDown = false;
  await button(page, "Try again now").click();
  await expect(page.getByText("It is being sent again")).toBeVisible();
  await expect.poll(() => hook.received.map(({ instances }) => instances.map(({ id }) => id))).toEqual([["BIG"]]);

  await page.goto(hook.received[0].url);
  await expect(region(page, "Deliveries")).toContainText("It arrived");
  await expect(region(page, "Instances").getByRole("link")).toHaveText(["Order BIG"]);
  await link(page, "Notices").click();
  await button(entry(page, "Big in Oslo"), "Acknowledge").click();
  await link(page, "See earlier notices").click();
  await expect(entry(page, "Big in Oslo")).toContainText("Acknowledged");
});

test("a pivot's figure becomes an alert, which is edited, disabled and deleted", async ({ page, server }) => {
  await withOrders(server);
  const open = await enter(page, server);
  await open("/pivot", { view: "Sales" });
  await link(page, "Alert me").click();
  await expect(page.getByText("Choose the figure to watch")).toBeVisible();
  await link(page, "18,009.00").click();
  await expect(page.getByLabel("Line")).toHaveValue("18009");
  await expect(button(page, "Place: Oslo")).toBeVisible();
  await saveAs(page, "Oslo's revenue");
  await expect(entry(page, "Oslo's revenue")).toContainText("Watching");

  await act(page, "Oslo's revenue", "Edit");
  await choose(page, "Side", "below");
  await page.getByLabel("Line").fill("20000.5");
  await choose(page, "Priority", "High");
  await saveAs(page, "Too little");
  const rule = { view: "Sales", measure: "Revenue", slice: { Place: "Oslo" }, above: null, below: 20000.5 };
  expect((await server.call("/alerts")).alerts).toMatchObject([{ rule: { ...rule, priority: "high" } }]);
  await expect.poll(async () => (await server.call("/notices")).total).toBe(1);
  await page.reload();
  await expect(entry(page, "Too little")).toContainText("Raised");
  await expectAccessible(page);
  await button(page, "Disable").click();
  await expect(entry(page, "Too little")).toContainText("Disabled");
  await act(page, "Too little", "Delete…");
  await confirm(page, "Delete");
  await expect(page.getByText("There is no alert yet")).toBeVisible();
});

test("a missed deadline shows on Home and on the run that missed it, and the other kinds save", async ({
  page,
  server,
}) => {
  await withOrders(server);
  await send(server, [received("SLOW", 3), received("FRESH", 0)]);
  const open = await enter(page, server);
  const create = async (kind, name, fill) => {
    await link(page, "New alert").click();
    await choose(page, "Kind", kind);
    await fill?.();
    await saveAs(page, name);
  };
  await open("/alerts");
  await create("A milestone is overdue", "Late", async () => {
    await choose(page, "Instances", "Order in Sales");
    await choose(page, "First milestone", "Received");
    await choose(page, "Milestone that is due", "Shipped");
    await expect(trial(page).getByRole("link")).toHaveText(["Order SLOW"]);
  });
  await create("Too few have come by a time of day", "Morning", async () => {
    await choose(page, "Instances", "Order");
    await choose(page, "Days", "Monday to Friday");
    await expect(trial(page)).toContainText("It would have fired");
  });
  await create("A source falls silent", "Quiet", () => page.getByRole("checkbox", { name: "For a set time" }).check());
  await create("The backlog grows", "Behind");
  await create("Events are rejected", "Refused");
  const rules = Object.fromEntries((await server.call("/alerts")).alerts.map(({ name, rule }) => [name, rule]));
  expect(rules).toMatchObject({
    Morning: { view: null, zone: "Europe/Berlin", expect: { at_least: 1, by: "09:00", days: "mon-fri" } },
    Quiet: { silent: { for: "30 minutes" } },
    Behind: { backlog_above: 100_000 },
    Refused: { rejects: true },
  });

  await link(page, "Home").click();
  await expect(region(page, "Overdue")).toContainText("1 overdue");
  await settled(page);
  await expectAccessible(page);
  await link(region(page, "Overdue"), "Order SLOW").click();
  await expect(page.getByText(/Overdue by 2 days.*Shipped was due on/)).toBeVisible();
  await send(server, [{ id: "SLOW", milestone: "Shipped" }]);
  await open("/instance", { activity: "Order", id: "SLOW" });
  await expect(region(page, "Summary")).toContainText("has been at Shipped");
  await expect(page.getByText(/Overdue/)).toHaveCount(0);
});

test("an admin adds, tests, edits and removes channels", async ({ page, server, hook, expectedErrors }) => {
  const open = await enter(page, server);
  await open("/alerts", { tab: "channels" });
  await button(page, "New channel").click();
  await page.getByLabel("Name").fill("desk");
  await page.getByLabel("Address: this url").fill(hook.url);
  await confirm(page, "Deploy");
  await button(entry(page, "desk"), "Send a test").click();
  await expect(page.getByText("A test notice reached desk")).toBeVisible();
  expect(hook.received).toHaveLength(1);
  expectedErrors.push(/Failed to load resource/);
  hook.isDown = true;
  await button(entry(page, "desk"), "Send a test").click();
  await expect(page.getByRole("alert")).toContainText("503");

  await button(page, "Edit desk").click();
  await page.getByLabel("Kind").selectOption("E-mail");
  await page.getByLabel("Mail server").fill("127.0.0.1:2525");
  await page.getByLabel("From").fill("milepost@example.com");
  await page.getByLabel("To", { exact: true }).fill("a@example.com, b@example.com");
  await page.getByLabel("User").fill("milepost");
  await page.getByLabel("Password: in the environment variable").fill("MAIL_PASSWORD");
  await expectAccessible(page);
  await confirm(page, "Deploy");
  await button(page, "Remove ops").click();
  await confirm(page, "Remove");
  await expect(entry(page, "ops")).toHaveCount(0);
  const settings = { webhook: null, to: ["a@example.com", "b@example.com"], password: { env: "MAIL_PASSWORD" } };
  expect((await server.call("/channels")).channels).toMatchObject([{ name: "desk", kind: "email", settings }]);
});

test("a reader of one view gets every page through it, and subscribes", async ({ page, server }) => {
  await withOrders(server);
  await deploy(
    server,
    `[views.North.activities.Order]\nshow = ["Received", "Shipped", "City"]\nrows = "City = 'Oslo'"
     [channels.mail]\nsmtp = "127.0.0.1:2525"\nfrom = "milepost@example.com"${LATE.replace("Sales", "North")}`,
  );
  await send(server, [received("SLOW", 3, { City: "Oslo", Ref: "HIDDEN" }), received("SOUTH", 3, { City: "Rome" })]);
  await expect.poll(async () => (await server.call("/notices")).total).toBe(1);
  const user = { name: "nora", password: "correct horse", email: "nora@example.com", rights: { views: ["North"] } };
  await server.call("/users", user);
  await page.goto(server.url);
  await page.getByLabel("User name").fill(user.name);
  await page.getByLabel("Password").fill(user.password);
  await button(page, "Sign in").click();

  await expect(region(page, "Order in North").getByRole("definition").getByRole("link")).toHaveText(["1", "4", "2 d"]);
  await expect(region(page, "Open notices")).toContainText("Late");
  await link(region(page, "Overdue"), "Order SLOW").click();
  await expect(page.getByText("Overdue by 1 day")).toBeVisible();
  await expect(page.locator("main")).not.toContainText("HIDDEN");
  await expect(button(page, "More actions")).toHaveCount(0);
  await button(page, "Ask for help").click();
  await page.getByLabel("What is wrong?").fill("Where is it?");
  await confirm(page, "Leave the note");
  await expect(region(page, "Notes")).toContainText("nora");
  await link(region(page, "Data"), "Oslo").click();
  await expect(listedIds(page)).toHaveText(["SLOW", "PO-9", "PO-6", "PO-3", "PO-0"]);
  await link(page, "Pivot").click();
  await button(page, "Save to dashboard").click();
  await page.getByLabel("Name").fill("Mine");
  await confirm(page, "Save");
  await link(page, "Dashboard").click();
  await expect(region(page, "Mine")).toContainText("Only you");
  await expect(link(page, "Edit in the designer")).toHaveCount(0);

  await page.goto(`${server.url}/alerts?tab=alerts`);
  await expect(entry(page, "Late").getByRole("button")).toHaveText(["Subscribe", ""]);
  await button(page, "Subscribe").click();
  await expect(button(page, "Unsubscribe")).toBeVisible();
  await act(page, "Late", "Make a copy");
  await expect(trial(page).getByRole("link")).toHaveText(["Order SLOW"]);
  await expect(page.getByRole("combobox", { name: "Kind" }).getByRole("option")).toHaveCount(4);
  await saveAs(page, "My own");
  await expect(entry(page, "My own")).toContainText("Owned by nora");
  await expect(button(entry(page, "My own"), "Unsubscribe")).toBeVisible();
});

test("an instance that is opened from a view shows only that, until everything is asked for", async ({
  page,
  server,
}) => {
  await deploy(server, `${ORDERS}\n[views.Plain.activities.Order]\nshow = ["Received"]\naliases.Town = "City"`);
  const references = [{ type: "message", name: "Order", value: "M-1" }];
  await send(server, [{ ...received("PO-1", 1, { City: "Oslo", Ref: "R-1" }), references }]);
  const open = await enter(page, server);
  await open("/search", { view: "Plain" });
  await link(page, "PO-1").click();
  await expect(region(page, "Data").getByRole("term")).toHaveText(["Town"]);
  await link(page, "Show everything").click();
  await expect(region(page, "Data").getByRole("term")).toHaveText(["Ref", "City"]);
  await expect(link(region(page, "History"), "M-1")).toHaveAttribute("href", "/flow?id=M-1");
});
