//! The RML-Core test cases and those of the older vocabulary, judged on whole datasets.
#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::{collections::HashMap, env, error::Error, fs, path::Path};

use ontact_rdf::syntax::{Format, parse};
use ontact_rml::{Mapping, compile, triples_maps};
use oxrdf::{Dataset, dataset::CanonicalizationAlgorithm};

/// Lenient, because one expected file has an IRI with a space.
fn dataset(nquads: &[u8]) -> Dataset {
    let mut dataset: Dataset =
        oxttl::NQuadsParser::new().lenient().for_slice(nquads).map(Result::unwrap).collect();
    dataset.canonicalize(CanonicalizationAlgorithm::Unstable);
    dataset
}

fn run(case: &Path, base: &str) -> Result<Dataset, Box<dyn Error>> {
    let graph =
        parse(&fs::read_to_string(case.join("mapping.ttl")).unwrap(), Format::Turtle, Some(base))?.facts;
    let mapping =
        compile(&graph, &triples_maps(&graph), Some(base)).map_err(|errors| format!("{errors:?}"))?;
    let mapping: Mapping = serde_json::from_str(&serde_json::to_string(&mapping).unwrap()).unwrap();
    let read = |name| Some((name, fs::read_to_string(case.join(name)).ok()?));
    let files: HashMap<&str, String> = mapping.sources().into_iter().filter_map(read).collect();
    let mut nquads = Vec::new();
    mapping.apply_sources(|name| files.get(name?).map(String::as_str))?.write_nquads(&mut nquads).unwrap();
    Ok(dataset(&nquads))
}

/// The number of cases that pass, and the name and fault of each that doesn't.
fn judge(suite: &str, base: &str) -> (usize, Vec<(String, String)>) {
    let folder =
        Path::new(&env::var("ONTACT_REFERENCE").expect("ONTACT_REFERENCE")).join("suites").join(suite);
    let (mut passed, mut failed) = (0, Vec::new());
    for case in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
    {
        let expected = fs::read(case.join("output.nq")).ok().map(|nquads| dataset(&nquads));
        let outcome = run(&case, base);
        if outcome.as_ref().ok() == expected.as_ref() {
            passed += 1;
        } else {
            let fault = outcome.map_or_else(|error| error.to_string(), |dataset| format!("gave {dataset}"));
            failed.push((case.file_name().unwrap().to_string_lossy().replace("RMLTC", ""), fault));
        }
    }
    failed.sort();
    (passed, failed)
}

#[test]
#[ignore = "needs ONTACT_REFERENCE"]
fn every_core_case_passes() {
    assert_eq!(judge("rml-core", "http://example.com/"), (76, Vec::new()));
}

#[test]
#[ignore = "needs ONTACT_REFERENCE"]
fn every_consistent_legacy_case_passes() {
    let (passed, failed) = judge("rml-legacy", "http://example.com/base/");
    let inconsistent = ["0002g-JSON", "0004b-JSON", "0004b-XML", "0007h-JSON", "0007h-XML"];
    assert_eq!(failed.iter().map(|(name, _)| name).collect::<Vec<_>>(), inconsistent, "{failed:#?}");
    assert_eq!(passed, 74);
}
