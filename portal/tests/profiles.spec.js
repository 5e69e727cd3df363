import { parse } from "smol-toml";
import {
  button,
  confirm,
  deploy,
  deployDraft,
  enter,
  expect,
  expectAccessible,
  group,
  link,
  ORDERS,
  popover,
  region,
  settled,
  test,
  track,
} from "./fixtures.js";
import { order, PROFILE, splitBatch } from "./tracking.js";

const node = (page, name) => region(page, "Sample").locator(".node").filter({ hasText: name }).first();
const previewed = (page) => region(page, "Preview").locator("ol > li");

async function map(page, target, name) {
  await button(group(page, target), target).click();
  await node(page, name).click();
}

async function paste(page, text) {
  await button(page, "Paste…").click();
  await page.getByRole("dialog").getByLabel("Body").fill(text);
  await confirm(page, "Use it");
}

async function definitions(server) {
  const reply = await fetch(`${server.url}/api/v1/definitions`, {
    headers: { authorization: `Bearer ${server.token}`, connection: "close" },
  });
  return parse(await reply.text());
}

test("a profile is clicked together from a stored message, deployed, run over history and removed", async ({
  page,
  server,
}) => {
  await deploy(server, ORDERS);
  await track(server, splitBatch());
  const open = await enter(page, server);
  await open("/flow", { id: "part-1" });
  await link(page, "Use in a profile").click();
  await link(page, "New profile").click();
  await page.getByLabel("Name", { exact: true }).fill("Ordered");

  await node(page, "Partner").click();
  await button(page, "Join more to ID").click();
  await page.getByLabel("ID, part 2", { exact: true }).fill("/");
  await button(page, "Join more to ID").click();
  await node(page, "PO-1").click();
  await map(page, "City", "Oslo");
  await page.getByRole("combobox", { name: "Milestone" }).selectOption("Received");
  await page.getByLabel("It begins the instance").check();
  await button(page, "Add continuation").click();
  await node(page, "S-PO-1").click();
  await expect(previewed(page)).toHaveText([/Order P1\/PO-1 reaches Received.*Start.*City Oslo.*Continues as S-PO-1/]);
  await expect(node(page, "Oslo")).toContainText(/Oslo\s+City/);
  await settled(page);
  await expectAccessible(page);

  await map(page, "Quantity", "Oslo");
  await expect(region(page, "Preview")).toContainText("This would be a reject");
  await button(page, "Remove Quantity").click();
  await page.getByLabel("Root element, or EDI type", { exact: true }).fill("Invoice");
  await expect(region(page, "Preview")).toContainText("It does not apply to this sample");
  await button(page, "Those like the sample").click();
  await expect(previewed(page)).toHaveCount(1);
  await deployDraft(page, 2);

  await button(page, "Fill history…").click();
  await expect(button(page, "Fill history")).toBeDisabled();
  await button(page, "Dry run").click();
  await expect(page.getByRole("dialog")).toContainText("It applies to 2 records, and would give 2 events");
  expect((await server.call("/find?q=P2/PO-2")).hits).toEqual([]);
  await confirm(page, "Fill history");
  await expect(page.getByText("History is filled: 2 events")).toBeVisible();
  await open("/instance", { activity: "Order", id: "P2/PO-2" });
  await expect(region(page, "Failures")).toContainText("SendToWarehouse failed");

  await open("/profiles", { profile: "Ordered" });
  await button(page, "Remove…").click();
  await confirm(page, "Remove");
  await expect(region(page, "Deployed")).toContainText("There is none yet");
  await button(page, "Remove o…").click();
  await confirm(page, "Remove");
  await expect(region(page, "Namespaces").getByRole("listitem")).toHaveCount(0);
});

test("a trace is a flow, and a profile is made from one of its spans", async ({ page, server }) => {
  await deploy(server, ORDERS);
  const traceId = "ab".repeat(16);
  const text = (key, stringValue) => ({ key, value: { stringValue } });
  const times = { startTimeUnixNano: "1796115600000000000", endTimeUnixNano: "1796115601000000000" };
  const [root, ...children] = ["checkout", "reserve", "charge"].map((name, n) => ({
    traceId,
    spanId: `0${n + 1}`.repeat(8),
    name,
    ...times,
    attributes: [text("order.id", `PO-${name}`)],
  }));
  const spans = [root, ...children.map((span) => ({ ...span, parentSpanId: root.spanId }))];
  await fetch(`${server.url}/v1/traces`, {
    method: "POST",
    headers: { authorization: `Bearer ${server.token}`, "content-type": "application/json" },
    body: JSON.stringify({
      resourceSpans: [{ resource: { attributes: [text("service.name", "shop")] }, scopeSpans: [{ spans }] }],
    }),
  });
  const open = await enter(page, server);
  await open("/flow", { id: traceId });
  await link(page, "shop: Completed · reserve").click();
  await expect(region(page, "Service instance")).toContainText("PO-reserve");
  await link(page, "Use in a profile").click();
  await link(page, "New profile").click();
  await node(page, "PO-reserve").click();
  await expect(previewed(page)).toHaveText([/^Order PO-reserve/]);
});

const X12 =
  "ISA*00*          *00*          *ZZ*SENDER         *ZZ*RECEIVER       *261201*0900*U*00401*000000001*0*P*>~" +
  "GS*PO*S*R*20261201*0900*1*X*004010~ST*850*0001~BEG*00*SA*PO-9**20261201~" +
  "PO1*A*5*EA~PO1*B*7*EA~SE*5*0001~GE*1*1~IEA*1*000000001~";
