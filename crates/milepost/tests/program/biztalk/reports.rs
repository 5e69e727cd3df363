//! BizTalk's names in SQL, and T-SQL.

use super::with_history;
use crate::running::{assert_says, run};

/// `T` stands for `bam_Repair_AllInstances`.
const REPORTS: &[(&str, &str)] = &[
    ("select count(*), count(RecordID), count(distinct RecordID) from dbo.T", "4,3,3"),
    ("select ActivityID from bam_Repair_ActiveInstances", "R-4"),
    ("select ActivityID, IsVisible, IsComplete from bam_Repair_Active order by 1", "Mend_R-0,,1 R-4,1,1"),
    ("select * from bam_Repair_Continuations", "Mend_R-4,R-4"),
    ("select count(*) from bam_Repair_Completed union all select count(*) from bam_Repair_CompletedInstances", "3 3"),
    (
        "select Branch, Stay, Size, Stage from bam_Workshop_ViewRepair_CompletedView where Cost > 100",
        "Oslo,10.0,Major,Mended",
    ),
    ("select Stage from bam_Workshop_Repair_ActiveView", "OnBench"),
    (
        "select _Count, Billed, [MeanStay#SUM], Stage1, Stage2, Stage3 from bam_Workshop_Live_RTAView where Branch = 'bergen' order by Stage",
        "1,0.0,0.0,All,OnBench, 1,0.0,24.0,All,Gone,WrittenOff",
    ),
    ("select sum(_Count), count(Timeslice), sum(Cost) from bam_Workshop_Live_RTATable", "4,2,320.5"),
    (
        "select ActivityName, OnlineWindowTimeUnit, OnlineWindowTimeLength from bam_Metadata_Activities",
        "Repair,MONTH,6",
    ),
    (
        "select top (3) [Serial No] + N'/' + Town, Total = Cost * 2 from BAMPrimaryImport..T i (nolock) order by Cost, 1",
        "000093/Bergen, 000522/Bergen, 000417/Oslo,160.0",
    ),
    ("select ActivityID from T where Town = 'OSLO' and ActivityID in ('r-1', 'R-3') and Booked >= '20261201'", "R-3"),
    (r"select ActivityID from T where Town like 'o%' and [Serial No] like '000[0-4]%' and Town + '\' like '%\'", "R-1"),
    ("select top 1 ActivityID from bam_Repair_ActiveInstances union all select top 0 ActivityID from T", "R-4"),
    ("select ActivityID from T order by Cost desc offset 1 rows fetch next 1 rows only", "R-1"),
    (
        "select r.ReferenceName, o.Town from [BAMPrimaryImport].[dbo].[T] i with (nolock) join bam_Repair_AllRelationships r on r.ActivityID = i.ActivityID left join T o on o.ActivityID = r.ReferenceData where i.ActivityID = 'r-3' order by 1",
        "Photo, Repair,Oslo",
    ),
    (
        "select convert(varchar(7), Booked, 120), count_big(*) from T group by convert(varchar(7), Booked, 120) order by 1",
        "2026-11,2 2026-12,2",
    ),
    (
        "select top 1 dateadd(dd, datediff(dd, 0, Booked), 0), cast(floor(cast(Booked as float)) as datetime), cast(Fixed - Booked as float) from T order by Booked",
        "2026-11-02T00:00:00Z,2026-11-02T00:00:00Z,0.25",
    ),
    (
        "select isnull(Scrapped, '19000101'), isnull(Scrapped, 1), isnull(Cost, 0), isnull(null, 'x') from T where RecordID is null",
        "1900-01-01T00:00:00Z,1900-01-02T00:00:00Z,0.0,x",
    ),
    (
        "select iif(Cost > 100, 'a', 'b'), len(Town), case Town when 'OSLO' then 1 end, convert(varchar, Booked, 104) from T where Cost = 80",
        "b,4,1,02.11.2026",
    ),
    ("select count(*) from T where Booked < getutcdate() + 36500 and Booked > dateadd(yy, -500, getdate())", "4"),
    (
        "select datediff(yy, '2026-12-31', '2027-01-01'), datediff(hh, '2027-01-04 09:59', '2027-01-04 10:00'), datediff(day, '2027-01-04 23:00', '2027-01-03')",
        "1,1,-1",
    ),
    (
        "select datediff(wk, '2027-01-02', '2027-01-03'), datediff(wk, '2027-01-03', '2027-01-09'), datepart(wk, '2005-01-02'), datepart(dw, '2027-01-03')",
        "1,0,2,1",
    ),
    (
        "select dateadd(month, 1, '2027-01-31'), dateadd(mi, -1.9, '2027-01-01'), year('20270104')",
        "2027-02-28T00:00:00Z,2026-12-31T23:59:00Z,2027",
    ),
    ("select top 1 'Key' = ActivityID, Cost as 'Total' from T order by 'total' desc, [Key]", "R-3,240.5"),
    ("select Town, count(*) from T group by Town with rollup order by 1", ",4 Bergen,2 Oslo,2"),
    ("select count(*) from (select Town, year(Booked) y from T group by cube(Town, year(Booked))) t", "6"),
    (
        "select (select count(*) from bam_Repair_AllRelationships r where r.ActivityID = a.ActivityID) from T a where Town = 'oslo ' order by 1",
        "0 2",
    ),
    (
        "select cast(Cost as varchar), cast(Booked as varchar(11)), cast(Cost + 0.5 as decimal), round(log(100), 3), ceiling(1.2) from T where Cost = 80",
        "80,Nov  2 2026,81,4.605,2",
    ),
    (
        "select convert(datetime, '2026-11-03 00:00:00', 102), convert(datetime, convert(varchar(10), Booked, 103), 103), convert(date, '2026-11-03', 120) from T where Cost = 80",
        "2026-11-03T00:00:00Z,2026-11-02T00:00:00Z,2026-11-03",
    ),
    (
        "select convert(varchar(8), Fixed - Booked, 108), datename(month, Booked), datename(yy, Booked), coalesce(Scrapped, '1900/01/02') from T where Fixed - Booked between 0.2 and 0.3",
        "06:00:00,November,2026,1900-01-02T00:00:00Z",
    ),
    (
        "/* Selects */ SET NOCOUNT ON; USE [BAMPrimaryImport]\nGO\nset transaction isolation level read uncommitted select isnull(Cost, '') from T where RecordID is null;\nGO\n",
        "0.0",
    ),
    // Our own tables take the syntax, and keep comparing exactly.
    ("select top 5 [_id] from [Repair] with (nolock) where Town = N'oslo' or Cost = 80", "R-1"),
    ("select count(*) filter (where true), max(Booked)::date from T limit 1", "4,2026-12-28"),
    ("select count(*) from T i, Workshop.Repair v where i.ActivityID = v._id and v.Branch = 'oslo'", "2"),
];

