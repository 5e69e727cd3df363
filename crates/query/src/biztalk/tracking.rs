//! The views of BizTalk's tracking database.

use std::sync::Arc;

use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::datasource::provider_as_source;
use datafusion::error::Result;
use datafusion::functions::core::expr_fn::coalesce;
use datafusion::functions::string::expr_fn::concat_ws;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, cast, ident, lit, when};
use milepost_engine::rows::Part;
use milepost_model::tracking::{self, ENDED, ERROR, KIND, SERVICE, STARTED, STATE};

use super::Shape;
use crate::Subject;
use crate::table::{STORED_ROWS, external};
use crate::tracking::{RecordsTable, property};
use crate::view::{Context, stored};

pub(super) const TABLES: [super::Fixed; 3] =
    [("dtav_MessageFacts", messages), ("dtav_FindMessageFacts", messages), ("dtav_ServiceFacts", services)];

fn unknown() -> Expr {
    lit(ScalarValue::Utf8View(None))
}

fn messages(context: &Context) -> Result<Shape> {
    let records = Arc::new(RecordsTable::new(context, |record| record.direction.is_some()));
    let property = |name: &str| property().call(vec![ident("properties"), lit(name)]);
    let port = when(ident("kind").is_null().or(ident("kind").not_eq(lit("process"))), ident("service")).end()?;
    let key =
        [ident("instance"), ident("direction"), ident("message"), cast(ident("at"), DataType::Int64), ident("seq")];
    let columns = [
        ("Event/EventID", concat_ws(lit("/"), key.map(|part| cast(part, DataType::Utf8View)).into())),
        ("Event/Timestamp", ident("at")),
        ("Event/Direction", when(ident("direction").eq(lit("in")), lit("Receive")).otherwise(lit("Send"))?),
        ("Event/Port", coalesce(vec![property("Port"), port])),
        ("Event/URL", property("URL")),
        ("Event/Adapter", property("Adapter")),
        ("MessageInstance/InstanceID", ident("message")),
        ("MessageInstance/SchemaName", ident("type")),
        ("MessageInstance/Size", ident("body_bytes")),
        ("ServiceInstance/InstanceID", ident("instance")),
        ("ServiceInstance/ActivityID", ident("instance")),
        ("ServiceInstance/ServiceName", ident("service")),
        ("Service/ServiceClassGUID", unknown()),
    ];
    Ok(Shape::of(LogicalPlanBuilder::scan(STORED_ROWS, provider_as_source(records), None)?, columns))
}

fn services(context: &Context) -> Result<Shape> {
    let lens = context.lens(&Subject { view: None, activity: Some(tracking::NAME.into()) }).map_err(external)?;
    let [service, kind, state, started, ended, error] =
        [SERVICE, KIND, STATE, STARTED, ENDED, ERROR].map(|it| stored(Part::Item(it)));
    let (is, micros) = (|word: &str| state.clone().eq(lit(word)), |time: &Expr| cast(time.clone(), DataType::Int64));
    let columns = [
        ("Service/Name", service),
        ("Service/Type", when(kind.eq(lit("process")), lit("Orchestration")).otherwise(lit("Pipeline"))?),
        ("Service/AssemblyName", unknown()),
        ("Service/ServiceGUID", unknown()),
        ("Service/ServiceClassGUID", unknown()),
        ("ServiceInstance/InstanceID", stored(Part::Id)),
        ("ServiceInstance/ActivityID", stored(Part::Id)),
        (
            "ServiceInstance/State",
            when(is("completed"), lit("Completed")).when(is("failed"), lit("Error")).otherwise(lit("Started"))?,
        ),
        ("ServiceInstance/StartTime", started.clone()),
        ("ServiceInstance/EndTime", ended.clone()),
        ("ServiceInstance/Duration", (micros(&ended) - micros(&started)) / lit(1000i64)),
        ("ServiceInstance/ExitCode", when(is("completed"), lit(0i64)).when(is("failed"), lit(-1i64)).end()?),
        ("ServiceInstance/ErrorInfo", error),
        ("ServiceInstance/Host", unknown()),
    ];
    Ok(Shape::of(lens.scan(lit(true))?, columns))
}
