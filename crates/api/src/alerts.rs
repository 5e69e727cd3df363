//! Alerts, their notices and deliveries, and overdue instances.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{AlertKind, AlertRule, Channel, Overdue, Priority, words};

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAlert {
    pub name: String,
    /// If a reader of views sends it, it is from then on judged on only the rows that this reader is shown.
    pub rule: AlertRule,
    /// Whoever reads the same rows may see it and subscribe.
    #[serde(default)]
    pub public: bool,
    /// The users who may change it. By default its maker, or those that it has.
    pub owners: Option<Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Alert {
    pub number: u64,
    pub name: String,
    pub kind: AlertKind,
    /// The rule in words.
    pub summary: String,
    pub rule: AlertRule,
    /// It comes from the definitions, and only a deployment changes or removes it.
    pub deployed: bool,
    pub public: bool,
    pub owners: Vec<String>,
    pub enabled: bool,
    /// The caller may enable and disable it and, unless it is deployed, change and delete it.
    pub may_change: bool,
    pub subscribed: bool,
    /// Only for those who may change it.
    pub subscribers: Vec<String>,
    /// It has fired, and what it watches for still holds.
    pub raised: bool,
    /// Why it cannot be judged.
    pub problem: Option<String>,
    pub last_fired_at: Option<String>,
    pub unacknowledged: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Alerts {
    pub alerts: Vec<Alert>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Enabling {
    pub enabled: bool,
}

/// A subscriber gets each notice by e-mail.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Subscribing {
    pub subscribed: bool,
    /// The first e-mail channel by default.
    pub channel: Option<String>,
    /// Someone else to take off the list, for an owner.
    pub user: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ListedChannel {
    pub name: String,
    /// `webhook`, `slack`, `teams`, `email` or `file`.
    pub kind: String,
    /// Only for an admin.
    pub settings: Option<Channel>,
    /// Deliveries that have failed and will be tried again.
    pub waiting: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Channels {
    pub channels: Vec<ListedChannel>,
}

/// An instance, by its ID and the start of that ID's run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct NoticedInstance {
    pub activity: String,
    pub id: String,
    /// Ask for the instance with this as `at`.
    pub at: String,
}

words! {
    NoticeState {
        #[default]
        Fired = "fired",
        /// Instances are no longer overdue.
        Resolved = "resolved",
    }
}

/// What an alert said. It holds IDs and totals, and never an item's value.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Notice {
    pub number: u64,
    pub alert: String,
    pub alert_number: u64,
    pub view: Option<String>,
    pub kind: AlertKind,
    pub state: NoticeState,
    pub priority: Priority,
    pub at: String,
    /// What happened, in words.
    pub text: String,
    /// The rule's.
    pub message: String,
    /// How many instances, rejects or crossings it stands for.
    pub count: u64,
    /// The first 1,000. A list of notices gives the first 5.
    pub instances: Vec<NoticedInstance>,
    pub acknowledged_by: Option<String>,
    pub acknowledged_at: Option<String>,
    /// All for those who may change the alert. Others get the channels' and their own.
    pub deliveries: Vec<Delivery>,
}

words! {
    DeliveryState {
        #[default]
        Pending = "pending",
        Delivered = "delivered",
        /// It is not tried again by itself.
        Failed = "failed",
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Delivery {
    pub channel: String,
    pub subscriber: Option<String>,
    pub state: DeliveryState,
    pub attempt_count: u32,
    /// The last 10, oldest first.
    pub attempts: Vec<Attempt>,
    pub next_at: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Attempt {
    pub at: String,
    /// Null if it arrived. Only designers and operators are told the cause.
    pub error: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct NoticesQuery {
    /// Only those of the alert with this number.
    pub alert: Option<u64>,
    /// Only those that fired and are not acknowledged.
    pub open: Option<bool>,
    /// The `next` of the page before.
    pub before: Option<u64>,
    /// 100 by default, at most 10,000.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Notices {
    /// Newest first.
    pub notices: Vec<Notice>,
    /// How many match on all pages.
    pub total: u64,
    pub next: Option<u64>,
}

/// What a webhook receives, and a file channel writes.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Dispatch {
    /// The same on every retry.
    pub id: String,
    pub alert: String,
    pub state: NoticeState,
    pub priority: Priority,
    pub at: String,
    pub text: String,
    pub message: String,
    pub count: u64,
    pub instances: Vec<NoticedInstance>,
    /// The notice in the portal.
    pub url: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AlertTrial {
    pub rule: AlertRule,
    /// How far to look back: 30 by default, at most 92.
    pub days: Option<u32>,
}

/// What a rule would have fired on, as far as today's rows tell.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AlertTried {
    /// The rule in words.
    pub summary: String,
    pub from: String,
    pub to: String,
    /// Instances, or for `measure` and `expect` notices.
    pub count: u64,
    /// The latest 20.
    pub instances: Vec<NoticedInstance>,
    /// For `measure` and `expect`, oldest first.
    pub readings: Vec<Reading>,
    /// What the trial cannot see.
    pub caveat: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Reading {
    pub at: String,
    pub value: Option<f64>,
    pub fires: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct OverdueQuery {
    pub activity: Option<String>,
    /// Only this instance, by its ID or a token. It needs `activity`.
    pub id: Option<String>,
    /// For a reused ID, the run that was under way at this time.
    pub at: Option<String>,
    /// For each alert: 10 by default, at most 10,000.
    pub limit: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OverdueList {
    /// One for each enabled alert that the caller may see, and by which something is overdue.
    pub deadlines: Vec<MissedDeadline>,
    pub now: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MissedDeadline {
    pub alert: String,
    pub alert_number: u64,
    pub view: Option<String>,
    pub rule: Overdue,
    pub total: u64,
    /// The longest overdue first.
    pub instances: Vec<OverdueInstance>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OverdueInstance {
    #[serde(flatten)]
    pub instance: NoticedInstance,
    pub due_at: String,
}
