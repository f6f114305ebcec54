//! The W3C SHACL test suite, judged on whole reports.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::indexing_slicing, clippy::panic)]

use std::{env, fs};

use ontact_rdf::{
    Facts, Iri, Term, View,
    syntax::{Format, parse},
    vocab::rdf,
};
use ontact_shacl::{Shapes, compile, vocab::sh};

mod mf {
    ontact_rdf::vocabulary!("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#";
        INCLUDE = "include", ENTRIES = "entries", ACTION = "action", RESULT = "result", STATUS = "status");
}

mod sht {
    ontact_rdf::vocabulary!("http://www.w3.org/ns/shacl-test#";
        DATA = "dataGraph", SHAPES = "shapesGraph", FAILURE = "Failure", APPROVED = "approved");
}

fn load(file: &Term) -> Facts {
    let text = fs::read_to_string(file.text().strip_prefix("file://").unwrap()).unwrap();
    parse(&text, Format::Turtle, Some(file.text())).unwrap().facts
}

/// A path's blank nodes written out, since each result has its own copy of them.
fn spell(graph: &Facts, node: &Term) -> String {
    let Term::Blank(_) = node else { return node.to_string() };
    let mut pairs: Vec<_> =
        graph.get(node).unwrap().pairs().map(|(p, o)| format!("{p} {}", spell(graph, o))).collect();
    pairs.sort();
    format!("[{}]", pairs.join("; "))
}

/// One line for the report and one for each result. Other blank nodes are the case's own, and keep their labels.
fn reduce(graph: &Facts, report: &Term, messages: &[&Term]) -> Vec<String> {
    let line = |node: &Term| {
        let kept = graph.get(node).unwrap().pairs().filter(|&(p, o)| {
            *p != sh::RESULT && *p != sh::DETAIL && (*p != sh::RESULT_MESSAGE || messages.contains(&o))
        });
        let show = |(p, o): (&Iri, &Term)| {
            format!(
                "{} {}",
                p.local_name(),
                if *p == sh::RESULT_PATH { spell(graph, o) } else { o.to_string() }
            )
        };
        let mut pairs: Vec<_> = kept.map(show).collect();
        pairs.sort();
        pairs.join("; ")
    };
    let mut lines: Vec<_> = graph.values(report, &sh::RESULT).iter().chain([report]).map(line).collect();
    lines.sort();
    lines
}

fn judge(file: &Term, manifest: &Facts, case: &Term) -> Result<(), String> {
    let action = &manifest.values(case, &mf::ACTION)[0];
    let expected = &manifest.values(case, &mf::RESULT)[0];
    let graph = |role| match &manifest.values(action, role)[0] {
        named if named == file => manifest.clone(),
        named => load(named),
    };
    let report =
        compile(&graph(&sht::SHAPES), &[]).map_err(|errors| format!("{errors:?}")).and_then(|shapes| {
            let stored: Shapes = serde_json::from_str(&serde_json::to_string(&shapes).unwrap()).unwrap();
            stored.validate(&graph(&sht::DATA)).map_err(|failure| failure.to_string())
        });
    if expected.as_iri() == Some(&sht::FAILURE) {
        return report.err().map(drop).ok_or("gave a verdict".into());
    }
    let facts = report?.to_facts();
    let root = &facts.subjects(Some(&rdf::TYPE), Some(&Term::from(&sh::VALIDATION_REPORT)))[0];
    let results = manifest.values(expected, &sh::RESULT).iter();
    let messages: Vec<_> = results.flat_map(|result| manifest.values(result, &sh::RESULT_MESSAGE)).collect();
    let (ours, theirs) = (reduce(&facts, root, &messages), reduce(manifest, expected, &messages));
    if ours == theirs { Ok(()) } else { Err(format!("gave {ours:#?}, not {theirs:#?}")) }
}

#[test]
#[ignore = "needs ONTACT_REFERENCE"]
fn every_approved_case_gives_the_expected_report() {
    let reference = fs::canonicalize(env::var("ONTACT_REFERENCE").expect("ONTACT_REFERENCE")).unwrap();
    let root = format!("file://{}/suites/shacl/manifest.ttl", reference.display());
    let (mut files, mut cases, mut failures) = (vec![Term::from(Iri::trusted(root))], 0, Vec::new());
    while let Some(file) = files.pop() {
        let manifest = load(&file);
        files.extend_from_slice(manifest.values(&file, &mf::INCLUDE));
        for case in manifest.values(&file, &mf::ENTRIES).iter().flat_map(|list| manifest.list(list).unwrap())
        {
            assert_eq!(manifest.values(&case, &mf::STATUS), [Term::from(&sht::APPROVED)]);
            cases += 1;
            failures.extend(judge(&file, &manifest, &case).err().map(|cause| format!("{case}: {cause}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert_eq!(cases, 120);
}
