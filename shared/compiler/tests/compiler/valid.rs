//! What valid projects compile to.

use std::{fs, path::Path, time::Duration};

use ontact_model::{Action, Encoding, FieldKind, Snapshot, Style, source::Source};
use ontact_rdf::Datatype;

use crate::project::{HOLD, SETTINGS, compiled, project, write};

fn snapshot(folder: &Path) -> Snapshot {
    Snapshot::from_definitions(&compiled(folder).definitions).unwrap()
}

fn action<'a>(snapshot: &'a Snapshot, name: &str) -> &'a Action {
    snapshot.actions_named(name)[0]
}

fn constants(snapshot: &Snapshot) -> Vec<String> {
    let saga = action(snapshot, "Order.hold").handler.as_ref().unwrap().saga().unwrap();
    let arguments = saga.steps.iter().flat_map(|step| &step.call.arguments);
    arguments
        .filter(|argument| matches!(argument.source, Source::Constant(_)))
        .map(|argument| format!("{} {}", argument.slot, argument.source))
        .collect()
}

const SCRIPTED: &str = r#"
:HoldAll a rars-act:Action ; rars-act:isClassifiedAs rars-act:Mutation ; rars-act:resultScheme :Order ;
    rdfs:comment """Holds
        every order.""" ;
    rars-act:handler [ a rars-act:ScriptHandler ; rars-act:script [ rars-os:construct """
        CONSTRUCT { ?held a :Order } WHERE { ?order a :Order . ?held :Order.hold ( ?order :reason "all" ) }""" ] ] .
"#;

#[test]
fn a_project_has_one_hash_wherever_it_is_and_however_it_was_saved() {
    let files = [("actions/hold.yaml", HOLD), ("model/all.ttl", SCRIPTED)];
    let (clean, saved) = (project(&files), project(&files));
    for path in compiled(saved.path()).files {
        fs::write(&path, format!("\u{feff}{}", fs::read_to_string(&path).unwrap().replace('\n', "\r\n")))
            .unwrap();
    }
    for dropping in [
        "model/.shop.ttl.swp",
        "model/shop.ttl~",
        "actions/#hold.yaml#",
        "actions/.git/a.yaml",
        "model/README.md",
    ] {
        write(saved.path(), dropping, "][");
    }
    assert_eq!(snapshot(clean.path()).id(), snapshot(saved.path()).id());
    assert!(compiled(saved.path()).warnings.is_empty());
}

#[test]
fn constants_keep_what_was_written() {
    let arguments = "body.reason: NO\n      body.code: 1.10\n      body.days: 7";
    let more = "  - { name: b, system: bare, method: get, path: /b, arg_mapping: { query.a: 007, query.b: 1.10, query.c: $$5, query.d: 12E45 } }";
    let folder =
        project(&[("actions/hold.yaml", &(HOLD.replace("body.reason: $params.reason", arguments) + more))]);
    let expected = [
        r#"body.reason "NO""#,
        r#"body.code "1.10""#,
        "body.days 7",
        r#"query.a "007""#,
        "query.b 1.10",
        r#"query.c "$5""#,
        r#"query.d "12E45""#,
    ];
    assert_eq!(constants(&snapshot(folder.path())), expected);
}

