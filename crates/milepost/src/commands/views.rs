//! `milepost views`.

use anyhow::Result;
use itertools::Itertools;
use milepost_client::Client;

use crate::output::Output;

pub(crate) fn run(client: &Client, output: &Output) -> Result<()> {
    let list = client.views()?;
    output.print(&list, |page| {
        if list.views.is_empty() {
            page.line("No view has been deployed.");
        }
        for view in &list.views {
            page.gap();
            page.line(format!("{} ({}) {}", view.name, view.zone, view.description).trim_end());
            for activity in &view.activities {
                page.line(format!("  {}", activity.name));
                let columns = activity.columns.iter().map(|column| &column.name).filter(|name| !name.starts_with('_'));
                let lists = [
                    ("Columns:   ", columns.format(", ").to_string()),
                    ("Dimensions:", activity.dimensions.iter().flat_map(|dimension| &dimension.levels).join(", ")),
                    (
                        "Measures:  ",
                        activity.measures.iter().map(|it| format!("{} = {}", it.name, it.formula)).join(", "),
                    ),
                ];
                for (heading, list) in lists.iter().filter(|(_, list)| !list.is_empty()) {
                    page.line(format!("    {heading} {list}"));
                }
            }
        }
    })
}
