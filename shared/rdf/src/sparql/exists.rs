//! Orders the joins inside EXISTS. The optimiser leaves those as they are, so that for each row tested, every
//! pattern that doesn't name the row's own variables would read the whole graph.

use std::cmp::Reverse;

use spargebra::{
    Query,
    algebra::{Expression, GraphPattern as P},
    term::TermPattern,
};

use super::walk::changing::{self, Part};
use crate::OrderedSet;

/// Ordering takes the square of this.
const MOST_STEPS: usize = 32;

/// The variables that probably have values. A wrong guess costs time, and changes no answer.
type Known = OrderedSet<String>;

/// The same query, in which each pattern of an EXISTS is matched for each solution of those before it.
pub(super) fn ordered(mut query: Query) -> Query {
    let (root, mut tests, mut known) = (changing::root_pattern(&mut query), false, Known::default());
    changing::each(root, |part| tests |= matches!(part, Part::Expression(Expression::Exists(_))));
    if tests {
        // A pattern's expressions are visited straight after it.
        changing::each(root, |part| match part {
            Part::Pattern(
                P::Filter { inner, .. }
                | P::Extend { inner, .. }
                | P::OrderBy { inner, .. }
                | P::Group { inner, .. },
            ) => learn(inner, &mut known),
            Part::Pattern(optional @ P::LeftJoin { .. }) => learn(optional, &mut known),
            Part::Expression(Expression::Exists(test)) => order(test, &known),
            _ => {}
        });
    }
    query
}

fn learn(pattern: &P, known: &mut Known) {
    pattern.on_in_scope_variable(|variable| {
        if !known.contains(variable.as_str()) {
            known.insert(variable.as_str().into());
        }
    });
}

fn order(test: &mut P, known: &Known) {
    let mut pending = vec![test];
    while let Some(pattern) = pending.pop() {
        if let Some(steps) = steps(pattern) {
            *pattern = chain(steps, known);
            continue;
        }
        match pattern {
            P::Join { left, right } | P::Union { left, right } => pending.extend([&mut **left, &mut **right]),
            P::Filter { inner, .. }
            | P::Extend { inner, .. }
            | P::Graph { inner, .. }
            | P::LeftJoin { left: inner, .. }
            | P::Minus { left: inner, .. } => pending.push(inner),
            _ => {}
        }
    }
}

/// Each triple and path by itself, if the pattern is only a join of several.
fn steps(pattern: &P) -> Option<Vec<P>> {
    let (mut pending, mut steps) = (vec![pattern], Vec::new());
    while let Some(pattern) = pending.pop() {
        match pattern {
            _ if pending.len() + steps.len() >= MOST_STEPS => return None,
            P::Join { left, right } => pending.extend([&**right, &**left]),
            P::Bgp { patterns } if (1..=MOST_STEPS - steps.len()).contains(&patterns.len()) => {
                steps.extend(patterns.iter().map(|triple| P::Bgp { patterns: vec![triple.clone()] }));
            }
            P::Path { .. } => steps.push(pattern.clone()),
            _ => return None,
        }
    }
    (steps.len() > 1).then_some(steps)
}

/// The names at a step's subject and object. A constant has none.
fn ends(step: &P) -> [Option<&str>; 2] {
    let ends = match step {
        P::Bgp { patterns } => patterns.first().map(|triple| [&triple.subject, &triple.object]),
        P::Path { subject, object, .. } => Some([subject, object]),
        _ => None,
    };
    ends.map_or([None; 2], |ends| {
        ends.map(|end| match end {
            TermPattern::Variable(variable) => Some(variable.as_str()),
            TermPattern::BlankNode(node) => Some(node.as_str()),
            TermPattern::NamedNode(_) | TermPattern::Literal(_) => None,
        })
    })
}

/// Goes outwards from what is known, by a subject before an object, and otherwise as written.
fn chain(mut steps: Vec<P>, outside: &Known) -> P {
    let (mut chain, mut reached) = (None, Known::default());
    loop {
        let is_known = |name: &str| outside.contains(name) || reached.contains(name);
        let promise = |step: &P| {
            let ends = ends(step);
            (ends.into_iter().flatten().any(is_known), ends.map(|end| end.is_none_or(is_known)))
        };
        let Some((best, _)) = steps.iter().enumerate().min_by_key(|(_, step)| Reverse(promise(step))) else {
            return chain.unwrap_or_default();
        };
        let step = steps.remove(best);
        reached.extend(ends(&step).into_iter().flatten().map(str::to_owned));
        chain = Some(match chain {
            Some(before) => P::Lateral { left: Box::new(before), right: Box::new(step) },
            None => step,
        });
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use crate::{
        Facts, Iri,
        sparql::{Answer, Dataset, Limits, Matches, Pattern, evaluate, parse},
        syntax::{self, Format},
    };

    const ASSETS: usize = 200;

    struct Counting(Facts, Cell<usize>);

    impl Dataset for Counting {
        fn matching(&self, _: Option<&Iri>, pattern: Pattern) -> Matches<'_> {
            Box::new(pattern.in_view(&self.0).inspect(|_| self.1.set(self.1.get() + 1)))
        }
    }

    #[test]
    fn a_join_inside_exists_reads_a_few_triples_for_each_row() {
        let asset = |n| {
            let (site, even) = (n / 2, n % 2 == 0);
            format!(
                ":a{n} a :A ; :site :s{site} . :s{site} :code {site} . :i{n} a :I ; :of :a{n} ; :ok {even} . "
            )
        };
        let text = format!("@prefix : <urn:> . {}", (0..ASSETS).map(asset).collect::<String>());
        let dataset = Counting(syntax::parse(&text, Format::Turtle, None).unwrap().facts, Cell::new(0));
        for (test, expected) in [
            ("FILTER EXISTS { ?a :site/:code ?code FILTER(?code < 3) }", 6),
            ("FILTER NOT EXISTS { ?site :code 7 . ?a :site ?site }", ASSETS - 2),
            ("FILTER EXISTS { ?i a :I ; :ok true ; :of ?a }", ASSETS / 2),
            ("FILTER EXISTS { ?a :site+ [ :code|:name 7 ] }", 2),
            ("FILTER EXISTS { { ?a :site/:code 1 } UNION { ?a :site/:code 2 } }", 4),
            ("FILTER EXISTS { ?a :site ?s FILTER EXISTS { ?i :ok false ; :of/:site ?s . ?s :code 7 } }", 2),
            ("BIND(EXISTS { ?a :site/:code 7 } AS ?is) FILTER(?is)", 2),
            ("OPTIONAL { ?a :site ?s FILTER EXISTS { ?a ^:of/:ok true } } FILTER(BOUND(?s))", ASSETS / 2),
        ] {
            let query = parse(&format!("SELECT ?a {{ ?a a :A {test} }}"), [("", "urn:")]).unwrap();
            let Ok(Answer::Rows(answer)) = evaluate(&query, &dataset, Limits::default()) else { panic!() };
            assert_eq!(answer.rows.len(), expected, "{test}");
            let read = dataset.1.take();
            assert!(read <= 10 * ASSETS, "{test} read {read}");
        }
    }
}
