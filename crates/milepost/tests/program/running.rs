//! A server process, and commands run beside it.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use milepost_client::Client;
use milepost_client::api::Mode;
use serde_json::Value;
use tempfile::TempDir;

pub const TOKEN: &str = "test-token";
pub const ORDERS: &str = r#"
[activities.Order]
keys = ["TrackingNo"]

[activities.Order.items]
Received = "milestone"
Shipped = "milestone"
City = "text"
Amount = "decimal"
TrackingNo = "text"
"#;

pub struct Server {
    pub process: Child,
    pub url: String,
    /// The working folder and the home of the server and of every command.
    pub home: TempDir,
}

pub struct Ran {
    pub ok: bool,
    pub out: String,
    pub err: String,
}

/// The program, seeing nothing of the user who runs the tests.
pub fn program(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_milepost"));
    command.current_dir(home).env("HOME", home).env("XDG_STATE_HOME", home).env("NO_COLOR", "1");
    command.env_remove("MILEPOST_URL").env_remove("MILEPOST_TOKEN").env_remove("MILEPOST_ADMIN_TOKEN");
    command
}

pub fn run(command: &mut Command, input: &[u8]) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { ok: output.status.success(), out: text(output.stdout), err: text(output.stderr) }
}

/// Returns once the server has printed its URL.
pub fn spawn(command: &mut Command) -> (Child, String) {
    let mut process =
        command.args(["--listen", "127.0.0.1:0", "--format", "json"]).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (process, serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap().into())
}

fn serve(home: &Path, setup: impl Fn(&mut Command) -> &mut Command) -> (Child, String) {
    spawn(setup(program(home).env("MILEPOST_ADMIN_TOKEN", TOKEN).args(["serve", "--data", "data"])))
}

impl Server {
    pub fn empty() -> Self {
        let home = tempfile::tempdir().unwrap();
        let (process, url) = serve(home.path(), |command| command);
        Self { process, url, home }
    }

    pub fn with_orders() -> Self {
        let server = Self::empty();
        server.write("orders.toml", ORDERS);
        server.ok(&["deploy", "orders.toml"]);
        server
    }

    pub fn kill_and_restart(&mut self) {
        self.restart_with(|command| command);
    }

    pub fn restart_with(&mut self, setup: impl Fn(&mut Command) -> &mut Command) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
        (self.process, self.url) = serve(self.home.path(), setup);
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.path().join(name);
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn deploy(&self, text: &str) -> String {
        self.write("deployed.toml", text);
        self.ok(&["deploy", "deployed.toml"])
    }

    /// Events that name no activity are orders. All must be accepted.
    pub fn send(&self, events: impl IntoIterator<Item = Value>) {
        let complete = |mut event: Value| {
            event.as_object_mut().unwrap().entry("activity").or_insert("Order".into());
            event
        };
        let body = Value::from_iter(events.into_iter().map(complete)).to_string();
        assert_eq!(self.client().send_json(body.as_bytes(), Mode::Direct).unwrap().rejected, []);
    }

    /// A certificate for 127.0.0.1 in `NAME.crt`, and its key in `NAME.key`.
    pub fn certify(&self, name: &str) -> PathBuf {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        self.write(&format!("{name}.key"), made.signing_key.serialize_pem());
        self.write(&format!("{name}.crt"), made.cert.pem())
    }

    pub fn client(&self) -> Client {
        Client::new(Some(&self.url), Some(TOKEN))
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = program(self.home.path());
        command.env("MILEPOST_URL", &self.url).args(args);
        command
    }

    /// Standard output of a command that must succeed.
    pub fn ok(&self, args: &[&str]) -> String {
        let ran = run(&mut self.command(args), b"");
        assert!(ran.ok, "{args:?}: {}", ran.err);
        ran.out
    }

    /// Standard error of a command that must fail.
    pub fn fails(&self, args: &[&str]) -> String {
        let ran = run(&mut self.command(args), b"");
        assert!(!ran.ok, "{args:?}: {}", ran.out);
        ran.err
    }

    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--format", "json"]].concat())).unwrap()
    }

    pub fn archive(&self, activity: &str) {
        self.deploy(&format!("activities.{activity}.online_window = '0 seconds'"));
        self.ok(&["maintain"]);
    }

    /// The rows as CSV, one space between them.
    pub fn rows(&self, sql: &str) -> String {
        self.ok(&["sql", sql, "--format", "raw-csv"]).lines().skip(1).collect::<Vec<_>>().join(" ")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

#[track_caller]
pub fn assert_says(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}");
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

pub fn eventually(what: &str, mut check: impl FnMut() -> bool) {
    let held = (0..3000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        check()
    });
    assert!(held, "gave up waiting until {what}");
}
