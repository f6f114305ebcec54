//! Mistakes in the model's RDF.

use insta::assert_snapshot;

use crate::project::{HOLD, compiled, errors, project};

fn turtle(text: &str) -> String {
    errors(&[("model/test.ttl", text)])
}

#[test]
fn syntax_errors_hide_nothing_and_cause_nothing() {
    let action = HOLD.replace("name: Order", "name: Invoice");
    let text = "\n:A a owl:Class\n:Invoice a owl:Class ; owl:hasKey ( :number ) .\n:B a owl:Class .\n:C dct:title 'x' .\n:D a owl:Class ; dct:title 'y' .\n";
    assert_snapshot!(errors(&[("model/test.ttl", text), ("actions/hold.yaml", &action)]));
}

#[test]
fn other_formats_have_lines_too() {
    let xml = "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#' xmlns:s='http://www.w3.org/2000/01/rdf-schema#'>
<rdf:Description rdf:about='urn:a'>\n<s:subclassOf rdf:resource='urn:b'/>\n</rdf:Description>\n</rdf:RDF>";
    assert_snapshot!(errors(&[
        ("model/a.rdf", xml),
        ("model/b.jsonld", "{\"@context\": \"http://127.0.0.1:1/context\", \"@id\": \"urn:a\"}"),
        ("model/c.jsonld", &format!("{}{}", "[".repeat(70), "]".repeat(70))),
        ("data/d.nt", "<urn:a> <urn:b> <urn:c> .\n<urn:a> <urn:b> .\n"),
    ]));
}

#[test]
fn an_unknown_term_is_one_mistake() {
    assert_snapshot!(turtle(
        "
:Ask a rars-act:Acton ;
    rars-act:isClassifedAs rars-act:Mutation ;
    ontact:refresh :Get ;
    rars-act:handler [ a rars-act:HumanInTheLoop ] .
:Late rdfs:subclassOf :Order ; rdfs:lable 'late' .
[] sh:targetClass :Late ; sh:property [
    sh:path :days ; sh:datatype xsd:interger ;
    sh:minCont 1 ] .
[] rml:iterater '$' .
"
    ));
}

#[test]
fn shapes_and_keys_must_make_sense() {
    assert_snapshot!(turtle(
        "
[] sh:targetClass :Order ;
    sh:property [ sh:path <urn:other:status> ] ;
    sh:property [ sh:path :due ; sh:maxCount 'one' ] .
:Customer owl:hasKey :name .
[] sh:targetClass :Custmer .
"
    ));
}

#[test]
fn an_action_states_its_contract_once_and_rightly() {
    assert_snapshot!(turtle(
        "
:A a rars-act:Action ;
    rars-act:subjectScheme :Ordr ;
    rars-act:resultScheme :Order , :Customer ;
    rars-act:cacheTTL 'soon' ;
    ontact:role 'staff' ;
    rars-act:handler :Nowhere .
:B rars-act:isClassifiedAs rars-act:Query ; rars-act:subjectRequired true .
:C a rars-act:Action ; rars-act:isClassifiedAs rars-act:Query ;
    rars-act:subjectScheme :Order ; rars-act:payloadScheme :Note ;
    ontact:policy [ ontact:role 'a' ;
        ontact:when 'params.txt == target.statu' ] ;
    rars-act:handler [ a :Order ] .
"
    ));
}

#[test]
fn unsound_overloads_are_refused() {
    assert_snapshot!(turtle(
        "
:Base a rars-act:Action ; rars-act:isClassifiedAs rars-act:Mutation ;
    rars-act:subjectScheme :Order ; rars-act:resultScheme :RushOrder .
:A a rars-act:Action ; rars-act:overloads :Base ;
    rars-act:subjectScheme :Customer .
:B a rars-act:Action ; rars-act:overloads :Base ; rars-act:subjectScheme :RushOrder ;
    rars-act:resultScheme :Order ;
    rars-act:isClassifiedAs rars-act:Query ;
    rars-act:payloadScheme :Note .
:C a rars-act:Action ; rars-act:overloads :Base ; rars-act:subjectScheme :RushOrder .
:D a rars-act:Action ; rars-act:overloads :E ; rars-act:subjectScheme :Order .
:E a rars-act:Action ; rars-act:overloads :D ; rars-act:subjectScheme :Order .
:F a rars-act:Action ; rars-act:overloads :Bsae .
:G a rars-act:Action ; rars-act:overloads :Base .
"
    ));
}