#[test]
fn a_trigger_gives_a_parameter_that_takes_text_what_was_written() {
    let trigger =
        "[[triggers]]\nname = 'a'\nevent = 'a'\naction = 'Order.hold'\nkey = 'A'\nroles = ['clerk']";
    let settings = format!("{SETTINGS}\n{trigger}\npayload = {{ reason = 1.10 }}");
    let folder = project(&[("actions/hold.yaml", HOLD), ("ontact.toml", &settings)]);
    let snapshot = snapshot(folder.path());
    assert_eq!(snapshot.project().triggers[0].payload["reason"].to_string(), r#""1.10""#);
}

#[test]
fn a_number_that_may_be_meant_as_text_is_a_warning_where_nothing_gives_its_type() {
    let arguments = "body.a: 1.10, body.b: [10, 1.5, '2.0', { c: 1e3 }], query.d: 3.0";
    let step = format!(
        "  - {{ name: b, system: bare, method: POST, path: /b, pivot: true, arg_mapping: {{ {arguments} }} }}"
    );
    let typed = HOLD.replace("$params.reason", "4.0");
    let warnings = compiled(project(&[("actions/hold.yaml", &(typed + &step))]).path()).warnings;
    let said = warnings.to_string();
    assert!(
        warnings.len() == 2 && said.contains("`1.10` is sent as a number") && said.contains("`1e3` is"),
        "{said}"
    );
}

#[test]
fn what_a_project_leaves_unsaid_has_its_documented_default() {
    let snapshot = snapshot(project(&[]).path());
    let (limits, erp) = (&snapshot.project().limits, &snapshot.project().systems["erp"]);
    assert_eq!((limits.rows, limits.query_time.as_secs(), limits.call_depth), (1_000_000, 20, 16));
    assert_eq!((erp.timeout.as_secs(), erp.idempotency_window.as_secs()), (10, 24 * 3600));
}

#[test]
fn a_form_and_its_styles_come_from_the_operation() {
    let api = r#"{"swagger": "2.0", "paths": {"/send/{id}": {"post": {"operationId": "send", "parameters": [
        {"name": "token", "in": "header", "required": true},
        {"name": "to", "in": "formData", "type": "array", "collectionFormat": "pipes"}]}}}}"#;
    let settings = format!(
        "{SETTINGS}[systems.chat]\nopenapi = 'chat.json'\nauth = {{ type = 'bearer', secret = 'chat' }}\ntimeout = '1m 30s'"
    );
    let step = "  - { name: b, system: chat, method: POST, path: '/send/{no}', arg_mapping: { path.no: $this.number, body.to: [$this.number, x] } }";
    let folder = project(&[
        ("ontact.toml", &settings),
        ("chat.json", api),
        ("actions/hold.yaml", &format!("{HOLD}{step}")),
    ]);
    let snapshot = snapshot(folder.path());
    let call = &action(&snapshot, "Order.hold").handler.as_ref().unwrap().saga().unwrap().steps[1].call;
    assert_eq!((call.encoding, call.operation_id.as_deref()), (Encoding::Form, Some("send")));
    assert_eq!(
        (call.arguments[1].slot.to_string().as_str(), call.arguments[1].style),
        ("body.to.0", Style::Joined('|'))
    );
    assert_eq!(snapshot.project().systems["chat"].timeout, Duration::from_secs(90));
    insta::assert_snapshot!(compiled(folder.path()).warnings);
}

#[test]
fn a_project_overloads_what_it_imports() {
    let base = project(&[("actions/hold.yaml", HOLD), ("data/orders.ttl", ":a a :Order .")]);
    let overload =
        ":HoldRush a rars-act:Action ; rars-act:overloads :Order.hold ; rars-act:subjectScheme :RushOrder .";
    write(base.path(), "rush/ontact.toml", "imports = ['..']\n[project]\nnamespace = 'urn:rush:'");
    write(base.path(), "rush/model/rush.ttl", overload);
    let compiled = compiled(&base.path().join("rush"));
    assert_eq!(compiled.data.len(), 1);
    insta::assert_snapshot!(compiled.warnings);
    let snapshot = Snapshot::from_definitions(&compiled.definitions).unwrap();
    let (root, rush) = (action(&snapshot, "Order.hold"), action(&snapshot, "HoldRush"));
    assert_eq!(root.overloads, [(rush.iri.clone(), rush.subject.clone().unwrap())]);
    assert_eq!((&rush.payload, &rush.key, rush.handler.is_some()), (&root.payload, &root.key, true));
}

#[test]
fn a_field_is_as_strict_as_all_its_shapes_together() {
    let model = r#"
[] sh:targetClass :RushOrder ;
    sh:property [ sh:path :status ; sh:in ( "OPEN" "LOST" ) ; sh:minCount 1 ] ,
        [ sh:path :address ; sh:node [ sh:property [ sh:path :city ; sh:datatype xsd:string ] ] ] ;
    sh:or ( [ sh:path :phone ; sh:minCount 1 ] [ sh:path :email ; sh:minCount 1 ] ) .
"#;
    let snapshot = snapshot(project(&[("model/rush.ttl", model)]).path());
    let class = snapshot.class(&snapshot.project().expand(":RushOrder").unwrap()).unwrap();
    let status = class.field("status").unwrap();
    assert_eq!((status.single, status.required, status.choices.len()), (true, true, 1));
    assert_eq!(status.kind, FieldKind::Literal(Datatype::String));
    assert!(!class.field("phone").unwrap().required);
    assert!(matches!(class.field("customer").unwrap().kind, FieldKind::Reference(Some(_))));
    let address = snapshot.class(class.field("address").unwrap().kind.class().unwrap()).unwrap();
    assert!(address.structure && address.field("city").is_some());
    assert_eq!((class.shapes.len(), address.shapes.len(), class.key.len()), (2, 1, 1));
}

