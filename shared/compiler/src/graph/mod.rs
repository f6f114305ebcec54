//! The triples of all the model's files as one graph, which still knows where each was written.

mod names;
mod resource;
mod terms;

use std::cell::RefCell;

use ontact_rdf::{
    Datatype, Facts, Iri, OrderedMap, OrderedSet, Term, Text, Triple, View,
    syntax::{self, Format},
    vocab::{rdf, rdfs},
};

use self::terms::{Slip, Terms};
use ontact_shacl::vocab::sh;

pub use self::{
    names::Names,
    resource::{Resource, Statement},
    terms::STANDARD_PREFIXES,
};
use crate::{
    data::Data,
    read::{self, SourceFile, rdf::Parsed},
    report::{FileId, Place, Report},
    settings::Manifest,
    vocab::other,
};

pub struct Graph {
    /// The vocabulary and `model/`.
    pub facts: Facts,
    pub names: Names,
    lines: OrderedMap<Triple, (FileId, usize)>,
    file_prefixes: OrderedMap<FileId, Vec<(String, String)>>,
    /// The text of each model file that has a syntax error.
    broken: OrderedMap<FileId, Text>,
    vocabulary_file: FileId,
    namespaces: Vec<Iri>,
    /// The unknown terms that were reported and are still in the graph.
    reported: RefCell<OrderedSet<Iri>>,
}

/// The IRI that a blank node of the model has in a snapshot.
pub fn name_of_blank(label: &str) -> Iri {
    Iri::trusted(format!("urn:ontact:model:{label}"))
}

/// Gives blank nodes labels that depend only on the order in which they are met.
struct Labels {
    prefix: char,
    known: OrderedMap<(FileId, Text), Term>,
}

impl Labels {
    fn relabel(&mut self, file: FileId, term: &mut Term) {
        if let Term::Blank(label) = term {
            let fresh = Term::Blank(format!("{}{}", self.prefix, self.known.len()).into());
            *term = self.known.entry((file, label.clone())).or_insert(fresh).clone();
        }
    }
}

fn parse_folder(manifest: &Manifest, name: &str, report: &Report) -> Vec<(Parsed, Text)> {
    let (folder, base) = (&manifest.folder, manifest.namespace.as_ref().unwrap_or(&rdf::NIL));
    let parse = |(path, extension): (String, String)| {
        let known = |format: &Format| !matches!(format, Format::N3 | Format::TriG | Format::NQuads);
        let Some(format) = syntax::format_of(&extension).filter(known) else {
            folder.pass_over(&path, &extension, ".ttl, .nt, .rdf, .owl, .xml or .jsonld", report);
            return None;
        };
        let file = folder.read(&path, report)?;
        Some((read::rdf::parse(&file, format, base, report), file.text))
    };
    folder.list(name, report).into_iter().filter_map(parse).collect()
}

