// Whatever users and senders can name or write holds markup here, and must be shown as text.

import { stringify } from "smol-toml";
import { button, deploy, enter, expect, link, marked, region, send, settled, test, track } from "./fixtures.js";

const [activity, view, step, item, dimension, measure] = ["Order", "View", "Step", "Item", "Dim", "Count"].map(marked);
const [id, token, value, source] = ["id", "token", "value", "source"].map(marked);

async function furnish(server) {
  const items = { [step]: "milestone", constructor: "milestone", [item]: "text" };
  const facet = { dimensions: { [dimension]: { items: [item] } }, measures: { [measure]: "count()" } };
  await deploy(
    server,
    stringify({
      activities: { [activity]: { description: marked("about"), items } },
      views: { [view]: { description: marked("about"), activities: { [activity]: facet } } },
    }),
  );
  const references = [
    { type: "DocumentUrl", name: marked("script"), value: "javascript:alert(1)", body: marked("body") },
    { type: "DocumentUrl", name: marked("slip"), value: 'https://documents.example/"><b>' },
  ];
  const at = "2026-01-01T00:00:00Z";
  const events = [
    { id, at, begin: true, milestone: step, data: { [item]: marked("other") }, continue: [token], references },
    { id, at, begin: true, milestone: "constructor", data: { [item]: value }, related: [{ activity, id: ".." }] },
    { id: "..", milestone: step },
    { id: marked("rejected"), data: { [marked("unknown")]: 1 } },
  ];
  expect(
    (
      await send(
        server,
        events.map((event) => ({ ...event, activity, source })),
      )
    ).accepted,
  ).toBe(3);
  await server.call("/notes", { activity, id, text: marked("note"), author: marked("author") });
  await server.call("/saved", { name: marked("tile"), view, activity, pivot: { dimensions: [dimension] } });
}

test("markup in names and data is text on every page", async ({ page, server }) => {
  await furnish(server);
  const open = await enter(page, server);
  for (const [path, params, ...texts] of [
    ["/", {}, activity],
    ["/find", { q: "onerror", list: 1 }, id],
    ["/find", { q: marked("nothing") }, marked("nothing")],
    [
      "/instance",
      { activity, id: token },
      id,
      token,
      step,
      item,
      value,
      source,
      marked("note"),
      marked("author"),
      marked("body"),
    ],
    ["/search", { view, filter: { field: item, op: "=", value } }, id, value, item, view],
    ["/pivot", { view }, value, measure, dimension],
    ["/dashboard", { view }, marked("tile"), marked("about"), measure],
    ["/map", { view }, step, "constructor"],
    ["/health", {}, source, activity],
    ["/health", { tab: "stuck" }, id],
    ["/health", { tab: "conflicts" }, "<img class=made"],
    ["/health", { tab: "rejects" }, "<img class=made"],
    ["/health", { tab: "notes" }, marked("note")],
    ["/designer", {}, marked("about")],
    ["/designer", { activity }, value, "This is as it is deployed"],
    ["/designer", { view }, value, "This is as it is deployed"],
    ["/sql", { q: `select * from "${activity.replaceAll('"', '""')}"` }, value, item],
  ]) {
    await open(path, params);
    for (const text of texts) await expect(page.locator("main"), path).toContainText(text);
    await expect(page.locator(".made, a[href^='javascript'], [role=alert]"), path).toHaveCount(0);
  }

  await open("/pivot", { view });
  await page.locator(".chart canvas").first().hover();
  await expect(page.locator(".chart-tip")).toContainText(value);
  await expect(page.locator(".made")).toHaveCount(0);
  await button(page, "Add to Measures").click();
  await button(page, `Different values of ${item}`).click();
  await expect(region(page, "Table")).toContainText(`Different values of ${item}`);

  await open("/instance", { activity, id });
  await expect(region(page, "Documents").getByRole("link")).toHaveAttribute(
    "href",
    "https://documents.example/%22%3E%3Cb%3E",
  );
  await link(region(page, "Related"), /\.\.$/).click();
  await settled(page);
  await expect(region(page, "Summary")).toContainText("Only a later part");
});

test("markup in messages and profiles is text", async ({ page, server }) => {
  const [service, instance, message, type, error, stage, name, profile] = [
    "service",
    "run",
    "message",
    "type",
    "error",
    "stage",
    "name",
    "profile",
  ].map(marked);
  const on = { service, direction: "in" };
  await deploy(
    server,
    stringify({
      activities: { [activity]: { items: { [item]: "text" } } },
      profiles: {
        [profile]: {
          activity,
          description: marked("about"),
          on,
          id,
          begin: true,
          data: { [item]: { property: name } },
        },
      },
    }),
  );
  const [markup, properties] = ["<img class=made src=x onerror=alert(1)>", { [name]: value }];
  await track(server, [
    { service, instance, direction: "in", message, type, error, properties, body: JSON.stringify({ [name]: value }) },
    { service, instance, stage },
    { service, instance, direction: "out", message: token, body: value },
  ]);
  const open = await enter(page, server);
  for (const [path, params, ...texts] of [
    ["/messages", { service, properties }, service, message, type, error, name, value],
    ["/flow", { id: message }, service, instance, message, type, error, stage, name, value, id],
    ["/flow", { id: instance, as: "list", body: message, with: token }, markup, "differ"],
    ["/instance", { activity, id }, service, error, message, type],
    ["/profiles", { message }, profile, marked("about"), service, message],
    ["/profiles", { profile, message }, name, value, item, id, "It would send 1 event", "This is as it is deployed"],
  ]) {
    await open(path, params);
    for (const text of texts) await expect(page.locator("main"), path).toContainText(text);
    await expect(page.locator(".made, a[href^='javascript'], [role=alert]"), path).toHaveCount(0);
  }
});

test("the policy stops a script that got into the page", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/Content Security Policy/);
  await enter(page, server);
  const ran = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement("script"), { textContent: "window.ran = true" }));
    return window.ran ?? false;
  });
  expect(ran).toBe(false);
});
