//! A PostgreSQL server of the test's own. `MILEPOST_POSTGRES` names the folder of its programs.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::running::run;

pub const PASSWORD: &str = "outbox-password";
/// PostgreSQL does not run as root.
const NOBODY: u32 = 65_534;

pub struct Postgres {
    home: TempDir,
    owner: u32,
    pub port: u16,
}

/// A `psql` that stays connected.
pub struct Connection(Child, BufReader<std::process::ChildStdout>);

fn program(name: &str) -> Command {
    Command::new(PathBuf::from(std::env::var("MILEPOST_POSTGRES").unwrap()).join(name))
}

impl Postgres {
    /// It offers TLS with this certificate, whose key is beside it.
    pub fn start(certificate: &Path) -> Self {
        let home = tempfile::tempdir().unwrap();
        let owner = Some(home.path().metadata().unwrap().uid()).filter(|own| *own != 0).unwrap_or(NOBODY);
        let [key, certificate] =
            [&certificate.with_extension("key"), certificate].map(|path| std::fs::read(path).unwrap());
        for (name, content) in [("password", PASSWORD.into()), ("tls.key", key), ("tls.crt", certificate)] {
            std::fs::write(home.path().join(name), content).unwrap();
            std::fs::set_permissions(home.path().join(name), PermissionsExt::from_mode(0o600)).unwrap();
            chown(home.path().join(name), Some(owner), None).unwrap();
        }
        chown(home.path(), Some(owner), None).unwrap();
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let postgres = Self { home, owner, port };
        postgres.run(
            "initdb",
            &[
                "--username=app",
                "--pwfile=password",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--no-locale",
                "--no-sync",
            ],
        );
        postgres.control("start");
        postgres
    }

    fn run(&self, name: &str, args: &[&str]) {
        let ran =
            run(program(name).args(args).env("PGDATA", "data").current_dir(self.home.path()).uid(self.owner), b"");
        assert!(ran.ok || std::thread::panicking(), "{name}: {}{}", ran.out, ran.err);
    }

    /// `start` or `stop`.
    pub fn control(&self, action: &str) {
        let tls = "-c ssl=on -c ssl_cert_file=../tls.crt -c ssl_key_file=../tls.key";
        let options = format!("-p {} -h 127.0.0.1 -k '' -c timezone=Asia/Tokyo {tls}", self.port);
        self.run("pg_ctl", &[action, "--wait", "--mode=immediate", "--log=log", "-o", &options]);
    }

    pub fn url(&self) -> String {
        format!("postgres://app@127.0.0.1:{}/postgres", self.port)
    }

    pub fn connect(&self) -> Connection {
        let mut psql = program("psql");
        psql.args(["-qAtX", "--set=ON_ERROR_STOP=1", &self.url()]).env("PGPASSWORD", PASSWORD);
        let mut child = psql.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        Connection(child, output)
    }
}

impl Connection {
    /// What the statements print, once they have run.
    pub fn run(&mut self, sql: &str) -> String {
        writeln!(self.0.stdin.as_mut().unwrap(), "{sql};\n\\echo done").unwrap();
        let lines = std::iter::repeat_with(|| (&mut self.1).lines().next().expect("psql failed").unwrap());
        lines.take_while(|line| line != "done").collect()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.0.stdin.take();
        self.0.wait().ok();
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.control("stop");
    }
}
