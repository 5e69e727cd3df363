//! Message tracking. A service instance is an instance of a built-in activity, and each of its records is an event.

mod getter;
mod parse;
mod policy;
mod profile;
mod properties;
mod record;
mod secrets;

use std::borrow::Cow;

use foldhash::HashMap;

pub use self::parse::Incoming;
pub use self::policy::Policy;
pub use self::profile::{Made, Mapper, Mismatch};
pub use self::properties::{Properties, pack_properties};
pub use self::record::{BodyFacts, Direction, Kind, Record};
pub use self::secrets::Secrets;
use crate::definitions::{Activity, ActivityNo, Definitions, Item, ItemNo};
use crate::names::fold_case;
use crate::time::Period;
use crate::value::{ItemType, Value};

pub const ACTIVITY: ActivityNo = ActivityNo(0);
pub const NAME: &str = "ServiceInstance";

/// The types of the references by which an event points into a flow.
const MESSAGE_REFERENCE: &str = "Message";
pub const SERVICE_REFERENCE: &str = NAME;

pub const SERVICE: ItemNo = ItemNo(0);
pub const KIND: ItemNo = ItemNo(1);
/// No event sets it. It follows from the others.
pub const STATE: ItemNo = ItemNo(2);
pub const ERROR: ItemNo = ItemNo(3);
pub const TYPE: ItemNo = ItemNo(4);
pub const MESSAGE: ItemNo = ItemNo(5);
pub const TRACE: ItemNo = ItemNo(6);
pub const STARTED: ItemNo = ItemNo(7);
pub const ENDED: ItemNo = ItemNo(8);
const DIRECTION: ItemNo = ItemNo(9);
const STAGE: ItemNo = ItemNo(10);
const PROPERTIES: ItemNo = ItemNo(11);
pub const BODY: ItemNo = ItemNo(12);
const BODY_BYTES: ItemNo = ItemNo(13);
const BODY_WITHHELD: ItemNo = ItemNo(14);
const THINNED: ItemNo = ItemNo(15);

/// In the order of their numbers.
const ITEMS: [(&str, ItemType); 16] = [
    ("Service", ItemType::Text),
    ("Kind", ItemType::Text),
    ("State", ItemType::Text),
    ("Error", ItemType::Text),
    ("Type", ItemType::Text),
    ("Message", ItemType::Text),
    ("Trace", ItemType::Text),
    ("Started", ItemType::Milestone),
    ("Ended", ItemType::Milestone),
    ("Direction", ItemType::Text),
    ("Stage", ItemType::Text),
    ("Properties", ItemType::Text),
    ("Body", ItemType::Text),
    ("BodyBytes", ItemType::Integer),
    ("BodyWithheld", ItemType::Text),
    ("PropertiesLeftOut", ItemType::Boolean),
];
/// Those after these were added by users, and take the property of their name.
pub const OWN_ITEMS: usize = ITEMS.len();

pub fn is_flow_reference(kind: &str) -> bool {
    [MESSAGE_REFERENCE, SERVICE_REFERENCE].iter().any(|own| own.eq_ignore_ascii_case(kind))
}

/// It says something about one record, and nothing about the service instance. It is hidden as removed items are.
pub fn is_of_record(item: ItemNo) -> bool {
    (DIRECTION..=THINNED).contains(&item)
}

pub(crate) fn activity() -> Activity {
    let item = |(no, (name, kind)): (ItemNo, (&str, ItemType))| {
        let mut item = Item { take_first: ![ERROR, ENDED].contains(&no), ..Item::new(name, kind) };
        item.label.removed = is_of_record(no);
        item
    };
    Activity {
        description: "One run of a port, a process or a span, with the messages that it took in and put out".into(),
        online_window: Period::of_days("30 days", 30),
        keys: vec![MESSAGE, TRACE],
        items: (0..).map(ItemNo).zip(ITEMS).map(item).collect(),
        ..Activity::new(ACTIVITY, NAME)
    }
}

pub(crate) fn state(has_error: bool, has_ended: bool) -> &'static Value<'static> {
    static STATES: [Value<'static>; 3] = [
        Value::Text(Cow::Borrowed("active")),
        Value::Text(Cow::Borrowed("completed")),
        Value::Text(Cow::Borrowed("failed")),
    ];
    &STATES[if has_error { 2 } else { usize::from(has_ended) }]
}

/// A part of the definitions that cannot work, as its place and an error of the form "what is wrong; what to do".
pub type Misfit = (String, String);

/// The profiles and the services' settings, ready to run.
pub struct Rules {
    pub profiles: Vec<Mapper>,
    /// By folded name.
    policies: HashMap<String, Policy>,
    usual: Policy,
    /// For a rejected record whose service is not known.
    strictest: Policy,
    /// Empty for definitions that were deployed.
    pub misfits: Vec<Misfit>,
}

impl Rules {
    pub fn new(definitions: &Definitions) -> Self {
        let (mut misfits, services) = (Vec::new(), &definitions.services);
        let mappers = definitions.profiles.iter().map(|(name, profile)| Mapper::new(name, profile, definitions));
        let profiles = mappers.filter_map(|mapper| mapper.map_err(|found| misfits.push(found)).ok()).collect();
        let mut policy = |name| Policy::of(name, definitions, &mut misfits);
        let policies = services.iter().map(|(name, _)| (fold_case(name).into_owned(), policy(name))).collect();
        let usual = policy(policy::ANY_SERVICE);
        misfits.dedup();
        Self { profiles, policies, usual, strictest: Policy::strictest(definitions), misfits }
    }

    pub fn policy(&self, service: &str) -> &Policy {
        if self.policies.is_empty() {
            &self.usual
        } else {
            self.policies.get(&*fold_case(service.trim())).unwrap_or(&self.usual)
        }
    }
}
