//! `milepost overdue`.

use anyhow::Result;
use milepost_client::Client;
use milepost_client::api::{MissedDeadline, OverdueInstance, OverdueQuery};

use crate::output::{Output, between, number, time};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only this activity
    #[arg(long, value_name = "NAME")]
    activity: Option<String>,
    /// For each alert
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub(crate) fn run(args: Args, client: &Client, output: &Output) -> Result<()> {
    let list = client.overdue(&OverdueQuery {
        activity: args.activity,
        limit: Some(args.limit),
        ..OverdueQuery::default()
    })?;
    let row = |OverdueInstance { instance, due_at }: &OverdueInstance| {
        [instance.activity.clone(), instance.id.clone(), time(due_at), between(due_at, &list.now)]
    };
    output.print(&list, |page| {
        for MissedDeadline { alert, rule, total, instances, .. } in &list.deadlines {
            page.gap();
            page.line(format!(
                "{alert}: {} with no {} within {} after {}",
                number(*total),
                rule.to,
                rule.within,
                rule.from
            ));
            page.table(["Activity", "ID", "Due (UTC)", ">Overdue by"], instances.iter().map(row));
        }
        page.remarks([list.deadlines.is_empty().then(|| "Nothing is overdue by the alerts that you see.".into())]);
    })
}
