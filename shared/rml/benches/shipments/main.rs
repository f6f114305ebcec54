//! Times the mapping of JSON text to N-Triples text. `benches/standards.sh` supplies the files.

mod measure;

use std::fs;

use measure::{Outcome, arguments, measure};
use ontact_rdf::syntax::{Format, parse};
use ontact_rml::{Input, compile, triples_maps};

fn main() -> Outcome<()> {
    let [size, mapping, response] = &arguments()[..] else {
        eprintln!("nothing to measure: pass SIZE MAPPING.ttl RESPONSE.json, or run benches/standards.sh");
        return Ok(());
    };
    let size: usize = size.parse()?;
    let graph = parse(&fs::read_to_string(mapping)?, Format::Turtle, None)?.facts;
    let mapping = compile(&graph, &triples_maps(&graph), None).map_err(|errors| format!("{errors:?}"))?;
    let response = fs::read_to_string(response)?;
    let map = || {
        let mut text = Vec::new();
        mapping.apply(Input::Text(&response))?.write_nquads(&mut text)?;
        Ok(text)
    };
    measure(size, map, |text| {
        parse(&String::from_utf8_lossy(text), Format::NTriples, None)
            .is_ok_and(|read| read.facts.len() == 9 * size)
    })
}
