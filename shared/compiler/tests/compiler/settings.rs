//! Mistakes in ontact.toml.

use insta::assert_snapshot;

use crate::project::{HOLD, SETTINGS, errors};

fn with(more: &str) -> String {
    errors(&[("ontact.toml", &format!("{SETTINGS}{more}")), ("actions/hold.yaml", HOLD)])
}

#[test]
fn a_folder_that_is_no_project_says_so() {
    let folder = tempfile::tempdir().unwrap();
    assert_snapshot!(ontact_compiler::compile(folder.path()).err().unwrap());
}

#[test]
fn broken_toml_is_not_blamed_on_the_actions() {
    assert_snapshot!(with("[systems.wms]\nurl = http://wms\n"));
}

#[test]
fn every_wrong_setting_is_reported() {
    assert_snapshot!(with(
        r#"read_grap = ["staff"]

[systems.wms]
url = "wms.example.org"
timeout = "5 parsecs"
auth = { type = "basik", secret = "x" }
encoding = "xml"
max_concurrency = 3
headers = { "Bad Name" = "x" }
outcomes = [{ when = "statis == 200", is = "fail" }]

[systems.crm]
url = "http://ana:pw@127.0.0.1:1"
openapi = "nowhere.yaml"
auth = { type = "api_key", secret = "crm key" }

[systems.pay]
auth = { type = "oauth2", client_id = "me", secret = "erp_key" }

[limits]
rows = 0
request_bod = "1 MiB"

[auth]
isuer = "https://id.example.org"

[models]
default = "claude:Sonet"

[webhooks.pay]
[notify]
"#
    ));
}

#[test]
fn triggers_are_held_against_their_actions() {
    assert_snapshot!(with(
        r#"[[triggers]]
name = "a"
event = "late"
action = "Order.hlod"

[[triggers]]
name = "a"
event = "late"
when = "evnt.days > 3"
action = "Order.hold"
key = "$this.number"
payload = { reson = "$event.cause" }

[[triggers]]
name = "b"
schedule = "61 * * * *"
action = "Order.hold"
"#
    ));
}

#[test]
fn imports_that_are_missing_or_circular_are_reported() {
    let settings = SETTINGS.replace("[project]", "[project]\nimports = ['base', 'gone']");
    let base = "[project]\nname = 'base'\nnamespace = 'urn:base:'\nimports = ['..']";
    assert_snapshot!(errors(&[("ontact.toml", &settings), ("base/ontact.toml", base)]));
}

#[test]
fn a_broken_openapi_document_is_one_mistake() {
    assert_snapshot!(errors(&[
        ("erp.yaml", "openapi: 3.0.0\npaths: [\n  a: }"),
        ("actions/hold.yaml", HOLD)
    ]));
}
