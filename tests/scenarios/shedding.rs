//! Given ten times what it can hold, the embedded host refuses the rest, stays small, and recovers.

use std::{
    io::{Read, Write},
    net::TcpStream,
    thread,
};

use crate::harness::{LEVEL, Reply, Scene, Subject, Topic, at_once, named};

pub fn topic() -> Topic {
    let embedded_only = named![
        requests_past_its_capacity_are_refused_until_there_is_room,
        a_flood_of_runs_that_nobody_waits_for_is_refused_too,
        idle_and_slow_connections_keep_nobody_out,
        large_bodies_share_a_bounded_room,
        by_default_it_holds_256_requests_at_once,
    ];
    Topic { embedded_only, ..Topic::default() }
}

const REQUESTS: usize = 8;
const RUNS: usize = 4 * REQUESTS;
const CONNECTIONS: usize = 128;

fn make_small(s: &Scene) {
    s.be_patient();
    s.server().restart(&format!("export ONTACT_MAX_REQUESTS={REQUESTS}"), || ());
}

#[track_caller]
fn is_shed(reply: Reply, item: &Subject) {
    assert_eq!(reply.refused(503, "unavailable").says("can hold").headers["retry-after"], "1");
    item.was_never_called_about();
}

/// Does `meanwhile` with a run of each item under way and its caller waiting, and then sees them all succeed.
fn while_holding(s: &Scene, items: &[Subject], meanwhile: impl FnOnce()) {
    let (gates, worker): (Vec<_>, _) =
        (items.iter().map(|item| item.hold_reply(LEVEL)).collect(), s.worker());
    worker.token();
    let runs = thread::scope(|scope| {
        let callers =
            scope.spawn(|| at_once(items.len(), |number| worker.invoke("Item.mark", &items[number])));
        gates.iter().for_each(|gate| _ = gate.reached());
        meanwhile();
        gates.iter().for_each(|gate| gate.release());
        callers.join().unwrap()
    });
    runs.into_iter().for_each(|run| _ = run.ends("succeeded"));
}

fn requests_past_its_capacity_are_refused_until_there_is_room(s: &Scene) {
    make_small(s);
    let (items, worker) = (s.many_items(11 * REQUESTS), s.worker());
    let (held, extra) = items.split_at(REQUESTS);
    while_holding(s, held, || {
        at_once(extra.len(), |number| is_shed(worker.invoke("Item.mark", &extra[number]), &extra[number]));
        worker.get("/healthz").ok();
    });
    worker.invoke("Item.mark", &extra[0]).ends("succeeded");
    s.server().has_stayed_under(300);
}

fn a_flood_of_runs_that_nobody_waits_for_is_refused_too(s: &Scene) {
    make_small(s);
    let (items, worker) = (s.many_items(11 * RUNS), s.worker().not_waiting());
    let (held, extra) = items.split_at(RUNS);
    let start = |item: &Subject| {
        let gate = item.hold_reply(LEVEL);
        // The sweeper may count a run twice for a moment.
        let run = s.eventually(|| {
            Some(worker.invoke("Item.mark", item))
                .filter(|run| run.status == 202)
                .ok_or("it is refused".into())
        });
        gate.reached();
        (gate, run)
    };
    let runs: Vec<_> = held.iter().map(start).collect();
    extra.iter().for_each(|item| is_shed(worker.invoke("Item.mark", item), item));
    assert_eq!(worker.list("/v1/runs").len(), RUNS);
    assert_eq!(worker.cancel(&runs[0].1).status, 202);

    runs.iter().for_each(|(gate, _)| gate.release());
    runs[0].1.becomes("cancelled");
    runs[1..].iter().for_each(|(_, run)| _ = run.becomes("succeeded"));
    s.worker().invoke("Item.mark", &extra[0]).ends("succeeded");
    s.server().has_stayed_under(300);
}

fn post_of(length: usize) -> String {
    format!("POST /hooks/pay HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n")
}

fn idle_and_slow_connections_keep_nobody_out(s: &Scene) {
    make_small(s);
    let ([held, other], mut open) = (s.items(), Vec::new());
    let beginnings = [String::new(), "GET /healthz HTTP/1.1\r\nHo".into(), post_of(100) + "{"];
    while_holding(s, &[held], || {
        for beginning in beginnings.iter().cycle().take(10 * CONNECTIONS) {
            let mut connection = s.connect();
            connection.write_all(beginning.as_bytes()).unwrap();
            open.push(connection);
        }
        s.worker().invoke("Item.mark", &other).ends("succeeded");
    });
    for closed in &mut open[..8 * CONNECTIONS] {
        let read = closed.read(&mut [0]).map_err(|error| error.kind());
        assert!(matches!(read, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "{read:?}");
    }
    s.server().has_stayed_under(300);
}

fn large_bodies_share_a_bounded_room(s: &Scene) {
    let (item, most_of_it) = (s.item(), vec![b' '; 3 << 20]);
    let begin = |_| {
        let mut connection = s.connect();
        connection.write_all(post_of(4 << 20).as_bytes()).unwrap();
        connection.write_all(&most_of_it).unwrap();
        connection.set_nonblocking(true).unwrap();
        connection
    };
    let is_refused = |connection: &&TcpStream| {
        let mut line = [0; 12];
        connection.peek(&mut line).is_ok() && line == *b"HTTP/1.1 503"
    };
    let open: Vec<TcpStream> = (0..210).map(begin).collect();
    s.eventually(|| match open.iter().filter(is_refused).count() {
        189.. => Ok(()),
        refused => Err(format!("only {refused} are refused")),
    });
    s.worker().invoke("Item.mark", &item).ends("succeeded");
    s.server().has_stayed_under(400);
    drop(open);
    s.eventually(|| match s.operator().post_text("/v1/data", "text/turtle", &" ".repeat(2 << 20)).status {
        200 => Ok(()),
        status => Err(format!("a large body still gets {status}")),
    });
}

fn by_default_it_holds_256_requests_at_once(s: &Scene) {
    s.be_patient();
    let (items, one_more) = (s.many_items(256), s.item());
    while_holding(s, &items, || _ = s.worker().plan("Item.mark", [&one_more]).ok());
}
