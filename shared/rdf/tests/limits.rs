//! No query or document takes more stack, time or memory than its limits allow.

#![allow(clippy::unwrap_used, clippy::panic)]

use std::{fmt::Write, sync::Mutex, thread, time::Duration};

use ontact_rdf::{
    Term,
    sparql::{Answer, Error, Limits, ViewDataset, evaluate, parse},
    syntax::{self, Format},
};

/// Room for 64 MB, and more time than a test needs.
const LIMITS: Limits = Limits { rows: 200_000, time: Duration::from_secs(600) };

/// Runs on the stack that a thread has by default, and alone, so that none of its time goes on waiting for memory.
fn ask_within(limits: Limits, text: &str) -> Result<Answer, Error> {
    static ALONE: Mutex<()> = Mutex::new(());
    let _alone = ALONE.lock();
    let run = || {
        let facts = syntax::parse("<urn:a> <urn:p> <urn:a> .", Format::Turtle, None).unwrap().facts;
        evaluate(&parse(text, [("", "urn:")])?, &ViewDataset(&facts), limits)
    };
    thread::scope(|s| {
        thread::Builder::new().stack_size(2 << 20).spawn_scoped(s, run).unwrap().join().unwrap()
    })
}

#[track_caller]
fn answer(text: &str) -> Answer {
    ask_within(LIMITS, text).unwrap_or_else(|error| panic!("{text:.100}: {error}"))
}

#[track_caller]
fn is_refused(text: &str, cause: &str) {
    let refusal = ask_within(LIMITS, text).map(drop).map_err(|error| error.to_string());
    assert!(refusal.as_ref().is_err_and(|error| error.contains(cause)), "{text:.100}: {refusal:?}");
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    open.repeat(depth) + middle + &close.repeat(depth)
}

/// `piece` so many times, with a number in place of each `#`.
fn numbered(piece: &str, times: usize) -> String {
    (0..times).map(|number| piece.replace('#', &number.to_string())).collect()
}

/// Each has a `…` where its piece is repeated.
const CHAINS: [(&str, &str); 21] = [
    ("ASK { FILTER(1 …) }", "+1"),
    ("ASK { FILTER(1 …) }", "*1"),
    ("ASK { … }", "FILTER(RAND() < 2) "),
    ("ASK { … }", "BIND(1 AS ?v#) "),
    ("ASK { {} … }", "UNION {} "),
    ("ASK { … }", "OPTIONAL { ?a ?b ?c } "),
    ("ASK { … }", "MINUS { ?a ?b ?c } "),
    ("ASK { … }", "VALUES ?a { 1 } "),
    ("ASK { … }", "?a ?b ?c . "),
    ("ASK {{ ?a ?b ?c … }}", ", ?c"),
    ("ASK { ?a :p … ?b }", "/:p"),
    ("ASK { ?a :p … ?b }", "|:p"),
    ("ASK { ?a (:p …)* ?b }", "/:p"),
    ("ASK { ?a ?b (…) }", "1 "),
    ("SELECT … {}", "(1 AS ?v#)"),
    ("ASK {} ORDER BY …", "(1)"),
    ("ASK {} ORDER BY …", "?v# "),
    ("SELECT (1 AS ?a) {} GROUP BY …", "(1)"),
    ("ASK {} HAVING …", "(1)"),
    ("DESCRIBE …", ":a "),
    ("ASK … {}", "FROM :a "),
];

#[test]
fn the_longest_chains_fit_a_small_stack_and_longer_ones_are_refused() {
    for (frame, piece) in CHAINS {
        answer(&frame.replace('…', &numbered(piece, 990)));
        is_refused(&frame.replace('…', &numbered(piece, 1010)), "more than 1000 patterns and operators");
    }
    is_refused(&format!("ASK {{ FILTER({}true) }}", "!".repeat(990)), "error at");
    is_refused(&format!("SELECT {} {{}}", numbered("?v# ", 10_001)), "variables");
}

#[test]
fn the_deepest_nesting_fits_a_small_stack() {
    for pattern in [
        nested("{", "", "}", 63),
        nested("?a ?b ?c OPTIONAL { ?a ?b ?d . ", "", "}", 63),
        nested("FILTER NOT EXISTS {", "", "}", 63),
        nested("SELECT * {", "", "}", 63),
        format!("?a ?b {}", nested("[ :p ", "1", "]", 63)),
        format!("?a {} ?b", nested("(", ":p", ")?", 63)),
        format!("FILTER {}", nested("STR(", "1", ")", 63)),
        format!("FILTER {}", nested("CONCAT('a', ", "'b'", ")", 63)),
        format!("FILTER {}", nested("IF(RAND() > 2, 1, ", "2", ")", 62)),
    ] {
        answer(&format!("ASK {{ {pattern} }}"));
    }
}

