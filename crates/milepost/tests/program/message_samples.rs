//! Public messages and traces from `MILEPOST_SAMPLES`, and OpenTelemetry's own exporters from `MILEPOST_PYTHON`.

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde_json::json;

use crate::messages::post;
use crate::peers::python;
use crate::running::Server;
use crate::samples::samples_in;

fn with_profiles(toml: &str) -> Server {
    let server = Server::empty();
    server.write("profiles.toml", toml);
    server.ok(&["deploy", "profiles.toml"]);
    server
}

#[test]
#[ignore = "needs MILEPOST_SAMPLES"]
fn the_ubl_documents_become_one_purchase_in_any_order() {
    let mut files = samples_in("messages/ubl").into_iter().filter(|file| file.contains("-2.0")).collect_vec();
    let mut random = rand::rngs::StdRng::seed_from_u64(4711);
    for _ in 0..12 {
        let server = with_profiles(include_str!("../../../../examples/ubl.toml"));
        files.shuffle(&mut random);
        files.iter().for_each(|file| _ = server.ok(&["messages", "track", file]));
        let purchase =
            "select _id, _status, _events, Buyer, Accepted, InvoiceNo, Payable, Paid, Ordered::date, Remitted::date,
            Answered <= Despatched and Received <= Invoiced and Credited > Remitted from Purchase";
        assert_eq!(
            server.rows(purchase),
            "AEG012345,completed,8,IYT Corporation,true,A00095678,107.5,107.5,2005-06-20,2005-06-22,true"
        );
        assert_eq!(server.json(&["show", "Purchase", "AEG012345"])["related"][0]["id"], "AEG012345/1");
    }
}

#[test]
#[ignore = "needs MILEPOST_SAMPLES"]
fn the_edi_interchanges_become_instances() {
    let server = with_profiles(include_str!("../../../../examples/edi.toml"));
    samples_in("messages/edi").iter().for_each(|file| _ = server.ok(&["messages", "track", file]));
    assert_eq!(
        server.rows("select _id, Sender, ShipTo, Issued::date, Invoiced::date, Total from EdiOrder order by 1"),
        "4600000406,000123456,Laredo,,, 521052,,,,2006-05-15,2137.58 801715918011,12345678,8711576100019,2015-08-03,, \
         A99999-01,,,,1997-12-11,2554.38 A99999-04,,,,1997-12-15,2554.38 S115921858,SENDERISA,SAN PEDRO,,,"
    );
    assert_eq!(server.rows("select count(*), sum(Quantity) from EdiLine"), "9,5766");
    assert_eq!(server.rows("select _id, Verdict from EdiAcknowledgement"), "HC/000001,R");
}

#[test]
#[ignore = "needs MILEPOST_SAMPLES"]
fn every_otlp_file_loads_whole() {
    let (server, mut loaded) = (Server::empty(), Vec::new());
    for file in samples_in("otlp").iter().cycle().take(6) {
        let (status, _, reply) = post(&server, "/v1/traces", "application/json", &std::fs::read(file).unwrap());
        assert_eq!((status, &*reply), (200, &b"{}"[..]), "{file}");
        loaded.push(server.rows("select count(*) from tracking.service_instances").parse::<u64>().unwrap());
    }
    // The third file has one span twice, and the first is loaded again at the end.
    assert_eq!(loaded, [5, 9, 10, 557, 558, 558]);
}

#[test]
#[ignore = "needs MILEPOST_PYTHON"]
fn the_python_sdk_exports_over_http_and_grpc_and_feeds_a_profile() {
    let server = with_profiles(
        "activities.Order.items = { Paid = 'milestone', Amount = 'decimal' }
        [profiles.Paid]
        activity = 'Order'
        on = { service = 'shop', type = 'pay' }
        id.property = 'order.id'
        begin = true
        data = { Amount.property = 'amount', Paid.field = 'ended_at' }",
    );
    let script = r#"import grpc
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as Grpc
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as Http
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
url, good, bad = sys.argv[1], {"authorization": "Bearer test-token"}, {"authorization": "Bearer wrong"}
exporters = [Http(url + "/v1/traces", headers=good), Http(url + "/v1/traces", headers=good, compression=Compression.Gzip),
    Grpc(url, headers=good), Grpc(url, headers=good, compression=grpc.Compression.Gzip),
    Http(url + "/v1/traces", headers=good, compression=Compression.Deflate),
    Grpc(url, headers=good, compression=grpc.Compression.Deflate),
    Http(url + "/v1/traces", headers=bad), Grpc(url, headers=bad)]
result = []
for number, exporter in enumerate(exporters):
    provider, spans = TracerProvider(resource=Resource.create({"service.name": "shop"})), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    tracer = provider.get_tracer("checkout")
    with tracer.start_as_current_span("checkout"):
        with tracer.start_as_current_span("pay", attributes={"order.id": number, "amount": 19.9, "note": "x" * 9000}):
            try:
                with tracer.start_as_current_span("charge"):
                    raise ValueError("declined")
            except ValueError:
                pass
    result.append(exporter.export(spans.get_finished_spans()).name)
try:
    grpc.insecure_channel(url[7:]).unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")(b"")
except grpc.RpcError as error:
    result.append(error.code().name)"#;
    let outcomes = json!([
        "SUCCESS",
        "SUCCESS",
        "SUCCESS",
        "SUCCESS",
        "SUCCESS",
        "SUCCESS",
        "FAILURE",
        "FAILURE",
        "UNAUTHENTICATED"
    ]);
    assert_eq!(python(&server, script, &server.url), outcomes);
    assert_eq!(server.rows("select count(Paid), sum(Amount) from Order"), "6,119.4");
    let messages = server.client().messages_of("Order", "3", &Default::default()).unwrap().messages;
    assert_eq!((messages[0].services, &*messages[0].failures[0].error), (3, "ValueError: declined"));
    assert_eq!(server.json(&["profiles", "try", "--message", &messages[0].id])["profiles"][0]["event_count"], 1);
}
