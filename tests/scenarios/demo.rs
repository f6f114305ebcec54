//! `ontact demo`, which brings its own host and systems.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};

use crate::harness::{CLIENT, Killed, RUNTIME, Scene, Topic, Value, named};

pub fn topic() -> Topic {
    Topic {
        embedded_only: named![the_demo_needs_no_set_up_shows_each_undo_and_keeps_serving],
        ..Topic::default()
    }
}

/// The running demo, and what it printed before it went on to serve, with single spaces.
fn demo(data: &Path) -> (Killed, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ontact"));
    command.env_clear().env("TMPDIR", data).args(["demo", "--listen", "127.0.0.1:0", "--data"]).arg(data);
    let mut process = Killed(command.stdout(Stdio::piped()).spawn().unwrap());
    let mut printed = String::new();
    for line in BufReader::new(process.0.stdout.take().unwrap()).lines().map(Result::unwrap) {
        printed += &(line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n");
        if line.starts_with("listening on http://127.0.0.1:") {
            return (process, printed);
        }
    }
    panic!("the demo stopped:\n{printed}");
}

fn post_as_curl_does(url: &str, token: &str, body: &str) -> Value {
    let request =
        CLIENT.post(url).bearer_auth(token).header("content-type", "application/x-www-form-urlencoded");
    RUNTIME.block_on(async { request.body(body.to_owned()).send().await?.json().await }).unwrap()
}

/// The second time, it finds a graph in which the first time's last action still stands.
fn the_demo_needs_no_set_up_shows_each_undo_and_keeps_serving(_: &Scene) {
    let data = tempfile::tempdir().unwrap();
    for _ in 0..2 {
        let (_process, printed) = demo(data.path());
        let mut rest = printed.as_str();
        for expected in [
            "denied SHP-01",
            "target.ship_status != 'DELIVERED'",
            "allowed SHP-02",
            "wms PUT /shipments/SHP-02/priority",
            ": approved",
            "SHP-02 URGENT request open URGENT",
            "SHP-03 URGENT request open URGENT",
            "SHP-02 NORMAL request withdrawn NORMAL",
            "SHP-03 NORMAL request withdrawn NORMAL",
            "PO-005 is on hold",
            "compensation wms PUT",
            "SHP-05 NORMAL no request NORMAL",
        ] {
            rest = rest
                .split_once(expected)
                .unwrap_or_else(|| panic!("no `{expected}` in its place:\n{printed}"))
                .1;
        }
        let between = |start, end| rest.split_once(start).unwrap().1.split_once(end).unwrap().0;
        let (url, token) = (between("ONTACT_URL=", " "), between("ONTACT_TOKEN=", "\n"));
        let run = post_as_curl_does(
            &format!("{url}{}", between("curl $ONTACT_URL", " ")),
            token,
            between("-d '", "'"),
        );
        assert_eq!(run["status"], "succeeded", "{run}");
    }
}