#[test]
fn service_integrations_are_checked_like_steps() {
    assert_snapshot!(turtle(
        r#"
:Hold a rars-act:Action ; rars-act:isClassifiedAs rars-act:Mutation ; rars-act:resultScheme :Order ;
    rars-act:handler [ a rars-act:ServiceIntegration ; rars-act:service "erp" ;
        rars-act:requestTemplate [ ontact:operationId "holdOrder" ;
            ontact:argument [ ontact:slot "path.number" ; ontact:from "$this.number" ] ,
                [ ontact:slot "body.code" ] ,
                [ ontact:slot "body.reason" ; ontact:from [ rars-os:fromValue "SELECT ?x { ?x ?y ?z }" ] ] ,
                [ ontact:slot "body.days" ; ontact:from [ rars-os:fromJSON """
                    JSON { "a": ?nowhere }
                    WHERE { ?x ?y ?z }""" ] ] ] ;
        rars-act:responseTemplate [ rml:logicalSource [ rml:iterator "$[" ] ; rml:subjectMap [ rml:template "urn:{id}" ] ] ;
        ontact:compensation [ a rars-act:ServiceIntegration ; rars-act:service "erp" ] ] .
"#
    ));
}

#[test]
fn script_errors_are_on_their_own_lines() {
    assert_snapshot!(turtle(
        r#"
:Change a rars-act:Action ; rars-act:isClassifiedAs rars-act:Mutation ; rars-act:payloadScheme :Note ;
    rars-act:handler [ a rars-act:HumanInTheLoop ; ontact:timeout "soon" ] .
:Look a rars-act:Action ; rars-act:isClassifiedAs rars-act:Query ; rars-act:resultScheme :Order ;
    rars-act:handler [ a rars-act:ScriptHandler ; rars-act:script [ rars-os:construct """
        CONSTRUCT { ?a a :Order } WHERE {
            ?a :Change ( :text "x" ) .
            ?b :Chnage ( :text "x" ) .
            ?c :Look ( :text ?never ) .
        }""" ] ] .
:Other a rars-act:Action ; rars-act:isClassifiedAs rars-act:Query ;
    rars-act:handler [ a rars-act:ScriptHandler ; rars-act:script [ rars-os:select "ASK {}" ] ] .
"#
    ));
}

#[test]
fn agents_are_checked_although_they_do_not_run() {
    assert_snapshot!(turtle(
        "
:Judge a rars-act:Action ; rars-act:isClassifiedAs rars-act:Query ; rars-act:handler [ a rars-ai:AgenticHandler ;
    rars-ai:agentModel :Order ;
    rars-ai:maxIterations 0 ;
    rars-ai:initialSchemas ( :Order :Custmer ) ;
    rars-ai:taskPrompt [ a rars-build:Artifact ] ] .
"
    ));
}

#[test]
fn doubtful_data_and_stray_files_are_warnings() {
    let data = "\n:a a :Ordr ; :total 'much'^^xsd:decimal .\n:b a :Ordr .";
    let folder = project(&[("data/orders.ttl", data), ("model/orders.csv", ""), ("actions/hold.ttl", "")]);
    assert_snapshot!(compiled(folder.path()).warnings);
}

#[test]
fn a_mapping_names_known_classes_and_properties() {
    assert_snapshot!(turtle(
        r#"
:Get a rars-act:Action ; rars-act:isClassifiedAs rars-act:Query ; rars-act:resultScheme :Order ;
    rars-act:handler [ a rars-act:ServiceIntegration ; rars-act:service "bare" ;
        rars-act:requestTemplate [ ontact:method "GET" ; ontact:path "/orders" ] ;
        rars-act:responseTemplate [ rml:logicalSource [ rml:iterator "$" ] ;
            rml:subjectMap [ rml:template "urn:order:{id}" ; rml:class :Ordr ] ;
            rml:predicateObjectMap [ rml:predicate :staus ; rml:objectMap [ rml:reference "status" ] ]
        ] ] .
"#
    ));
}

#[test]
fn entities_that_would_fill_memory_are_refused() {
    let entities: String = (1..30).map(|n| format!("<!ENTITY e{n} \"&e{0};&e{0};\">", n - 1)).collect();
    let xml = format!("<!DOCTYPE r [<!ENTITY e0 \"a\">{entities}]><r/>");
    assert!(
        errors(&[("model/a.rdf", &xml)]).contains("entities make the document more than 100 times larger")
    );
}

#[test]
fn a_chain_of_classes_past_the_limit_is_refused_once() {
    let chain = |length: usize| -> String {
        (0..length)
            .map(|n| {
                format!("<urn:c:{n}> <http://www.w3.org/2000/01/rdf-schema#subClassOf> <urn:c:{}> .\n", n + 1)
            })
            .collect()
    };
    compiled(project(&[("model/chain.nt", &chain(256))]).path());
    assert_eq!(errors(&[("model/chain.nt", &chain(257))]).matches("more than 256 superclasses").count(), 1);
}
