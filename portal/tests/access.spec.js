import { start } from "../scripts/program.js";
import {
  button,
  confirm,
  deploy,
  deployDraft,
  enter,
  enterAs,
  expect,
  expectAccessible,
  group,
  link,
  listedIds,
  opener,
  PASSWORD,
  popover,
  region,
  row,
  signIn,
  test,
  track,
  withOrders,
} from "./fixtures.js";
import { startProvider } from "./provider.js";
import { splitBatch } from "./tracking.js";

const OSLO_ORDERS = ["PO-0", "PO-3", "PO-6", "PO-9"];
const ALERT = `
[channels.Desk]
webhook = { env = "DESK_URL" }
[alerts.Late]
view = "Sales"
activity = "Order"
overdue = { from = "Received", to = "Shipped", within = "3 days" }
notify = ["Desk"]`;

async function withPartnerView(server) {
  await withOrders(server);
  await deploy(
    server,
    `[views.Partner.activities.Order]\nshow = ["Received", "Shipped", "City"]\nrows = "City = $city"`,
  );
}

const places = (page) => page.getByRole("navigation", { name: "Main" }).getByRole("link");

async function signInWithToken(page, token) {
  await button(page, "Use a token instead").click();
  await page.getByLabel("Token").fill(token);
  await button(page, "Sign in").click();
}

async function tick(page, label, name) {
  await button(page.getByRole("dialog"), new RegExp(`^${label}: `)).click();
  await popover(page).getByRole("checkbox", { name }).click();
  await page.keyboard.press("Escape");
}

const expectOsloOrders = (page) =>
  expect.poll(async () => (await listedIds(page).allTextContents()).sort()).toEqual(OSLO_ORDERS);

test("an admin gives a partner one view, and the partner gets only that", async ({ page, server }) => {
  await withPartnerView(server);
  await enter(page, server);
  await link(page, "Access").click();
  await link(page, "Groups").click();
  await button(page, "New group").click();
  await page.getByLabel("Name", { exact: true }).fill("Partners");
  await tick(page, "Views to read", "Partner");
  await confirm(page, "Save");
  await expect(row(page, "Partners")).toContainText("Reads Partner");

  await link(page, "Users").click();
  await button(page, "New user").click();
  await page.getByLabel("Name", { exact: true }).fill("<b>ola");
  await page.getByLabel("Password").fill(PASSWORD);
  await tick(page, "Groups", "Partners");
  await button(page, "Add attribute").click();
  await page.getByLabel("Name of the attribute").fill("city");
  await page.getByLabel("Value of the attribute").fill("Oslo");
  await expectAccessible(page);
  await confirm(page, "Save");
  await expect(row(page, "<b>ola")).toContainText("city = Oslo");

  // In the same tab, so that an answer kept from the admin would show.
  await link(page, "Sales").click();
  await button(page, "Sign out").click();
  await signIn(page, "<b>ola");
  await expect(places(page)).toHaveText(["Home", /Alerts/, "Partner", "SQL"]);
  await expect(page.locator("main")).toContainText("There is nothing to show under this name");

  // A refused request would be an error in the console.
  const open = opener(page, server);
  await open("/search", { view: "Partner" });
  await expectOsloOrders(page);
  for (const [path, text] of [
    ["/find?q=PO-3", "Oslo"],
    ["/find?q=Rome", "only what you may read, in Partner"],
    ["/map?view=Partner", "Mapped: 4 instances"],
    ["/health", "This page is for designers and operators"],
    ["/access", "This page is for admins"],
    ['/sql?q=select * from "Partner"."Order"', "4 rows"],
  ]) {
    await open(path);
    await expect(page.locator("main"), path).toContainText(text);
  }
  await expect(region(page, "Tables").locator("summary")).toHaveText(["Partner.Order"]);
});

test("a token is shown once, says what it is for, and ends when revoked; the log has it", async ({
  page,
  context,
  server,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await withOrders(server);
  for (let n = 0; n < 50; n++) await server.call("/groups", { name: `Team ${n}` });
  const open = await enter(page, server);
  await open("/access", { tab: "tokens" });
  await button(page, "New token").click();
  await page.getByLabel("What it is for").fill("The ERP");
  await tick(page, "Activities to write", "Order");
  await confirm(page, "Create");
  await button(page, "Copy").click();
  await expect(page.getByText("Copied")).toBeVisible();
  const token = await page.evaluate(() => navigator.clipboard.readText());
  await expect(row(page, "The ERP")).toContainText("Writes Order");
  await expectAccessible(page);
  await button(page, "Done").click();
  await expect(page.getByLabel("The new token")).toHaveCount(0);

  await button(page, "Sign out").click();
  await signInWithToken(page, token);
  await expect(page.locator("main")).toContainText("This token may only send events for Order");
  await expect(places(page)).toHaveCount(0);
  await button(page, "Sign out").click();
  await signInWithToken(page, server.token);
  await button(page, "Revoke The ERP…").click();
  await confirm(page, "Revoke");
  await expect(row(page, "The ERP")).toHaveCount(0);
  expect((await fetch(`${server.url}/api/v1/me`, { headers: { authorization: `Bearer ${token}` } })).status).toBe(401);

  await link(page, "Groups").click();
  await button(page, "Delete Team 7…").click();
  await confirm(page, "Delete");
  await expect(row(page, "Team 7")).toHaveCount(0);

  await link(page, "Audit log").click();
  const entries = group(page, "Audit log").locator("tbody tr");
  await page.getByLabel("Action").selectOption("grant");
  await link(page, "Next").click();
  await expect(entries).toHaveCount(3);
  await page.getByLabel("Who or what").fill("Team 7");
  await page.keyboard.press("Enter");
  await expect(entries).toHaveText([/Team 7/, /Team 7/]);
  await expectAccessible(page);
});

test("a user makes a token of their own, and changes their password", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/status of 40[01]/);
  await withOrders(server);
  await enterAs(page, server, "kari", { rights: { views: ["Sales"] } });
  await link(page, "kari").click();
  await expect(region(page, "Your access")).toContainText("Reads Sales");
  await button(page, "New token").click();
  await page.getByLabel("What it is for").fill("Spreadsheet");
  await confirm(page, "Create");
  const authorization = `Bearer ${await page.getByLabel("The new token").inputValue()}`;
  const me = await (await fetch(`${server.url}/api/v1/me`, { headers: { authorization } })).json();
  expect(me).toMatchObject({ name: "kari", rights: { admin: false, views: ["Sales"] } });
  await expectAccessible(page);

  await button(page, "Change password…").click();
  await page.getByLabel("Current password").fill("not the password");
  await page.getByLabel("New password").fill("battery staple");
  await page.getByLabel("The new one again").fill("battery staple");
  await confirm(page, "Change");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("password");
  await page.getByLabel("Current password").fill(PASSWORD);
  await confirm(page, "Change");
  await expect(page.getByText("Sign in with the new one")).toBeVisible();
  await signIn(page, "kari");
  await expect(page.getByRole("alert")).toBeVisible();
  await signIn(page, "kari", "battery staple");
  await expect(page.getByRole("heading", { name: "kari" })).toBeVisible();
});