fn reference() -> std::path::PathBuf {
    std::env::var("ONTACT_REFERENCE").expect("ONTACT_REFERENCE").into()
}

#[test]
#[ignore = "needs ONTACT_REFERENCE"]
fn the_example_project_compiles() {
    let compiled = compiled(&reference().join("example"));
    assert_eq!(
        (compiled.definitions.actions.len(), compiled.warnings.len()),
        (12, 0),
        "{}",
        compiled.warnings
    );
}

#[test]
#[ignore = "needs ONTACT_REFERENCE"]
fn every_public_ontology_loads_whole() {
    for (file, triples) in
        [("schemaorg.ttl", 17949), ("org.ttl", 748), ("gist-core.ttl", 2317), ("iof-core.rdf", 3889)]
    {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path(), "ontact.toml", "[project]\nnamespace = 'urn:test:'");
        let built_in = compiled(folder.path()).definitions.facts.len();
        fs::create_dir(folder.path().join("model")).unwrap();
        fs::copy(reference().join("suites/ontologies").join(file), folder.path().join("model").join(file))
            .unwrap();
        let compiled = compiled(folder.path());
        assert_eq!(compiled.definitions.facts.len() - built_in, triples, "{file}\n{}", compiled.warnings);
    }
}

#[test]
#[ignore = "needs ONTACT_REFERENCE"]
fn a_do_and_undo_pair_of_each_public_api_compiles() {
    for (file, operation, arguments, undo, undo_arguments) in [
        (
            "petstore.yaml",
            "addPet",
            "body.name: $this.number, body.photoUrls: [a], body.status: available",
            "deletePet",
            "path.petId: $steps.s.response.id",
        ),
        (
            "twilio-messaging-v1.json",
            "CreateService",
            "body.FriendlyName: $this.number, body.StickySender: true",
            "DeleteService",
            "path.Sid: $steps.s.response.sid",
        ),
        (
            "adyen-checkout-v71.json",
            "post-payments",
            "body.amount.currency: EUR, body.amount.value: 5, body.reference: $this.number, body.merchantAccount: m, body.returnUrl: x, body.paymentMethod.type: scheme",
            "post-payments-paymentPspReference-reversals",
            "path.paymentPspReference: $steps.s.response.pspReference, body.merchantAccount: m",
        ),
        (
            "xero-accounting.yaml",
            "createAccount",
            "header.xero-tenant-id: t, body.Code: 200, body.Name: $this.number, body.Type: EXPENSE",
            "deleteAccount",
            "header.xero-tenant-id: t, path.AccountID: $steps.s.response.Accounts.0.AccountID",
        ),
        (
            "paypal-subscriptions-v1.json",
            "subscriptions.create",
            "body.plan_id: $this.number",
            "subscriptions.cancel",
            "path.id: $steps.s.response.id, body.reason: $cancel.reason",
        ),
        (
            "box.json",
            "post_folders",
            "body.name: $this.number, body.parent.id: 0, query.fields: [id, name]",
            "delete_folders_id",
            "path.folder_id: $steps.s.response.id, query.recursive: true",
        ),
        (
            "slack-web.json",
            "chat_postMessage",
            "body.channel: c, body.text: $this.number",
            "chat_delete",
            "body.channel: $steps.s.response.channel, body.ts: $steps.s.response.ts",
        ),
    ] {
        let document = reference().join("suites/openapi").join(file);
        let settings = format!(
            "{SETTINGS}[systems.api]\nopenapi = {document:?}\nauth = {{ type = 'bearer', secret = 'api' }}"
        );
        let step = format!(
            "  - {{ name: s, system: api, operation_id: {operation}, arg_mapping: {{ {arguments} }},\n"
        );
        let undo =
            format!("      compensation: {{ operation_id: {undo}, arg_mapping: {{ {undo_arguments} }} }} }}");
        let folder =
            project(&[("ontact.toml", &settings), ("actions/hold.yaml", &format!("{HOLD}{step}{undo}"))]);
        assert!(compiled(folder.path()).warnings.is_empty(), "{file}");
    }
}