const EDIFACT =
  "UNB+UNOA:2+S+R+261201:0900+1'UNH+1+ORDERS:D:96A:UN'BGM+220+PO-9+9'" +
  "LIN+A'QTY+21:5'LIN+B'QTY+21:7'UNS+S'UNT+8+1'UNZ+1+1'";

for (const [format, body, firstLine, lines] of [
  ["XML", order("PO-9"), /No 1$/, ["1", "2"]],
  ["JSON", '{"id":"PO-9","lines":[{"no":"A"},{"no":"B"}]}', / A$/, ["A", "B"]],
  ["X12", X12, / A$/, ["A", "B"]],
  ["EDIFACT", EDIFACT, / A$/, ["A", "B"]],
]) {
  test(`each repeating node of a file in ${format} gives a related instance`, async ({ page, server }) => {
    await deploy(server, `${ORDERS}\n[activities.Line.items]\nNo = "text"`);
    const open = await enter(page, server);
    await open("/profiles", { profile: "" });
    await page.getByRole("combobox", { name: "Activity" }).selectOption("Line");
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "File…").click()]);
    await chooser.setFiles({ name: "sample", mimeType: "text/plain", buffer: Buffer.from(body) });
    // A path that is set before the loop is must keep its meaning.
    await button(page, "Add related instance").click();
    await node(page, "PO-9").click();
    await map(page, "For each", firstLine);
    await map(page, "ID", firstLine);
    await expect(previewed(page)).toHaveText(lines.map((line) => new RegExp(`^Line ${line} .*Related to Order PO-9`)));
  });
}

test("a pasted sample has properties, conditions test them, and a bad path or body is explained", async ({
  page,
  server,
  expectedErrors,
}) => {
  expectedErrors.push(/status of 4(00|22)/);
  await deploy(server, ORDERS + PROFILE);
  const open = await enter(page, server);
  await open("/profiles", { profile: "Ordered" });
  await paste(page, "<Order><broken>");
  await expect(region(page, "Sample").getByRole("alert")).toBeVisible();
  await paste(page, order("PO-5"));
  await expect(previewed(page)).toContainText(["Order PO-5"]);

  await button(page, "Add property").click();
  await page.getByLabel("Name of the property").fill("Partner");
  await page.getByLabel("Value of the property").fill("ACME");
  await button(page, "Add condition").click();
  await node(page, "Partner").click();
  await page.getByLabel("Test").selectOption("is");
  await page.getByLabel("Compared with", { exact: true }).fill("Other");
  await expect(region(page, "Preview")).toContainText("It does not apply");
  await button(page, "Add an alternative to Compared with").click();
  await page.getByLabel("Compared with, alternative 2", { exact: true }).fill("ACME");
  await expect(previewed(page)).toHaveCount(1);
  await expect(button(page, "Fill history…")).toBeDisabled();

  await group(page, "ID").getByRole("textbox").fill("/o:Order[");
  await expect(region(page, "Preview").getByRole("alert")).toBeVisible();
  await expect(button(page, "Deploy…")).toBeDisabled();
});

test("editing a profile or an activity keeps everything else", async ({ page, server }) => {
  await deploy(
    server,
    `${ORDERS}${PROFILE}
    [profiles.Rich]
    activity = "Order"
    on = { service = ["A", "B"], kind = "receive", root = "850" }
    when = [{ property = "Partner", is_not = ["X", "Y"] }, { x12 = "BEG01" }]
    id = [{ property = "Partner" }, "/", { join = [{ x12 = "BEG03" }, "-", 1] }]
    at = { join = [{ x12 = "BEG05" }, "0900"], format = "%Y%m%d%H%M" }
    data.Amount = { x12 = "AMT02", places = 2 }
    data.Quantity = 5
    data.Shipped = { field = "at" }
    continue = [[{ x12 = "REF02" }], ["T-", { field = "message" }]]
    related = [{ activity = "Order", id = { x12 = "BEG04" } }]
    [services.A]
    bodies = false
    mask = [{ property = "Card" }]
    [activities.ServiceInstance]
    keep = "10 years"`,
  );
  await track(server, splitBatch());
  const before = await definitions(server);
  const open = await enter(page, server);
  await open("/profiles", { profile: "Rich" });
  await expect(region(page, "Changes")).toContainText("This is as it is deployed");
  await button(page, "Stored message").click();
  await expect(popover(page)).toContainText("Nothing to choose");
  await page.getByLabel("ID of the message").fill("part-1");
  await button(popover(page), "Use it").click();
  await expect(region(page, "Preview")).toContainText("It does not apply");

  await page.getByLabel("Name", { exact: true }).fill("Richer");
  await page.getByLabel("ID, part 2", { exact: true }).fill(":");
  await page.getByLabel("Amount", { exact: true }).and(page.getByRole("textbox")).fill("AMT03");
  await expect(page).toHaveURL(/AMT03/);
  await page.reload();
  await deployDraft(page, 2);
  await open("/designer", { activity: "Order" });
  await page.getByLabel("Description").fill("Changed");
  await deployDraft(page, 3);

  const { Rich, ...others } = before.profiles;
  const Richer = { ...Rich, id: Rich.id.with(1, ":"), data: { ...Rich.data, Amount: { x12: "AMT03", places: 2 } } };
  before.activities.Order.description = "Changed";
  expect(await definitions(server)).toEqual({ ...before, profiles: { ...others, Richer } });
});
