//! A simulated wholesaler. Its web shop, ERP, warehouses, carriers and billing each know an order by another ID.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use milepost_client::api::{Event, InstanceName, Message, Reference, Scalar};
use milepost_model::time::Time;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::gateway::{self, Order};

const HOUR: f64 = 3.6e9;
const HISTORY_ORDERS: u64 = 5000;
/// Only the orders from this one on have their messages, as if older ones were purged.
const FIRST_TRACKED_ORDER: u64 = 4600;
const HISTORY_HOURS: f64 = 90.0 * 24.0;
/// Live orders run this much faster than life, so that one can be watched from start to finish.
const LIVE_SPEED: f64 = 1200.0;
/// The order that the demo suggests looking at. It always gets stuck, because the carrier refuses its notice.
pub(super) const FEATURED_ORDER: u64 = 4711;

const CUSTOMERS: [(&str, &str); 8] = [
    ("Alder Cycles", "Redmond"),
    ("Birch & Bell", "Seattle"),
    ("Cedar Outfitters", "Portland"),
    ("Douglas Velo", "Portland"),
    ("Elm Street Bikes", "Boise"),
    ("Fir Trail Supply", "Spokane"),
    ("Gum Tree Sports", "Seattle"),
    ("Hazel Wheelworks", "Tacoma"),
];
/// With prices in cents.
const PRODUCTS: [(&str, u64); 6] = [
    ("Road frame", 64_900),
    ("Wheel set", 28_950),
    ("Saddle", 4_475),
    ("Brake kit", 11_900),
    ("Helmet", 5_990),
    ("Chain", 1_849),
];

pub(super) struct Company {
    random: StdRng,
    orders: u64,
    /// What the systems will send, and when.
    events: Outbox<Event>,
    messages: Outbox<Message>,
}

type Outbox<T> = BTreeMap<Time, Vec<T>>;

fn take_until<T>(outbox: &mut Outbox<T>, now: Time) -> Vec<T> {
    let later = outbox.split_off(&Time(now.0 + 1));
    std::mem::replace(outbox, later).into_values().flatten().collect()
}

/// One order's way through the systems.
struct Journey {
    number: u64,
    clock: Time,
    speed: f64,
}

/// Crowds evenly spread times into busy days and quiet ones, and keeps their order.
fn unevenly(hours: f64) -> f64 {
    let wave = |period: f64, depth: f64| depth * period / TAU * (TAU * hours / period).sin();
    hours - wave(7.0 * 24.0, 0.3) - wave(65.0, 0.12) - wave(31.0 * 24.0, 0.08)
}

impl Company {
    pub(super) fn with_history(now: Time) -> Self {
        let (events, messages) = Default::default();
        let mut company = Self { random: StdRng::seed_from_u64(FEATURED_ORDER), orders: 0, events, messages };
        for left in (0..HISTORY_ORDERS).rev() {
            let hours_ago = (left as f64 + company.random.random::<f64>()) * HISTORY_HOURS / HISTORY_ORDERS as f64;
            company.take_order(Time(now.0 - (unevenly(hours_ago) * HOUR) as i64), 1.0);
        }
        company
    }

    /// About one order in four calls.
    pub(super) fn take_live_orders(&mut self, now: Time) {
        if self.random.random_bool(0.25) {
            self.take_order(now, LIVE_SPEED);
        }
    }

    pub(super) fn sent_until(&mut self, now: Time) -> (Vec<Event>, Vec<Message>) {
        (take_until(&mut self.events, now), take_until(&mut self.messages, now))
    }

    /// A flow ends just before the systems report its outcome.
    fn track(&mut self, journey: &Journey, flow: impl FnOnce(Time) -> Vec<Message>) {
        if journey.number >= FIRST_TRACKED_ORDER {
            self.messages
                .entry(journey.clock)
                .or_default()
                .extend(flow(Time(journey.clock.0 / 1000 * 1000 - 3_000_000)));
        }
    }

    /// The featured order takes the usual path at every fork.
    fn happens(&mut self, journey: &Journey, chance: f64) -> bool {
        self.random.random_bool(chance) && journey.number != FEATURED_ORDER
    }

    /// Waits about `hours`, and now and then far longer.
    fn wait(&mut self, journey: &mut Journey, hours: f64) {
        let delay = if self.happens(journey, 0.05) { 5.0 } else { 1.0 };
        journey.clock.0 += (hours * self.random.random_range(0.4..1.6) * delay * HOUR / journey.speed) as i64;
    }

