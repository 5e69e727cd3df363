//! A webhook's other end.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;

#[derive(Default)]
struct Shared {
    /// Each with whether it was taken.
    calls: Mutex<Vec<(Value, bool)>>,
    is_failing: AtomicBool,
}

pub struct Receiver {
    pub url: String,
    shared: Arc<Shared>,
}

impl Receiver {
    pub fn start() -> Self {
        let (listener, shared) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Shared>::default());
        let receiver = Self { url: format!("http://{}/hook", listener.local_addr().unwrap()), shared: shared.clone() };
        let answer = move |stream| -> Option<()> {
            let mut stream = BufReader::new(stream);
            let head =
                Vec::from_iter(stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
            let mut body = vec![0; head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())?];
            stream.read_exact(&mut body).ok()?;
            let is_taken = !shared.is_failing.load(Ordering::SeqCst);
            shared.calls.lock().unwrap().push((serde_json::from_slice(&body).unwrap(), is_taken));
            let stream: &mut std::net::TcpStream = stream.get_mut();
            write!(
                stream,
                "HTTP/1.1 {} -\r\ncontent-length: 0\r\nconnection: close\r\n\r\n",
                if is_taken { 200 } else { 503 }
            )
            .ok()
        };
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| _ = answer(stream)));
        receiver
    }

    pub fn fail(&self, is_failing: bool) {
        self.shared.is_failing.store(is_failing, Ordering::SeqCst);
    }

    pub fn calls(&self, taken: bool) -> Vec<Value> {
        self.shared.calls.lock().unwrap().iter().filter(|call| call.1 == taken).map(|call| call.0.clone()).collect()
    }
}

/// Such as "Late resolved A B".
pub fn brief(notice: &Value) -> String {
    let ids = notice["instances"].as_array().unwrap().iter().map(|instance| &instance["id"]);
    Vec::from_iter([&notice["alert"], &notice["state"]].into_iter().chain(ids).map(|word| word.as_str().unwrap()))
        .join(" ")
}
