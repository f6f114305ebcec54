//! A validation report, and its form in RDF.

use ontact_rdf::{Facts, Iri, Term, Triple, vocab::rdf};

use crate::{Finding, Path, vocab::sh};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub results: Vec<Finding>,
}

impl Report {
    /// As the standard has it: a result of any severity means that the data doesn't conform.
    pub fn conforms(&self) -> bool {
        self.results.is_empty()
    }

    pub fn to_facts(&self) -> Facts {
        let mut writer = Writer::default();
        let report = writer.node(&rdf::TYPE, Term::from(&sh::VALIDATION_REPORT));
        writer.add(&report, &sh::CONFORMS, [Term::boolean(self.conforms())]);
        for finding in &self.results {
            let result = writer.finding(finding);
            writer.add(&report, &sh::RESULT, [result]);
        }
        writer.facts
    }
}

#[derive(Default)]
struct Writer {
    facts: Facts,
    nodes: usize,
}

impl Writer {
    /// A new blank node with its first property.
    fn node(&mut self, predicate: &Iri, value: Term) -> Term {
        self.nodes += 1;
        let node = Term::Blank(format!("shacl-report-{}", self.nodes).into());
        self.add(&node, predicate, [value]);
        node
    }

    fn add(&mut self, subject: &Term, predicate: &Iri, values: impl IntoIterator<Item = Term>) {
        self.facts.extend(values.into_iter().map(|value| Triple::new(subject.clone(), predicate, value)));
    }

    fn finding(&mut self, finding: &Finding) -> Term {
        let node = self.node(&rdf::TYPE, Term::from(&sh::VALIDATION_RESULT));
        let path = finding.path.as_ref().map(|path| self.path(path));
        let details: Vec<Term> = finding.details.iter().map(|detail| self.finding(detail)).collect();
        self.add(&node, &sh::FOCUS_NODE, [finding.focus.clone()]);
        self.add(&node, &sh::RESULT_PATH, path);
        self.add(&node, &sh::VALUE, finding.value.clone());
        self.add(&node, &sh::RESULT_SEVERITY, [Term::from(&finding.severity)]);
        self.add(&node, &sh::SOURCE_CONSTRAINT_COMPONENT, [Term::from(&finding.component)]);
        self.add(&node, &sh::SOURCE_SHAPE, [finding.source_shape.clone()]);
        self.add(&node, &sh::SOURCE_CONSTRAINT, finding.source_constraint.clone());
        self.add(&node, &sh::RESULT_MESSAGE, finding.messages.clone());
        self.add(
            &node,
            &sh::RESULT_MESSAGE,
            finding.messages.is_empty().then(|| Term::string(&finding.reason)),
        );
        self.add(&node, &sh::DETAIL, details);
        node
    }

    fn path(&mut self, path: &Path) -> Term {
        let (predicate, value) = match path {
            Path::Predicate(predicate) => return predicate.into(),
            Path::Sequence(steps) => return self.list(steps),
            Path::Alternative(choices) => (&sh::ALTERNATIVE_PATH, self.list(choices)),
            Path::Inverse(inner) => (&sh::INVERSE_PATH, self.path(inner)),
            Path::ZeroOrMore(inner) => (&sh::ZERO_OR_MORE_PATH, self.path(inner)),
            Path::OneOrMore(inner) => (&sh::ONE_OR_MORE_PATH, self.path(inner)),
            Path::ZeroOrOne(inner) => (&sh::ZERO_OR_ONE_PATH, self.path(inner)),
        };
        self.node(predicate, value)
    }

    fn list(&mut self, paths: &[Path]) -> Term {
        paths.iter().rev().fold(Term::from(&rdf::NIL), |rest, path| {
            let first = self.path(path);
            let cell = self.node(&rdf::FIRST, first);
            self.add(&cell, &rdf::REST, [rest]);
            cell
        })
    }
}
