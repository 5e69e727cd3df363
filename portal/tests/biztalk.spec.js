import { parse } from "smol-toml";
import { definition, PROFILE, textFile, withConverted } from "./biztalk.js";
import {
  button,
  confirm,
  deploy,
  deployDraft,
  downloaded,
  enter,
  expect,
  expectAccessible,
  group,
  link,
  marked,
  region,
  send,
  test,
} from "./fixtures.js";

const choose = (page, ...files) => page.locator("input[type=file]").setInputFiles(files);
const changes = (page) => region(page, "Changes").getByRole("listitem");

async function exported(server) {
  const headers = { authorization: `Bearer ${server.token}` };
  return parse(await (await fetch(`${server.url}/api/v1/definitions`, { headers })).text());
}

test("BizTalk's files are converted, with what they lose, and deployed", async ({ page, server }) => {
  await enter(page, server);
  await link(page, "bring yours from BizTalk").click();
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "claims.btt"));
    return transfer;
  }, PROFILE);
  await page.getByText("Drop BizTalk's files here").dispatchEvent("drop", { dataTransfer });
  await expect(region(page, "Files")).toContainText("claims.btt");
  await choose(page, definition());
  await expect(region(page, "Not carried over, or different")).toContainText(
    /claims\.btt"Amount" is not mapped.*claims\.xml.*Oddity.* is left out/,
  );
  await expect(changes(page)).toContainText(["add activity Claim", "add view Desk", "add profile Claim/Claims In/"]);
  await page.getByText("The TOML", { exact: true }).last().click();
  await expect(group(page, "The TOML of claims.xml")).toContainText("[activities.Claim.items]");
  await expectAccessible(page);
  const text = await downloaded(page, () => button(page, "Download the TOML of claims.xml").click());
  expect((await server.call("/activities")).activities).toEqual([]);

  await deployDraft(page, 1);
  expect((await server.call("/definitions", { files: [{ name: "claims", text }] })).changes).toEqual([]);
  await expect(region(page, "Once they are deployed")).toContainText("milepost import bam_Claim_*.csv");
  await expect(link(page, "SQL page")).toHaveAttribute("href", /dbo\.bam_Claim_AllInstances/);
});

test("a file that cannot be read or deployed says why, and holds the others back", async ({
  page,
  server,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 4(00|22)/);
  await (
    await enter(page, server)
  )("/biztalk");
  await choose(page, textFile("claims.btt", PROFILE));
  await expect(page.getByRole("alert").first()).toContainText(/claims\.btt, line \d+ of its TOML: activity = "Claim"/);
  await expect(button(page, "Deploy…")).toBeDisabled();

  await choose(page, textFile("claims.xml", "<Bindings/>"), textFile("huge.xls", "x".repeat(2 ** 24 + 1)));
  await expect(page.getByRole("alert")).toContainText(["its root is Bindings", "It is over 16 MiB"]);
  await choose(page, definition());
  await expect(region(page, "Changes")).toContainText("Remove or replace the 1 file that cannot be read");
  await expect(button(page, "Deploy…")).toBeDisabled();
  await button(page, "Remove huge.xls").click();
  await deployDraft(page, 1);
});

test("markup in BizTalk's files is text", async ({ page, server }) => {
  const [name, view, tile, unknown] = ["file", "View", "Tile", "Odd"].map(marked);
  const open = await enter(page, server);
  await open("/biztalk");
  await choose(page, { ...definition({ view, tile, unknown }), name });
  await expect(region(page, "Not carried over, or different")).toContainText(name);
  await expect(region(page, "Changes")).toContainText(`add view ${view}`);
  await expect(page.locator(".made")).toHaveCount(0);
  await deployDraft(page, 1);
  await open("/dashboard", { view });
  await expect(link(page, tile)).toBeVisible();
  await expect(page.locator(".made")).toHaveCount(0);
});

test("a deployed layout is a tile that only a deployment removes", async ({ page, server, expectedErrors }) => {
  expectedErrors.push(/status of 422/);
  await withConverted(server);
  await send(server, [{ activity: "Claim", id: "C-1", begin: true, data: { City: "Oslo", Amount: 12 } }]);
  const open = await enter(page, server);
  await open("/dashboard", { view: "Desk" });
  await expect(region(page, "By town")).toContainText("Part of the view");
  await expect(button(page, "Delete By town")).toHaveCount(0);
  await link(page, "By town").click();
  await expect(page.getByRole("row", { name: /Oslo/ })).toContainText("12");
  await button(page, "Save to dashboard").click();
  await expect(page.getByRole("dialog")).toContainText("The view has a tile of this name");
  await confirm(page, "Save");
  await expect(page.getByText("Saved to the Desk dashboard")).toBeVisible();

  await open("/designer", { view: "Desk" });
  await button(page, "Remove Place").click();
  await expect(page.getByRole("alert").first()).toContainText("Place");
  await button(page, "Remove By town").click();
  await button(page, "Remove Live").click();
  await deployDraft(page, 2);
  expect((await server.call("/saved")).saved).toMatchObject([{ saved_at: expect.any(String) }]);
});

test("editing converted definitions changes only what is edited", async ({ page, server }) => {
  await withConverted(server);
  await deploy(
    server,
    `views.Desk.activities.Claim.aggregations.Live.window = "2 days"
    connections.Shop = { url = "postgres://shop@127.0.0.1:1/shop" }`,
  );
  const expected = await exported(server);
  const profiles = Object.entries(expected.profiles);
  expect(expected.views.Desk.activities.Claim).toMatchObject({ show: [], bam_name: "Desk_Claims" });
  expect(profiles.map(([, it]) => it)).toEqual(
    expect.arrayContaining([{ underway: true }, { when: expect.anything() }].map(expect.objectContaining)),
  );
  const open = await enter(page, server);
  for (const [index, [path, params, section]] of [
    ["/designer", { activity: "Claim" }, "activities"],
    ["/designer", { view: "Desk" }, "views"],
    ...profiles.map(([profile]) => ["/profiles", { profile }, "profiles"]),
  ].entries()) {
    const [name] = Object.values(params);
    await open(path, params);
    await expect(region(page, "Changes"), name).toContainText("This is as it is deployed");
    await page.getByLabel("Description").fill("Edited");
    await expect(changes(page), name).toHaveCount(1);
    expected[section][name].description = "Edited";
    const file = parse(await downloaded(page, () => button(page, "TOML").click()));
    expect(file[section][name]).toEqual(expected[section][name]);
    await deployDraft(page, 3 + index);
  }
  expect(await exported(server)).toEqual(expected);

  await open("/profiles", { profile: "Claim/Settle/Pay out" });
  await expect(page.getByLabel("The instance has begun by then")).toBeChecked();
});