impl Graph {
    /// Reads `model/` and `data/` of each project, and returns the data too.
    pub fn load(manifests: &[Manifest], report: &Report) -> (Self, Data) {
        let text: String = ontact_ontologies::VOCABULARY.iter().map(|(_, text)| *text).collect();
        let text = Text::from(text);
        let file = SourceFile { id: report.add_file("<vocabulary>".into(), None, text.clone()), text };
        let vocabulary = read::rdf::parse(&file, Format::Turtle, &rdf::NIL, report);
        let mut terms = Terms::new(vocabulary.triples.iter().map(|(triple, _)| triple));

        let parse =
            |name| manifests.iter().flat_map(|manifest| parse_folder(manifest, name, report)).collect();
        let (model, data): (Vec<_>, Vec<_>) = (parse("model"), parse("data"));
        let typed = model
            .iter()
            .flat_map(|(parsed, _)| &parsed.triples)
            .filter(|(triple, _)| triple.predicate == rdf::TYPE);
        typed.filter_map(|(triple, _)| triple.subject.as_iri()).for_each(|iri| terms.declare(iri));

        let mut graph = Self {
            facts: Facts::default(),
            names: Names::new(model.iter().chain(&data).flat_map(|(parsed, _)| &parsed.prefixes)),
            lines: OrderedMap::default(),
            file_prefixes: OrderedMap::default(),
            broken: OrderedMap::default(),
            vocabulary_file: file.id,
            namespaces: manifests.iter().filter_map(|manifest| manifest.namespace.clone()).collect(),
            reported: RefCell::default(),
        };
        let mut labels = Labels { prefix: 'm', known: OrderedMap::default() };
        for (parsed, text) in [(vocabulary, file.text)].into_iter().chain(model) {
            for (triple, line) in parsed.triples {
                let Some(triple) =
                    graph.checked(triple, &parsed.file.line(line), &terms, &mut labels, report)
                else {
                    continue;
                };
                graph.lines.entry(triple.clone()).or_insert((parsed.file, line));
                graph.facts.insert(triple);
            }
            graph.file_prefixes.insert(parsed.file, parsed.prefixes);
            graph.broken.extend(parsed.is_broken.then_some((parsed.file, text)));
        }

        let (mut instances, mut labels) =
            (Data::default(), Labels { prefix: 'd', known: OrderedMap::default() });
        for (parsed, _) in data {
            for (triple, line) in parsed.triples {
                let place = parsed.file.line(line);
                graph.warn_about_data(&triple, &place, report);
                let Some(triple) = graph.checked(triple, &place, &terms, &mut labels, report) else {
                    continue;
                };
                instances.lines.insert(triple.subject.clone(), (parsed.file, line));
                instances.facts.insert(triple);
            }
        }
        (graph, instances)
    }

    /// Reports the triple's unknown terms. One that is an error is replaced by the term that was meant, so
    /// that later checks don't miss that too.
    fn checked(
        &self,
        mut triple: Triple,
        place: &Place,
        terms: &Terms,
        labels: &mut Labels,
        report: &Report,
    ) -> Option<Triple> {
        labels.relabel(place.file, &mut triple.subject);
        labels.relabel(place.file, &mut triple.object);
        let check = |iri: &Iri, only_described: bool| {
            let Err(Slip { meant, matters }) = terms.check(iri) else { return Some(iri.clone()) };
            let (place, name) =
                (Place { words: Some(iri.local_name().into()), ..place.clone() }, self.names.show(iri));

            let help = meant.as_ref().map(|meant| format!("did you mean `{}`?", self.names.show(meant)));
            if matters && !only_described {
                report.error(&place, format!("unknown term `{name}`"), help);
                self.reported.borrow_mut().extend(meant.is_none().then(|| iri.clone()));
                return meant.or_else(|| Some(iri.clone()));
            }
            report.warn(&place, format!("unknown term `{name}`"), help);
            Some(iri.clone())
        };
        triple.predicate = check(&triple.predicate, false)?;
        match &triple.object {
            Term::Iri(iri) => {
                triple.object = check(iri, [&rdfs::RANGE, &rdfs::DOMAIN].contains(&&triple.predicate))?.into()
            }
            Term::Literal(literal) => drop(check(literal.datatype.iri(), false)),
            Term::Blank(_) => {}
        }
        Some(triple)
    }

    fn warn_about_data(&self, triple: &Triple, place: &Place, report: &Report) {
        let at = |words: &str| Place { words: Some(words.into()), ..place.clone() };
        let is_shaped = || !self.facts.subjects(Some(&sh::TARGET_CLASS), Some(&triple.object)).is_empty();
        match &triple.object {
            Term::Literal(literal) if !literal.is_well_formed() => {
                let datatype = self.names.show(literal.datatype.iri());
                report.warn(&at(&literal.text), format!("`{}` is not a valid {datatype}", literal.text), ());
            }
            Term::Iri(class)
                if triple.predicate == rdf::TYPE
                    && self.is_own(class)
                    && self.facts.get(&triple.object).is_none()
                    && !is_shaped()
                    && !self.has_broken_files()
                    && self.reported.borrow_mut().insert(class.clone()) =>
            {
                let known: Vec<_> = self.facts.entities().filter_map(|(node, _)| node.as_iri()).collect();
                let message = format!("the model has no class `{}`", self.names.show(class));
                report.warn(&at(class.local_name()), message, self.names.suggest(class, known.into_iter()));
            }
            _ => {}
        }
    }