#[test]
fn what_the_parser_would_read_over_and_over_is_refused() {
    let forms = [
        ("!(", ")"),
        ("!STR(", ")"),
        ("SUBSTR(", ", 1)"),
        ("REPLACE(", ", 'a', 'b')"),
        ("regex(", ", 'a')"),
        ("!EXISTS { FILTER(", ")}"),
        ("EXISTS { FILTERREGEX(", ", 'a')}"),
    ];
    let query = |(open, close), depth| format!("ASK {{ FILTER({}) }}", nested(open, "'a'", close, depth));
    for form in forms {
        answer(&query(form, 8));
        is_refused(&query(form, 30), "too deep to be read in time");
    }
    for form in [("GROUP_CONCAT(", ")"), ("EXISTS { FILTER :f(", ")}"), ("COUNT(DISTINCT:a + ", ")")] {
        is_refused(&query(form, 30), "too deep to be read in time");
    }
    let padded = nested("!(", &format!("{}1", " ".repeat(1 << 20)), ")", 10);
    is_refused(&format!("ASK {{ FILTER({padded}) }}"), "too deep to be read in time");
    is_refused(&format!("ASK {{ FILTER({}{}", "!(".repeat(10), " ".repeat(1 << 20)), "too deep to be read");
}

#[test]
fn brackets_cannot_hide_from_the_count() {
    let deep = nested("(", "1", ")", 100_000);
    for pattern in [
        "<<".repeat(100_000),
        format!("FILTERSTR(1<{deep}>2)"),
        format!("?a ?b :x.y.FILTER(1<{deep}>2)"),
        format!("SELECT (EXISTS {{}} AS ?a) (1<{deep}>2 AS ?b) {{}}"),
        format!("?a ?b (''' ' {deep})"),
        format!("?a ?b 'c' @filter . ?a ?b (1 <urn:a#b> {deep})"),
        format!("FILTER(true{}:a)", "-1".repeat(100_000)),
        format!("?a ?b ?c\u{1680}values FILTER(1{})", "+1".repeat(100_000)),
    ] {
        is_refused(&format!("ASK {{ {pattern} }}"), "");
    }
    let listed = parse("ASK { ?a ?b (1 <urn:é#b> '''c''') }", []).unwrap();
    assert!(listed.to_string().contains("<urn:é#b>"));
}

#[test]
fn a_query_that_swells_as_it_is_parsed_or_planned_is_refused() {
    let long = "a".repeat(1 << 18);
    for text in [
        format!("PREFIX x: <urn:{long}> ASK {{ VALUES ?a {{ {} }} }}", "x:a ".repeat(1000)),
        format!("BASE <urn:{long}/> ASK {{ VALUES ?a {{ {} }} }}", "<a> ".repeat(1000)),
        format!("ASK {{ <urn:{long}> :p 1 {} }}", ", 1".repeat(900)),
        format!("ASK {{ ?a :p{} 1 {} }}", "/:p".repeat(400), ", 1".repeat(400)),
        format!("ASK {{ FILTER(1 IN (1{})) }}", ",1".repeat(300_000)),
    ] {
        is_refused(&text, "send it in parts");
    }
    for test in [
        nested("(", "?a", " IN (1, 2))", 40),
        format!("'{long}' IN (1{})", ",1".repeat(1000)),
        nested("sameTerm(IF(", "?a", ", 1 + 1, 2), 1)", 30),
    ] {
        is_refused(&format!("ASK {{ FILTER({test}) }}"), "give it a name with BIND");
    }
    is_refused(&format!("ASK {{ {} }}", "FILTER REGEX('a', '[ab]') ".repeat(65)), "regular expressions");
    is_refused(&format!("ASK {{ FILTER REGEX('a', '{long}') }}"), "regular expressions");
    is_refused(&format!("ASK {{ FILTER REGEX('a', STR('{long}')) }}"), "regular expression");
    answer(&format!("ASK {{ ?a ?b ?c FILTER(?a IN (:a{})) }}", numbered(", :a#", 20_000)));
}

