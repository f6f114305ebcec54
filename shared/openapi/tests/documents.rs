//! Questions asked of small documents, and of the public ones.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing)]

use ontact_openapi::{BodyKind, Document, Serialization, Style, Type};

const SHOP: &str = r##"
openapi: 3.1.0
paths:
  /orders/{id}:
    parameters:
      - { name: id, in: path, schema: { type: integer } }
      - { name: X-Shop, in: header, required: true }
    post:
      operationId: update
      parameters:
        - { name: tags, in: query, style: pipeDelimited, schema: { type: array } }
      requestBody:
        content: { application/xml: {}, application/json: { schema: { $ref: "#/components/schemas/Order" } } }
      responses:
        200: { content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } } }
  /orders/{id}#hold:
    post:
      operationId: hold
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { $ref: "other.yaml#/Hold" }
            encoding: { meta: { style: deepObject, explode: true } }
      responses: { 204: {} }
components:
  schemas:
    Loop: { $ref: "#/components/schemas/Loop" }
    Order:
      allOf:
        - { $ref: "#/components/schemas/Order" }
        - required: [id, status]
          properties:
            id: { type: string, readOnly: true }
            status: { type: string, enum: [open, NO] }
            parent: { $ref: "#/components/schemas/Order" }
            loop: { $ref: "#/components/schemas/Loop" }
            lines: { type: array, items: { properties: { sku: { type: [string, "null"] } } } }
      oneOf:
        - { required: [card], properties: { card: { type: string } } }
        - { required: [iban, bic], properties: { iban: { type: string }, bic: { type: string } } }
"##;

#[test]
fn slots_are_found_through_cycles_and_compositions() {
    let document = Document::parse(SHOP).unwrap();
    let update = document.operation("update").unwrap();
    assert_eq!(update.slot("body.parent.parent.status").unwrap().choices().unwrap(), ["open", "NO"]);
    assert_eq!(update.slot("body.lines.0.sku").unwrap().type_name(), "string or null");
    assert_eq!(update.slot("body.loop.x").unwrap().type_name(), "any");
    assert!(!update.slot("path.id").unwrap().allows(Type::String));
    assert!(update.slot("header.x-shop").is_ok());
    let unknown = update.slot("body.parent.staus").unwrap_err();
    assert_eq!((unknown.parent.as_str(), unknown.name.as_str()), ("body.parent", "staus"));
    assert!(unknown.known.contains(&"iban".to_owned()));
}

#[test]
fn what_is_required_depends_on_what_is_mapped() {
    let document = Document::parse(SHOP).unwrap();
    let update = document.operation("update").unwrap();
    assert_eq!(update.missing(&["path.id"]), ["header.X-Shop"]);
    let with = |slots: &[&str]| update.missing(&[&["path.id", "header.x-shop"], slots].concat());
    assert!(with(&["body"]).is_empty());
    assert!(with(&["body.status", "body.iban", "body.bic"]).is_empty());
    assert_eq!(with(&["body.card", "body.parent.card"]), ["body.status", "body.parent.status"]);
}

#[test]
fn a_suffix_tells_variants_apart_and_a_dangling_reference_allows_anything() {
    let document = Document::parse(SHOP).unwrap();
    assert_eq!(document.operations_at("post", "/orders/{order}").len(), 2);
    let hold = document.operation("hold").unwrap();
    assert_eq!(hold.path(), "/orders/{id}");
    assert!(hold.slot("body.any.thing").is_ok());
    let body = hold.body().unwrap();
    assert_eq!(body.kind, BodyKind::Form);
    assert_eq!(body.encoding, [("meta", Serialization { style: Style::DeepObject, explode: true })]);
}

#[test]
fn a_response_has_only_the_fields_that_it_describes() {
    let document = Document::parse(SHOP).unwrap();
    let update = document.operation("update").unwrap();
    assert_eq!(update.response(&["parent", "id"]).unwrap().type_name(), "string");
    assert!(update.response(&["id", "x"]).is_err());
    assert!(document.operation("hold").unwrap().response(&["id"]).is_err());
}

#[test]
fn form_data_of_swagger_is_a_body() {
    let text = r#"{"swagger": "2.0", "basePath": "/v1", "paths": {"/send": {"post": {"parameters": [
        {"name": "to", "in": "formData", "type": "array", "collectionFormat": "multi", "required": true},
        {"name": "ids", "in": "query", "type": "array"}]}}}}"#;
    let document = Document::parse(text).unwrap();
    let send = document.operations().next().unwrap();
    assert_eq!(send.missing(&["query.ids"]), ["body.to"]);
    assert_eq!(send.parameters()[0].serialization, Serialization { style: Style::Form, explode: false });
    assert_eq!(send.body().unwrap().encoding, [("to", Serialization { style: Style::Form, explode: true })]);
    let listing = serde_json::to_value(send.listing()).unwrap();
    assert_eq!(listing["path"], "/send");
    assert_eq!(
        listing["slots"][2],
        serde_json::json!({"name": "body.to", "type": "array", "required": true})
    );
}

#[test]
fn other_documents_are_refused_by_name() {
    assert!(Document::parse("a: 1").unwrap_err().message.contains("not an OpenAPI document"));
    assert!(Document::parse("openapi: 4.0.0").unwrap_err().message.contains("4.0.0"));
}

#[test]
#[ignore = "needs ONTACT_REFERENCE"]
fn every_operation_of_the_public_documents_is_accounted_for() {
    let folder = std::env::var("ONTACT_REFERENCE").expect("ONTACT_REFERENCE");
    for (file, count) in [
        ("petstore.yaml", 19),
        ("twilio-messaging-v1.json", 58),
        ("adyen-checkout-v71.json", 28),
        ("xero-accounting.yaml", 235),
        ("paypal-subscriptions-v1.json", 16),
        ("box.json", 296),
        ("slack-web.json", 174),
    ] {
        let text = std::fs::read_to_string(format!("{folder}/suites/openapi/{file}")).unwrap();
        let document = Document::parse(&text).unwrap();
        assert_eq!(document.operations().count(), count, "{file}");
        for operation in document.operations() {
            let id = operation.id().unwrap();
            assert_eq!(document.operation(id).unwrap().path(), operation.path(), "{id}");
            let slots: Vec<_> = operation.listing().slots.into_iter().map(|slot| slot.name).collect();
            for slot in &slots {
                assert!(operation.slot(slot).is_ok(), "{id} {slot}");
            }
            assert_eq!(operation.missing(&slots), [""; 0], "{id}");
        }
    }
}
