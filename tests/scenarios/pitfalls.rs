//! Mistakes that tools of this kind are known to make, where no other topic shows that we don't.

use std::fs;

use crate::harness::{BOOK, LEVEL, NOTIFY, Scene, Topic, json, named};

pub fn topic() -> Topic {
    let embedded_only = named![
        a_call_that_outlasts_the_usual_lease_keeps_it,
        an_instance_of_a_subclass_is_held_to_its_parents_shape,
        a_file_from_any_editor_in_any_script_means_what_it_says,
    ];
    Topic { embedded_only, ..Topic::default() }
}

/// A lease lasts 30 seconds. The expiry of a later approval shows that the sweeper has gone past that.
fn a_call_that_outlasts_the_usual_lease_keeps_it(s: &Scene) {
    s.deploy(&[
        ("ontact.toml", "\"8s\"", "\"170s\""),
        ("ontact.toml", "[limits]", "[limits]\ntask_timeout = '11s'"),
    ]);
    let ([item, other], worker) = (s.items(), s.worker());
    let (gate, run) = (item.hold_reply(BOOK), worker.not_waiting().invoke("Item.raise", &item));
    gate.reached();
    for _ in 0..3 {
        let approval = worker.not_waiting().invoke("BookApproved", &other);
        for passing in ["running", "waiting"] {
            s.eventually(|| {
                (approval.again()["status"] != passing).then_some(()).ok_or(format!("it is {passing}"))
            });
        }
    }
    assert_eq!(run.again()["status"], "running");
    gate.release();
    run.becomes("succeeded");
    assert_eq!(item.calls(), [LEVEL, BOOK, NOTIFY]);
}

fn an_instance_of_a_subclass_is_held_to_its_parents_shape(s: &Scene) {
    for class in ["lab:Glass", "lab:Brittle"] {
        let item = s.item_of(class);
        s.worker().invoke_with("Item.raise", item.with(json!({"level": "ODD"}))).fails("result_invalid");
        item.is_as_it_began();
    }
}

fn a_file_from_any_editor_in_any_script_means_what_it_says(s: &Scene) {
    let action = "class_name: Item
action_name: label
key_property: code
parameters:
  country: { type: string, default: NO }
  version: { type: string, default: 1.10 }
  agent: { type: string, default: 007 }
steps:
  - name: book
    system: lab
    method: POST
    path: /bookings
    arg_mapping:
      body.item: $this.code
      body.constants: [NO, off, 007, 1.10, 12:30, Größe 日本語]
      body.defaults: [$params.country, $params.version, $params.agent]
policy: [{ roles: [NO, 007] }]
";
    let folder = s.server().project().join("actions/mes actions");
    s.server().crash(|| {
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("étiquette ラベル.yaml"), format!("\u{feff}{}", action.replace('\n', "\r\n")))
            .unwrap();
    });
    let item = s.item();
    for role in ["7", "false"] {
        s.person(role, &[role]).invoke("Item.label", &item).refused(403, "forbidden");
    }
    s.person("bond", &["007"]).invoke("Item.label", &item).ends("succeeded");
    let sent = item.seen()[0].body();
    assert_eq!(sent["constants"].to_string(), r#"["NO","off","007",1.10,"12:30","Größe 日本語"]"#);
    assert_eq!(sent["defaults"], json!(["NO", "1.10", "007"]));
}