#[test]
fn old_reports_give_what_sql_server_would() {
    let server = with_history();
    let table = regex::Regex::new(r"\bT\b").unwrap();
    for &(report, rows) in REPORTS {
        assert_eq!(server.rows(&table.replace_all(report, "bam_Repair_AllInstances")), rows, "{report}");
    }
    let refused = [
        ("select * from bam_Repair_AllInstance", "did you mean \"bam_Repair_AllInstances\"?"),
        ("select top 5 percent * from bam_Repair_Active", "TOP takes a count"),
        ("declare @d int = 1; select @d from bam_Repair_Active", "there are no variables"),
        ("select * from bam_Repair_Active where Booked > '11/1/2026'", "is no sure date"),
        ("select dateadd(year, 9000, '2027-01-01')", "leaves the years"),
        ("select datediff(fortnight, 0, 1)", "is no part of a date"),
        ("delete from bam_Repair_Active", "read-only"),
    ];
    for (report, error) in refused {
        assert_says(&server.fails(&["sql", report]), &[error]);
    }
}

#[test]
fn the_names_cover_the_online_window_and_tracked_messages() {
    let server = with_history();
    server.ok(&["messages", "send", "messages.ndjson"]);
    let facts = "select [Event/Port], [Event/Direction], [MessageInstance/Size], [ServiceInstance/Duration] from BizTalkDTADb.dbo.dtav_MessageFacts m
        join dtav_ServiceFacts s on m.[ServiceInstance/InstanceID] = s.[ServiceInstance/InstanceID] where [Service/Type] = 'Pipeline' order by [Event/Timestamp]";
    assert_eq!(server.rows(facts), "JobsIn,Receive,,1000 JobsIn,Send,60,1000");
    server.archive("Repair");
    let counts =
        ["bam_Repair_AllInstances", "bam_Workshop_ViewRepair_View", "BAMArchive.dbo.bam_Repair_Instances", "Repair"];
    assert_eq!(counts.map(|table| server.rows(&format!("select count(*) from {table}"))), ["1", "1", "4", "6"]);
    assert_eq!(server.rows("select sum(_Count) from bam_Workshop_Live_RTAView"), "1");
    assert_eq!(
        server.rows("select ReferenceData from bam_Repair_Relationships where ReferenceType = 'Activity'"),
        "R-1"
    );
}

#[test]
fn a_views_reader_gets_only_its_tables_and_its_rows() {
    let server = with_history();
    server.deploy("views.Workshop.activities.Repair.rows = 'Town = $town'");
    let token =
        |town: &str| server.ok(&["token", "create", "--view", "Workshop", "--attribute", &format!("town={town}")]);
    let ask = |token: &str, sql: &str| {
        run(server.command(&["sql", sql, "--format", "raw-csv"]).env("MILEPOST_TOKEN", token.trim()), b"")
    };
    let (own, other) = (token("Oslo"), token("oslo"));
    for table in [
        "bam_Workshop_ViewRepair_View",
        "bam_Workshop_CubingSnapshot",
        "bam_Workshop_Live_RTAView",
        "bam_Workshop_Live_RTATable",
    ] {
        let sql = format!("select distinct Branch from {table}");
        assert_eq!([ask(&own, &sql).out, ask(&other, &sql).out], ["Branch\nOslo\n", "Branch\n"], "{table}");
    }
    assert!(!ask(&own, "select * from bam_Workshop_ViewRepair_View").out.contains("000417"));
    assert!(
        !ask(&own, "select * from bam_Workshop_ViewRepair_View where cast(Branch as int) = 1").err.contains("Bergen")
    );
    for table in
        ["bam_Repair_AllInstances", "bam_Repair_AllRelationships", "bam_Metadata_Activities", "dtav_MessageFacts"]
    {
        assert_says(&ask(&own, &format!("select * from {table}")).err, &["among your views"]);
    }
}
