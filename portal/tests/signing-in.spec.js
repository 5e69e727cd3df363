import { once } from "node:events";
import { createServer } from "node:http";
import { button, enter, expect, expectAccessible, test, withOrders } from "./fixtures.js";

test("a token signs in at the page that was asked for, and signing out ends that", async ({
  page,
  server,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 401/);
  await withOrders(server);
  await page.goto(`${server.url}/instance?activity=Order&id=PO-3`);
  await button(page, "Use a token instead").click();
  await page.getByLabel("Token").fill("wrong");
  await button(page, "Sign in").click();
  await expect(page.getByRole("alert")).toContainText("not valid here");
  await expectAccessible(page);
  await page.getByLabel("Token").fill(server.token);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: "PO-3" })).toBeVisible();
  expect(await page.evaluate(() => document.cookie + JSON.stringify(localStorage))).not.toContain(server.token);

  await button(page, "Sign out").click();
  await expect(page.getByLabel("Password")).toBeVisible();
  expect(await page.context().cookies()).toEqual([]);
});

test("a link from the command signs in once, and leaves the address", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/status of 401/);
  const portal = server.run(["portal"]).trim();
  await enter(page, { ...server, portal });
  expect(page.url()).toBe(`${server.url}/`);
  await button(page, "Sign out").click();
  await expect(page.getByLabel("Password")).toBeVisible();
  await page.goto(portal);
  await expect(page.getByRole("alert")).toContainText("works once");
});

test("a page on another port can neither use the sign-in nor frame the portal", async ({ page, context, server }) => {
  await withOrders(server);
  await enter(page, server);
  let cookie;
  const neighbour = createServer((request, reply) => {
    cookie ??= request.headers.cookie;
    reply.setHeader("content-type", "text/html").end(`<iframe src="${server.url}/"></iframe>`);
  }).listen(0, "127.0.0.1");
  await once(neighbour, "listening");
  const other = await context.newPage();
  await other.goto(`http://127.0.0.1:${neighbour.address().port}/api/`);
  await expect(other.frameLocator("iframe").locator("#root")).toHaveCount(0);
  const events = `${server.url}/api/v1/events`;
  const reply = other.waitForResponse(events);
  await other.evaluate((action) => {
    const form = Object.assign(document.createElement("form"), { method: "post", action, enctype: "text/plain" });
    form.append(Object.assign(document.createElement("input"), { name: '{"activity": "Order", "id": "', value: '"}' }));
    document.body.appendChild(form).submit();
  }, events);
  expect((await reply).status()).toBe(401);
  neighbour.close();

  expect(cookie).toContain("milepost-");
  expect((await fetch(`${server.url}/api/v1/status`, { headers: { cookie } })).status).toBe(401);
});

test("a lost server is said to be lost, and a restart signs nobody out", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/ERR_CONNECTION|ERR_EMPTY_RESPONSE/);
  await withOrders(server);
  await enter(page, server);
  await expect(page.getByText("Usual lead time")).toBeVisible();
  await server.halt();
  await expect(page.getByText("What you see may be out of date")).toBeVisible();
  await server.restart();
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(page.getByText("Usual lead time")).toBeVisible();
});