    fn report(&mut self, journey: &Journey, source: &str, milestone: &str, event: Event) {
        let at = Some(Time(journey.clock.0 / 1000 * 1000).to_string());
        let event = Event { at, source: Some(source.into()), milestone: Some(milestone.into()), ..event };
        let copies = if self.happens(journey, 0.02) { 2 } else { 1 };
        self.events.entry(journey.clock).or_default().extend(std::iter::repeat_n(event, copies));
    }

    fn take_order(&mut self, clock: Time, speed: f64) {
        self.orders += 1;
        let journey = &mut Journey { number: self.orders, clock, speed };
        let (id, sales_order) = (format!("PO-{}", journey.number), format!("SO{}", 80_000_000 + journey.number * 7));
        let (customer, city) = CUSTOMERS[self.random.random_range(0..CUSTOMERS.len())];
        let (product, price) = PRODUCTS[self.random.random_range(0..PRODUCTS.len())];
        let quantity = self.random.random_range(1..=12);
        let amount = Scalar::from((price * quantity) as f64 / 100.0);
        let order = &Order { number: journey.number, customer, city, product, quantity, cents: price };
        self.track(journey, |at| gateway::ordering(order, at));
        let received =
            Event { begin: true, end: true, continues: vec![sales_order.clone()], ..Event::new("Order", &id) }
                .with("Customer", customer)
                .with("City", city)
                .with("Product", product)
                .with("Quantity", quantity)
                .with("Amount", amount.clone());
        // Now and then the shop sends an amount that is no number, and the rest of the order becomes an orphan.
        let garbled = self.happens(journey, 0.002);
        self.report(
            journey,
            "web-shop",
            "Received",
            if garbled { received.with("Amount", "on request") } else { received },
        );
        if self.happens(journey, 0.001) {
            let same_number = Event { begin: true, ..Event::new("Order", &id) }.with("Customer", "Ironwood Rentals");
            self.report(journey, "edi-gateway", "Received", same_number);
        }

        self.wait(journey, 2.0);
        let decided =
            Event { end: true, ..Event::new("Order", &sales_order) }.with("OrderNo", format!("{:010}", journey.number));
        if self.happens(journey, 0.07) {
            let reason = ["Credit limit", "Out of stock", "Address unknown"].choose(&mut self.random).copied();
            return self.report(journey, "erp", "Denied", decided.with("Reason", reason.unwrap_or_default()));
        }
        let pick = format!("PICK-{:06X}", journey.number * 2_654_435 % (1 << 24));
        self.report(journey, "erp", "Approved", Event { continues: vec![pick.clone()], ..decided });
        if !self.happens(journey, 0.003) {
            self.ship(journey, &pick, order);
            self.bill(journey, sales_order, customer, amount);
        }
    }

    fn ship(&mut self, journey: &mut Journey, pick: &str, order: &Order<'_>) {
        self.wait(journey, 14.0);
        let (warehouse, carrier) =
            if matches!(order.city, "Portland" | "Boise") { ("W2", "Ridge Freight") } else { ("W1", "Sound Parcel") };
        let parcel = format!("TRK{}", self.random.random_range(100_000_000_000u64..1_000_000_000_000));
        let value = format!("https://documents.example/packing-slips/{pick}.pdf");
        let slip = Reference { kind: "DocumentUrl".into(), name: "Packing slip".into(), value, body: None };
        let shipped =
            Event { end: true, continues: vec![parcel.clone()], references: vec![slip], ..Event::new("Order", pick) };
        self.report(
            journey,
            "warehouse",
            "Shipped",
            shipped.with("Warehouse", warehouse).with("Carrier", carrier).with("TrackingNo", &*parcel),
        );
        let is_refused = journey.number == FEATURED_ORDER || self.happens(journey, 0.005);
        self.track(journey, |at| gateway::despatch(order, pick, &parcel, is_refused, at));
        if !is_refused {
            let delivery = &mut Journey { ..*journey };
            self.wait(delivery, 40.0);
            self.report(delivery, "carrier", "Delivered", Event { end: true, ..Event::new("Order", parcel) });
        }
    }

    fn bill(&mut self, journey: &mut Journey, sales_order: String, customer: &str, total: Scalar) {
        let invoice = Event::new("Invoice", format!("INV-{}", 900_000 + journey.number * 3));
        self.wait(journey, 6.0);
        let related = vec![InstanceName { activity: "Order".into(), id: sales_order }];
        let issued = Event { begin: true, related, ..invoice.clone() }.with("Customer", customer).with("Total", total);
        self.report(journey, "billing", "Issued", issued);
        self.wait(journey, 100.0);
        while self.happens(journey, 0.12) {
            self.report(journey, "billing", "Reminded", invoice.clone());
            self.wait(journey, 70.0);
        }
        self.report(journey, "billing", "Paid", Event { end: true, ..invoice });
    }
}
