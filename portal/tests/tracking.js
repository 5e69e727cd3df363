// Messages for the tests of tracking and of profiles.

export const order = (id, city = "Oslo") =>
  `<o:Order xmlns:o="urn:example:order"><o:ID>${id}</o:ID><o:City>${city}</o:City><o:Shipment>S-${id}</o:Shipment>` +
  `<o:Line><o:No>1</o:No><o:Count>5</o:Count></o:Line><o:Line><o:No>2</o:No><o:Count>7</o:Count></o:Line></o:Order>`;

export const second = (count) => new Date(Date.UTC(2026, 11, 1, 9, 0, count)).toISOString();

export const PROFILE = `
[namespaces]
o = "urn:example:order"
[profiles.Ordered]
activity = "Order"
on = { service = "Approve", direction = "in" }
id = { xpath = "/o:Order/o:ID" }
begin = true
milestone = "Received"`;

/** What is sent on has a byte-order mark and line ends, which must come back as they are. */
export const approved = (id) => `\uFEFF${order(id, "OSLO")}\r\n`;

/** One batch is split into PO-1 and PO-2, each of which is approved and sent. Sending PO-2 fails. */
export function splitBatch() {
  const receive = { service: "ReceiveOrders", kind: "receive", instance: "receive" };
  const parts = [1, 2].flatMap((n) => {
    const approve = { service: "Approve", kind: "process", instance: `approve-${n}` };
    const send = { service: "SendToWarehouse", kind: "send", instance: `send-${n}` };
    const part = {
      message: `part-${n}`,
      type: "Order",
      body: order(`PO-${n}`),
      properties: { Partner: `P${n}`, Lines: 2 },
    };
    const result = { message: `approved-${n}`, type: "Approved" };
    return [
      { ...receive, ...part, direction: "out", at: second(n) },
      { ...approve, ...part, direction: "in", at: second(10 + n) },
      { ...approve, stage: "Credit check", at: second(15 + n), properties: { Limit: 500 } },
      { ...approve, ...result, direction: "out", at: second(20 + n), body: approved(`PO-${n}`) },
      n === 1
        ? { ...send, ...result, direction: "in", at: second(5) }
        : { ...send, ...result, direction: "in", at: second(32), error: "The warehouse refused the connection" },
    ];
  });
  return [
    { ...receive, direction: "in", message: "batch", at: second(0), body: "<Batch/>" },
    ...parts,
    { service: "SendToWarehouse", instance: "send-1", direction: "out", message: "sent-1", at: second(40) },
  ];
}
