//! JSON-LD contexts.

use ontact_rdf::syntax::{format_of, parse};

#[test]
fn a_long_chain_of_terms_is_refused_and_a_wide_context_is_not() {
    let read = |meaning: fn(usize) -> String| {
        let terms: String = (0..50_000).map(|n| format!(r#""t{n}": "{}", "#, meaning(n))).collect();
        let text = format!(r#"{{"@context": [{{{terms} "x": "http://example.org/"}}], "t0": 1}}"#);
        parse(&text, format_of("jsonld").unwrap(), None).map(|document| document.facts.len())
    };
    assert!(read(|n| format!("t{}", n + 1)).unwrap_err().too_large);
    assert!(read(|n| format!("t{}:a", n + 1)).unwrap_err().too_large);
    assert_eq!(read(|n| format!("x:p{n}")).unwrap(), 1);
}
