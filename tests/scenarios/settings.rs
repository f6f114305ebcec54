//! What a deployment gives the embedded host in place of its own: an issuer of tokens, and a triple store.

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use crate::harness::{BOOK, Killed, Scene, Topic, model, named};

pub fn topic() -> Topic {
    let embedded_only = named![
        the_projects_issuer_is_trusted_and_variables_override_its_settings,
        a_remote_graph_gets_its_credential_and_its_outage_is_no_verdict,
    ];
    Topic { embedded_only, ..Topic::default() }
}

fn the_projects_issuer_is_trusted_and_variables_override_its_settings(s: &Scene) {
    let keys = tempfile::tempdir().unwrap();
    let ontact = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ontact"));
        command.env_clear().args(arguments).arg("--data").arg(keys.path()).stdout(Stdio::piped());
        let mut process = Killed(command.spawn().unwrap());
        let line = BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        (process, line)
    };
    let (_issuer, listening) = ontact(&["issuer", "--listen", "127.0.0.1:0"]);
    let url =
        listening.strip_prefix("listening on ").filter(|url| url.starts_with("http://127.0.0.1:")).unwrap();
    let claims = ["--claim", "aud=desk", "--claim", "groups=worker"];
    let (_, token) =
        ontact(&[&["token", "--sub", "ana", "--role", "buyer", "--issuer", url][..], &claims].concat());
    let ana = s.worker().without_token().with_header("authorization", &format!("Bearer {token}"));
    let statuses =
        || ["Book", "PurchaseOrder.hold"].map(|name| ana.get(&format!("/v1/actions/{name}")).status);
    assert_eq!(statuses(), [401, 401]);

    let auth = format!("[auth]\nissuer = '{url}'\naudience = 'desk'\nroles_claim = 'groups'\n[limits]");
    s.deploy(&[("ontact.toml", "[limits]", &auth)]);
    for (setup, expected) in [
        ("", [200, 403]),
        ("export ONTACT_AUTH_ROLES_CLAIM=roles", [403, 200]),
        ("export ONTACT_AUTH_AUDIENCE=other", [401, 401]),
    ] {
        s.server().restart(setup, || ());
        // A fetch of the issuer's keys that times out is a 503.
        let found =
            s.eventually(|| Some(statuses()).filter(|found| !found.contains(&503)).ok_or("503".into()));
        assert_eq!(found, expected, "{setup}");
    }
}

/// The mock has no such route, so the store is as good as down.
fn a_remote_graph_gets_its_credential_and_its_outage_is_no_verdict(s: &Scene) {
    let (item, variables) = (s.item(), model::host_variables(s));
    let (_, lab) = variables.iter().find(|(name, _)| name == "ONTACT_SYSTEM_LAB_URL").unwrap();
    for (username, authorization) in [("", "Bearer pw"), ("me", "Basic bWU6cHc=")] {
        let store = s.name("store");
        let url = format!("{lab}/graph/{}", store.key);
        let urls = format!("ONTACT_GRAPH_QUERY_URL={url} ONTACT_GRAPH_UPDATE_URL={url}");
        s.server().restart(
            &format!("export {urls} ONTACT_GRAPH_CREDENTIAL=pw ONTACT_GRAPH_USERNAME={username}"),
            || (),
        );
        s.worker().invoke("Book", &item).refused(503, "unavailable");
        assert_eq!(store.seen()[0].headers["authorization"], authorization);
    }
    assert_eq!(item.count(BOOK), 0);
}