#[test]
fn computed_text_counts_wherever_it_is_held() {
    let text = format!("CONCAT(STRUUID(), '{}')", "a".repeat(60_000));
    let rows = format!("VALUES ?n {{ {} }}", numbered("# ", 2000));
    for query in [
        "SELECT ?x { ROWS BIND(TEXT AS ?x) }",
        "SELECT ?n { ROWS BIND(TEXT AS ?x) } ORDER BY ?x",
        "SELECT ?n { ROWS } ORDER BY (TEXT)",
        "SELECT ?n { ROWS BIND(STRDT('a', IRI(CONCAT('urn:', TEXT))) AS ?x) } ORDER BY ?n",
        "SELECT (COUNT(*) AS ?c) { SELECT DISTINCT ?x { ROWS BIND(TEXT AS ?x) } }",
        "SELECT (COUNT(*) AS ?c) { ROWS } GROUP BY (TEXT)",
        "SELECT (COUNT(DISTINCT TEXT) AS ?c) { ROWS }",
        "SELECT (STRLEN(GROUP_CONCAT(TEXT)) AS ?c) { ROWS }",
        "SELECT (STRLEN(MAX(TEXT)) AS ?c) { ROWS } GROUP BY ?n",
        "SELECT (STRLEN(SAMPLE(TEXT)) AS ?c) { ROWS } GROUP BY ?n",
        "ASK { ?n ?p ?o MINUS { ROWS BIND(TEXT AS ?x) } }",
        "CONSTRUCT { :a ?x 1 } { ROWS BIND(IRI(CONCAT('urn:', TEXT)) AS ?x) }",
    ] {
        is_refused(&query.replace("ROWS", &rows).replace("TEXT", &text), "(the limit `rows`)");
    }
    // What is let go, or shared, isn't counted again.
    answer(&format!("SELECT (COUNT(?x) AS ?c) {{ {rows} BIND({text} AS ?x) }}"));
    answer(&format!("SELECT ?n {{ {{ BIND({text} AS ?x) }} {rows} }} ORDER BY ?n"));
}

#[test]
fn one_long_text_cannot_be_copied_without_end() {
    let mut long = format!("BIND('{}' AS ?v0)", "%".repeat(1 << 16));
    (0..6).for_each(|n| write!(long, " BIND(CONCAT(?v{n}, ?v{n}) AS ?v{})", n + 1).unwrap());
    is_refused(&format!("SELECT * {{ {long} {} }}", numbered("BIND(?v6 AS ?w#) ", 500)), "`rows`");
    is_refused(&format!("CONSTRUCT {{ {} }} {{ {long} }}", numbered(":a :p# ?v6 . ", 500)), "`rows`");
    for function in ["CONCAT(?v6, ", "ENCODE_FOR_URI(", "STRAFTER(?v6, "] {
        is_refused(
            &format!("ASK {{ {long} FILTER {} }}", nested(function, "?v6", ")", 60)),
            "a text of more than",
        );
    }
}

#[test]
fn rows_count_even_if_they_are_nearly_empty() {
    for rows in ["{ {} UNION {} }", "{ SELECT ?none { { ?a ?b ?c } UNION { ?a ?b ?c } } }"] {
        is_refused(&format!("SELECT * {{ {} }} ORDER BY ?a", rows.repeat(40)), "`rows`");
    }
    let (unbound, values) = (numbered("?u# ", 5000), numbered("# ", 400));
    is_refused(
        &format!("SELECT {unbound} {{ VALUES ?a {{ {values} }} VALUES ?b {{ {values} }} }}"),
        "`rows`",
    );
    let hurried = Limits { time: Duration::from_millis(50), rows: usize::MAX };
    let endless = format!("SELECT (COUNT(*) AS ?n) {{ {} }}", "VALUES () { () () } ".repeat(50));
    assert_eq!(ask_within(hurried, &endless), Err(hurried.too_slow()));
}

#[test]
fn no_regular_expression_outlasts_the_clock() {
    let (hurried, text) = (Limits { time: Duration::from_millis(50), ..LIMITS }, "A".repeat(1 << 20));
    let quadratic = format!("ASK {{ FILTER(REPLACE('{text}', '.*[^A-Z]|[A-Z]', '')) }}");
    assert_eq!(ask_within(hurried, &quadratic), Err(hurried.too_slow()));
    is_refused(&format!("ASK {{ FILTER REGEX('{text}', '(A{{90}}){{90}}B') }}"), "too large for a text");
    for test in [
        "REPLACE('abcB'@en, '(b)(c)?', '[$2$1]', 'i') = 'a[cb][B]'@en",
        "REPLACE('a.b', '.', '', 'q') = 'ab' && REPLACE('ab', 'x', 'y') = 'ab'",
        "REGEX('Ab', STR('^a b$'), 'ix') && !REGEX('Ab', STR('^a'))",
        "COALESCE(REPLACE(1, '1', ''), REGEX('a', STR('(')), REGEX('a', STR('a'), 'z'), 0) = 0",
    ] {
        assert_eq!(answer(&format!("ASK {{ FILTER({test}) }}")), Answer::Boolean(true), "{test}");
    }
}

