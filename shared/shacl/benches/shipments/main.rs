//! Times the validation of shipments that are already loaded. `benches/standards.sh` supplies the files.

mod measure;

use std::fs;

use measure::{Outcome, arguments, measure};
use ontact_rdf::syntax::{Format, parse};

fn main() -> Outcome<()> {
    let [size, shapes, data] = &arguments()[..] else {
        eprintln!("nothing to measure: pass SIZE SHAPES.ttl DATA.ttl, or run benches/standards.sh");
        return Ok(());
    };
    let size: usize = size.parse()?;
    let shapes = parse(&fs::read_to_string(shapes)?, Format::Turtle, None)?;
    let shapes = ontact_shacl::compile(&shapes.facts, &[]).map_err(|errors| format!("{errors:?}"))?;
    let data = parse(&fs::read_to_string(data)?, Format::Turtle, None)?.facts;
    measure(size, || Ok(shapes.validate(&data)?), |report| report.results.len() == size / 100)
}