    /// Where a triple was written.
    pub fn place(&self, subject: &Term, predicate: &Iri, object: &Term) -> Place {
        let found = self.lines.get(&Triple::new(subject.clone(), predicate, object.clone()));
        let (file, line) = found.copied().unwrap_or((self.vocabulary_file, 1));
        let words = match object {
            Term::Iri(iri) if *iri != rdf::NIL => iri.local_name(),
            Term::Literal(literal) if !literal.text.contains(['\n', '"', '\\']) => &literal.text,
            _ if *predicate == rdf::FIRST => "",
            _ => predicate.local_name(),
        };
        Place { file, line, words: Some(words.into()) }
    }

    /// Where a node's `predicate` was written, or else the first thing that is said of the node.
    pub fn place_of(&self, node: &Term, predicate: Option<&Iri>) -> Place {
        let pairs = || self.facts.get(node).into_iter().flat_map(ontact_rdf::Entity::pairs);
        let found =
            pairs().filter(|(stated, _)| Some(*stated) == predicate).last().or_else(|| pairs().next());
        found.map_or(self.vocabulary_file.line(1), |(predicate, object)| self.place(node, predicate, object))
    }

    /// Reports what another crate found wrong with a node, unless an earlier mistake accounts for it.
    pub fn report_at(&self, node: &Term, predicate: Option<&Iri>, message: String, report: &Report) {
        let (place, reported) = (self.place_of(node, predicate), self.reported.borrow());
        let values = predicate.map_or(&[][..], |predicate| self.facts.values(node, predicate));
        let mut terms = predicate.into_iter().chain(values.iter().filter_map(Term::as_iri));
        if !self.is_broken(place.file) && !terms.any(|term| reported.contains(term)) {
            report.error(&place, message, ());
        }
    }

    /// In English or in no language, where there is a choice.
    pub fn text_of(&self, node: &Term, predicate: &Iri) -> Option<String> {
        let texts = self.facts.values(node, predicate).iter().filter_map(Term::as_literal);
        let best = texts
            .min_by_key(|text| matches!(&text.datatype, Datatype::Language(tag) if !tag.starts_with("en")));
        best.map(|literal| literal.text.trim().to_owned())
    }

    pub fn description(&self, node: &Term) -> Option<String> {
        [&other::DESCRIPTION, &other::DEFINITION, &rdfs::COMMENT]
            .into_iter()
            .find_map(|predicate| self.text_of(node, predicate))
    }

    /// Whether the IRI is in the namespace of the project or of an import.
    pub fn is_own(&self, iri: &Iri) -> bool {
        self.namespaces
            .iter()
            .any(|namespace| iri.as_str().strip_prefix(namespace.as_str()) == Some(iri.local_name()))
    }

    pub fn is_built_in(&self, iri: &Iri) -> bool {
        let node = Term::from(iri);
        self.facts.get(&node).is_some() && self.place_of(&node, None).file == self.vocabulary_file
    }

    pub fn has_broken_files(&self) -> bool {
        !self.broken.is_empty()
    }

    pub fn prefixes_of(&self, file: FileId) -> &[(String, String)] {
        self.file_prefixes.get(&file).map_or(&[], Vec::as_slice)
    }

    /// What such a file says may be cut short, so what it lacks is no further mistake.
    pub fn is_broken(&self, file: FileId) -> bool {
        self.broken.contains_key(&file)
    }

    /// Whether a syntax error may be why `name` is unknown.
    pub fn may_have_lost(&self, name: &str) -> bool {
        self.broken.values().any(|text| text.contains(name))
    }
}
