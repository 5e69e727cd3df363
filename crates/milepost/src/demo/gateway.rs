//! The simulated company's integration services, and the messages that they pass.

use milepost_client::api::{Direction, Message, ServiceKind};
use milepost_model::time::Time;
use serde_json::json;

const STEP_MICROS: i64 = 180_000;

/// What the messages say about an order.
pub(super) struct Order<'a> {
    pub(super) number: u64,
    pub(super) customer: &'a str,
    pub(super) city: &'a str,
    pub(super) product: &'a str,
    pub(super) quantity: u64,
    pub(super) cents: u64,
}

/// The records of one flow.
struct Flow<'a> {
    order: &'a Order<'a>,
    records: Vec<Message>,
    clock: Time,
    /// The service instance under way.
    current: Message,
}

/// A message's ID and type.
type Sent = (String, &'static str);

impl<'a> Flow<'a> {
    fn new(order: &'a Order<'a>, clock: Time) -> Self {
        Self { order, records: Vec::new(), clock, current: Message::default() }
    }

    /// Letters alone, so that looking for an order's number finds no ID by chance.
    fn new_id(&self, prefix: &str) -> String {
        let bits = (self.clock.0 as u64 ^ self.order.number << 44).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        format!(
            "{prefix}-{}",
            String::from_iter((4..16).map(|place| char::from(b'a' + (bits >> (4 * place) & 15) as u8)))
        )
    }

    fn start(&mut self, service: &str, kind: ServiceKind) -> &mut Self {
        self.current =
            Message { service: service.into(), instance: self.new_id("run"), kind: Some(kind), ..Message::default() };
        self
    }

    fn record(&mut self) -> &mut Message {
        self.clock.0 += STEP_MICROS;
        let properties = [("Customer".into(), self.order.customer.into())].into();
        self.records.push_mut(Message { at: Some(self.clock.to_string()), properties, ..self.current.clone() })
    }

    fn pass(&mut self, direction: Direction, (id, kind): &Sent, body: Option<String>) -> &mut Self {
        let record = self.record();
        (record.direction, record.message, record.message_type, record.body) =
            (Some(direction), Some(id.clone()), Some((*kind).into()), body);
        self
    }

    fn take(&mut self, message: &Sent) -> &mut Self {
        self.pass(Direction::In, message, None)
    }

    fn take_new(&mut self, kind: &'static str, body: String) -> &mut Self {
        self.pass(Direction::In, &(self.new_id("msg"), kind), Some(body))
    }

    fn put(&mut self, kind: &'static str, body: String) -> Sent {
        let sent = (self.new_id("msg"), kind);
        self.pass(Direction::Out, &sent, Some(body));
        sent
    }

    fn stage(&mut self, stage: &str, error: Option<&str>) -> &mut Self {
        let record = self.record();
        (record.stage, record.error) = (Some(stage.into()), error.map(String::from));
        self
    }
}

/// From the web shop to the ERP, with a confirmation for the customer.
pub(super) fn ordering(order: &Order<'_>, at: Time) -> Vec<Message> {
    let Order { number, customer, city, product, quantity, cents } = order;
    let (price, name) = (format!("{}.{:02}", cents / 100, cents % 100), customer.replace('&', "&amp;"));
    let received = format!(
        r#"<WebOrder number="PO-{number}"><Customer><Name>{name}</Name><City>{city}</City></Customer><Payment method="card"><CardNumber>4000000000000002</CardNumber></Payment><Line><Product>{product}</Product><Quantity>{quantity}</Quantity><Price>{price}</Price></Line><Line><Product>Freight</Product><Quantity>1</Quantity><Price>0.00</Price></Line></WebOrder>"#
    );
    let checked =
        received.replace("<Customer>", r#"<Customer checked="true">"#).replace("<Line>", r#"<Line unit="each">"#);
    let for_erp = json!({"order": format!("PO-{number}"), "customer": customer, "lines": [{"product": product, "quantity": quantity}]});
    let letter = format!("Dear {customer},\n\nthank you for your order PO-{number}.\n");

    let flow = &mut Flow::new(order, at);
    let valid = flow
        .start("ReceiveWebOrders", ServiceKind::Receive)
        .take_new("WebOrder", received)
        .stage("validate", None)
        .put("Order", checked);
    let sales_order = flow
        .start("ProcessOrder", ServiceKind::Process)
        .take(&valid)
        .stage("check credit", None)
        .put("SalesOrder", for_erp.to_string());
    let confirmation = flow.put("Confirmation", letter.clone());
    flow.start("SendToErp", ServiceKind::Send).take(&sales_order).put("SalesOrder", for_erp.to_string());
    flow.start("SendMail", ServiceKind::Send).take(&confirmation).put("Confirmation", letter);
    std::mem::take(&mut flow.records)
}

/// From the warehouse to the carrier, who refuses a notice that has no postal code.
pub(super) fn despatch(order: &Order<'_>, pick: &str, parcel: &str, fails: bool, at: Time) -> Vec<Message> {
    let Order { number, customer, city, .. } = order;
    let postal_code = if fails { String::new() } else { (98_000 + number % 400).to_string() };
    let shipped =
        json!({"pick": pick, "parcel": parcel, "to": {"name": customer, "city": city, "postalCode": postal_code}})
            .to_string();
    let notice = format!(
        "ST*856*0001~BSN*00*{pick}~HL*1**S~REF*CN*{parcel}~N1*ST*{customer}~N4*{city}**{postal_code}~HL*2*1*O~PRF*PO-{number}~SE*9*0001~"
    );

    let flow = &mut Flow::new(order, at);
    let shipment = flow
        .start("ReceiveShipments", ServiceKind::Receive)
        .take_new("Shipment", shipped.clone())
        .put("Shipment", shipped);
    let mapped = flow
        .start("BookCarrier", ServiceKind::Process)
        .take(&shipment)
        .stage("map to X12", None)
        .put("856", notice.clone());
    flow.start("SendToCarrier", ServiceKind::Send).take(&mapped).stage("connect", None);
    if fails {
        flow.stage("transmit", Some("the carrier answered 422: N403 (postal code) is missing"));
    } else {
        flow.stage("transmit", None).put("856", notice);
    }
    std::mem::take(&mut flow.records)
}