#[test]
fn counting_rows_changes_no_answer() {
    let count = |pattern: &str| match answer(&format!("SELECT (COUNT(*) AS ?n) {{ {pattern} }}")) {
        Answer::Rows(answer) => answer.rows.concat(),
        other => panic!("{other:?}"),
    };
    for (pattern, rows) in [
        ("{ {} UNION {} } MINUS { {} UNION {} }", 2),
        ("SELECT DISTINCT * { {} UNION {} UNION { SELECT * {} } }", 1),
        ("VALUES ?a { UNDEF 1 } { SELECT ?a { VALUES ?a { 1 2 } } }", 3),
    ] {
        assert_eq!(count(pattern), [Some(Term::integer(rows))], "{pattern}");
    }
    let distinct = answer("SELECT (COUNT(DISTINCT *) AS ?n) { { SELECT * {} } UNION { SELECT * {} } }");
    assert!(matches!(distinct, Answer::Rows(answer) if answer.rows == [[Some(Term::integer(1))]]));
}

#[test]
fn a_document_of_too_many_triples_is_refused_as_it_is_read() {
    // The mistake at its end is never reached.
    let list = format!("<urn:a> <urn:p> ({}) ?", "1 ".repeat(100_000));
    let array = format!(r#"{{"urn:p": [{}?]}}"#, "1,".repeat(500_000));
    for (text, extension) in [(list, "ttl"), (array, "jsonld")] {
        let error = syntax::parse_sent(&text, syntax::format_of(extension).unwrap()).unwrap_err();
        assert!(error.too_large && error.message.contains("triples"), "{error}");
    }
}

#[test]
fn a_long_namespace_that_is_used_often_is_refused_before_it_is_written_out() {
    let json_ld = syntax::format_of("jsonld").unwrap();
    let documents = |length: usize| {
        let long = format!("http://a/{}/", "x".repeat(length));
        let many = |piece| numbered(piece, 3000);
        let rdf = "xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#'";
        let links: String =
            (0..30).map(|n| format!(r#""p{}": "p{n}:{}/", "#, n + 1, "x".repeat(length / 100))).collect();
        [
            (json_ld, format!(r#"{{{} "@context": {{"@vocab": "{long}"}}}}"#, many(r#""k#": 1,"#))),
            (json_ld, format!(r#"{{"@context": {{{} "p": "{long}"}}}}"#, many(r#""k#": "p:#","#))),
            (
                json_ld,
                format!(
                    r#"{{"@context": {{{links} "p0": "urn:"}}, "@type": [{} "p30:"]}}"#,
                    many(r#""p30:#","#)
                ),
            ),
            (Format::Turtle, format!("@base <{long}> . {}", many("@prefix p#: <a> ."))),
            (Format::RdfXml, format!("<r:Description {rdf} xmlns:p='{long}' {}/>", many("p:a#='1' "))),
        ]
    };
    for (format, text) in documents(1_000_000) {
        assert!(syntax::parse_sent(&text, format).unwrap_err().message.contains("namespaces"), "{text:.40}");
    }
    for (format, text) in documents(100) {
        syntax::parse_sent(&text, format).unwrap();
    }
}

#[test]
fn a_number_of_too_many_digits_is_refused() {
    let load =
        |digits| syntax::parse_sent(&format!("<urn:a> <urn:p> {} .", "9".repeat(digits)), Format::Turtle);
    assert!(load(2048).is_ok() && load(2049).unwrap_err().too_large);
}

#[test]
fn a_large_pattern_matches_or_is_refused_and_never_passes_for_a_mismatch() {
    let ask = |count: usize| format!(r#"ASK {{ FILTER(REGEX("B-1", "^\\w{{1,{count}}}-\\d+$")) }}"#);
    assert_eq!(answer(&ask(40)), Answer::Boolean(true));
    is_refused(&ask(1000), "too large once compiled");
}
