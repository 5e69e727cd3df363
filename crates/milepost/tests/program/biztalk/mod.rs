//! Leaving BizTalk: its files, its history and its reports.

mod definitions;
mod history;
mod reports;

use std::path::Path;

use crate::running::{Server, run};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/biztalk");
const EXPORTS: [&str; 4] = [
    "bam_Repair_Active.csv",
    "bam_Repair_AllInstances.csv",
    "bam_Repair_AllRelationships.csv",
    "bam_Repair_Continuations.csv",
];

fn example(name: &str) -> String {
    std::fs::read_to_string(Path::new(EXAMPLES).join(name)).unwrap()
}

/// With the example's files in its home.
fn beside_examples() -> Server {
    let server = Server::empty();
    for name in std::fs::read_dir(EXAMPLES).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
        server.write(&name, example(&name));
    }
    server
}

fn with_repairs() -> Server {
    let server = beside_examples();
    server.ok(&["deploy", "repairs.xml", "repairs.btt"]);
    server
}

fn with_history() -> Server {
    let server = with_repairs();
    server.ok(&[&["import"], &EXPORTS[..]].concat());
    server
}

#[test]
#[cfg(unix)]
fn the_guides_walk_through_prints_what_it_shows() {
    let (server, guide) = (beside_examples(), example("../../docs/biztalk.md"));
    let blocks = guide.split("```console\n").skip(1).map(|block| block.split("```").next().unwrap());
    let steps =
        Vec::from_iter(blocks.flat_map(|block| block.split("$ ").skip(1)).map(|step| step.split_once('\n').unwrap()));
    assert!(steps.len() >= 6);
    for (line, shown) in steps {
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", &line.replacen("milepost", "\"$0\"", 1), env!("CARGO_BIN_EXE_milepost")])
            .current_dir(server.home.path());
        let ran = run(shell.env("MILEPOST_URL", &server.url).env("MILEPOST_TOKEN", crate::running::TOKEN), b"");
        assert_eq!(ran.ok, !shown.contains("error: "), "{line}: {}", ran.err);
        let printed = ran.out + &ran.err;
        let mut printed_lines = printed.lines().map(str::trim_end);
        for shown in shown.lines().filter(|shown| shown.trim() != "…") {
            assert!(printed_lines.any(|own| own == shown), "{line}: {shown:?} is not in:\n{printed}");
        }
    }
}