test("an operator and a designer are offered only their own work, and no bodies", async ({ page, server }) => {
  await withPartnerView(server);
  await deploy(server, ALERT);
  await track(server, splitBatch());
  await server.call("/messages", [{ service: "Approve", instance: "bad", direction: "sideways", body: "<Secret/>" }]);
  const main = page.locator("main");

  let open = await enterAs(page, server, "otto", { rights: { operator: true } });
  await expect(places(page).filter({ hasText: /Messages|Health|Designer|Profiles|Access/ })).toHaveText([
    "Messages",
    /Health/,
  ]);
  for (const path of ["/flow?id=part-1", "/messages?text=Oslo", "/health?tab=rejects"]) {
    await open(path);
    await expect(main, path).toContainText("You may not read message bodies");
  }
  await expect(button(page, "Replay")).toBeVisible();
  await button(page, "Sign out").click();
  await expect(page.getByLabel("Password")).toBeVisible();

  open = await enterAs(page, server, "dana", { rights: { designer: true } });
  await open("/health", { tab: "rejects" });
  await expect(main).toContainText("An operator can correct and replay them");
  await expect(button(page, /Replay|Discard/)).toHaveCount(0);
  await open("/profiles", { profile: "", message: "part-1" });
  await expect(region(page, "Sample")).toContainText("paste one or choose a file");
  await open("/designer", { view: "Partner" });
  await expect(region(page, "Changes")).toContainText("This is as it is deployed");
  await page.getByLabel("Only instances where").fill("City = $city or Ref = $user");
  await deployDraft(page, 4);
  expect(server.run(["definitions", "export"])).toContain("[alerts.");
});

test("the OpenID provider's groups and claims decide who gets in, and what they see", async ({
  page,
  context,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 40[03]/);
  const provider = await startProvider({
    1: { preferred_username: "ola", email: "ola@example.com", groups: ["staff", "ext-partners"], city: "Oslo" },
    2: { preferred_username: "eve", groups: ["staff"], city: "Rome" },
  });
  const server = await start("serve", provider);
  try {
    provider.admit(server.url);
    await withPartnerView(server);
    await server.call("/groups", {
      name: "Partners",
      rights: { views: ["Partner"] },
      provider_groups: ["ext-partners"],
    });
    const wanted = `${server.url}/search?view=Partner`;
    async function signInAs(account, meanwhile) {
      await context.clearCookies();
      await button(page, "Sign in with 127.0.0.1").click();
      await page.getByLabel("Account").fill(account);
      await meanwhile?.();
      await button(page, "Continue").click();
    }
    await page.goto(wanted);
    await signInAs("2");
    await expect(page.getByRole("alert")).toContainText("group");
    await expectAccessible(page);

    // The provider's code is good, and comes back with another state.
    await signInAs("1", () =>
      page.route("**/api/v1/sign-in", (route) => {
        const sent = route.request().postDataJSON();
        return route.continue(sent ? { postData: { ...sent, provider: { ...sent.provider, state: "forged" } } } : {});
      }),
    );
    await expect(page.getByRole("alert")).toContainText("again");
    await page.unrouteAll();
    await page.goto(`${server.url}/signed-in?code=planted&state=planted`);
    await expect(page.getByRole("alert")).toContainText("did not begin in this tab");
    expect((await server.call("/users")).users).toEqual([]);

    await page.goto(wanted);
    await signInAs("1");
    await expectOsloOrders(page);
    expect(page.url()).toBe(wanted);
    expect((await server.call("/users")).users).toMatchObject([
      { name: "ola", email: "ola@example.com", from_provider: true, mapped_groups: ["Partners"] },
    ]);

    await link(page, "ola").click();
    await button(page, "New token").click();
    await page.getByLabel("What it is for").fill("Spreadsheet");
    await page.getByLabel("Valid for").selectOption("90 days");
    await confirm(page, "Create");
    await expect(page.getByRole("dialog").getByRole("alert")).toContainText("at most 30 days");
    await page.getByLabel("Valid for").selectOption("30 days");
    await confirm(page, "Create");
    await expect(page.getByLabel("The new token")).toBeVisible();
  } finally {
    await page.close();
    provider.stop();
    await server.stop();
  }
});
