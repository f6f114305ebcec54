//! The embedded host's data folder: when it is full, wanted by two, backed up and restored, or left in good order.

use std::fs;

use super::crashes::{is_consistent, settle};
use crate::harness::{BOOK, LEVEL, NOTIFY, RETRACT, Scene, Topic, json, named};

pub fn topic() -> Topic {
    let embedded_only = named![
        a_disk_too_full_for_the_journal_stops_the_host_and_loses_nothing,
        a_disk_too_full_for_a_checkpoint_stops_the_host_and_loses_nothing,
        a_second_host_on_the_folder_is_refused_and_harms_nothing,
        a_restored_run_asks_before_it_repeats_what_it_did_after_the_backup,
        a_stopped_host_is_backed_up_too_and_nothing_is_overwritten,
        a_signal_just_after_the_start_hears_out_the_call_under_way,
    ];
    Topic { embedded_only, ..Topic::default() }
}

fn a_disk_too_full_for_the_journal_stops_the_host_and_loses_nothing(s: &Scene) {
    fill_files_of(s, 7);
}

/// No journal grows this long.
fn a_disk_too_full_for_a_checkpoint_stops_the_host_and_loses_nothing(s: &Scene) {
    fill_files_of(s, 28);
}

fn fill_files_of(s: &Scene, mebibytes: usize) {
    let (server, worker, ballast) = (s.server(), s.worker(), "x".repeat(1 << 19));
    let items = s.many_items(80);
    server.restart(&format!("ulimit -f {}", mebibytes << 11), || ());
    let mut acknowledged = Vec::new();
    for item in &items {
        let load = format!("<{}> <https://example.org/lab#ballast> '{ballast}' .", item.iri);
        let run = worker.try_post("/v1/actions/Item.raise/invoke", item.with(json!({})));
        let Some(run) = run.ok().filter(|run| run.status != 503) else { break };
        let loaded = s.operator().try_post_text("/v1/data", "text/turtle", &load);
        acknowledged.push((item, run, loaded.is_ok_and(|loaded| loaded.status == 200)));
    }
    assert_eq!(s.eventually(|| server.exit_status()), Some(1));
    assert!(s.log().contains("make room and start again"), "{}", s.log());
    assert!(server.refusal_to_start("ulimit -f 1").contains("the data folder can't be opened"));

    s.crash();
    assert!(acknowledged.len() > 3);
    let with_ballast = s.operator().column("SELECT ?item { ?item lab:ballast [] }");
    for (item, run, loaded) in acknowledged {
        is_consistent(item, settle(s, &run)["status"].as_str().unwrap());
        assert!(!loaded || with_ballast.contains(&item.iri));
    }
    worker.invoke("Item.raise", &s.item()).ends("succeeded");
}

fn a_second_host_on_the_folder_is_refused_and_harms_nothing(s: &Scene) {
    let item = s.item();
    let run = s.worker().invoke("Item.raise", &item).ends("succeeded");
    assert!(s.server().refusal_to_start("").contains("another process is using the data folder"));
    s.worker().cancel(&run).ends("cancelled");
    s.crash();
    run.becomes("cancelled");
    item.is_as_it_began();
}

pub(super) fn back_up(s: &Scene) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    s.server().command("backup", &["--out", folder.path().join("backup").to_str().unwrap()]).unwrap();
    folder
}

fn restore(s: &Scene, backup: &tempfile::TempDir) {
    let data = s.server().data();
    s.server().crash(|| {
        fs::remove_dir_all(&data).unwrap();
        fs::rename(backup.path().join("backup"), &data).unwrap();
    });
}

fn a_restored_run_asks_before_it_repeats_what_it_did_after_the_backup(s: &Scene) {
    s.be_patient();
    let ([kept, undone, begun, waiting, later, new], worker) = (s.items(), s.worker());
    let [kept_run, undone_run] =
        [&kept, &undone].map(|item| worker.invoke("Item.raise", item).ends("succeeded"));
    let approval = worker.invoke("BookApproved", &waiting).asks("approval");
    let (gate, begun_run) = (begun.hold_reply(LEVEL), worker.not_waiting().invoke("Item.raise", &begun));
    gate.reached();
    let backup = back_up(s);

    gate.release();
    begun_run.becomes("succeeded");
    worker.answer(&approval, "approve").ends("succeeded");
    worker.cancel(&undone_run).ends("cancelled");
    let lost = worker.invoke("Item.raise", &later).ends("succeeded");
    restore(s, &backup);

    kept_run.becomes("succeeded");
    kept.is_raised();
    worker.get(&format!("/v1/runs/{}", lost.id())).refused(404, "not_found");
    begun_run.becomes("needs_attention").says("restored from a backup");
    s.crash();
    assert_eq!(settle(s, &begun_run)["status"], "succeeded");
    is_consistent(&begun, "succeeded");
    worker.answer(&approval, "approve").asks("attention");
    assert_eq!(waiting.calls(), [BOOK]);
    // One had been undone since the backup, and the other had not.
    for (run, item) in [(&undone_run, &undone), (&kept_run, &kept)] {
        worker.cancel(run).asks("attention");
        assert_eq!(settle(s, run)["status"], "cancelled");
        assert_eq!(item.count(RETRACT), 1);
        item.is_as_it_began();
    }
    worker.invoke("Item.raise", &new).ends("succeeded");
}

fn a_stopped_host_is_backed_up_too_and_nothing_is_overwritten(s: &Scene) {
    let (item, mut backup) = (s.item(), None);
    let run = s.worker().invoke("Item.raise", &item).ends("succeeded");
    s.server().crash(|| backup = Some(back_up(s)));
    let backup = backup.unwrap();
    let again = s.server().command("backup", &["--out", backup.path().to_str().unwrap()]);
    assert!(again.unwrap_err().contains("exists already"));
    restore(s, &backup);
    run.becomes("succeeded");
    item.is_raised();
}

fn a_signal_just_after_the_start_hears_out_the_call_under_way(s: &Scene) {
    s.be_patient();
    let (item, server) = (s.item(), s.server());
    let (first, second) = (item.hold_request(LEVEL), item.hold_reply(BOOK));
    let run = s.worker().not_waiting().invoke("Item.raise", &item);
    s.crash_at(&first);
    second.reached();
    server.terminate();
    second.release();
    assert_eq!(s.eventually(|| server.exit_status()), Some(0));
    for _ in 0..3 {
        s.crash();
        server.terminate();
        assert_eq!(s.eventually(|| server.exit_status()), Some(0));
    }
    s.crash();
    run.becomes("succeeded");
    assert_eq!(item.calls(), [LEVEL, LEVEL, BOOK, NOTIFY]);
}
