//! CURIEs to IRIs and back.

use ontact_rdf::{Iri, OrderedMap};

use super::STANDARD_PREFIXES;
use crate::{
    nearest::{nearest, suggest},
    report::{Place, Report},
};

pub struct Names {
    by_prefix: OrderedMap<String, String>,
    by_namespace: OrderedMap<String, String>,
}

impl Names {
    /// The standard prefixes keep their meaning. Of the others, the first declaration wins.
    pub fn new<'a>(declared: impl Iterator<Item = &'a (String, String)>) -> Self {
        let mut names = Self { by_prefix: OrderedMap::default(), by_namespace: OrderedMap::default() };
        let declared = declared.map(|(prefix, namespace)| (prefix.as_str(), namespace.as_str()));
        for (prefix, namespace) in STANDARD_PREFIXES.iter().copied().chain(declared) {
            if names.by_prefix.entry(prefix.to_owned()).or_insert_with(|| namespace.to_owned()) != namespace {
                continue;
            }
            let shown = names.by_namespace.entry(namespace.to_owned()).or_default();
            if shown.is_empty() {
                prefix.clone_into(shown);
            }
        }
        names
    }

    pub fn prefixes(&self) -> Vec<(String, String)> {
        self.by_prefix.clone().into_iter().collect()
    }

    /// A CURIE where there is a prefix for one.
    pub fn show(&self, iri: &Iri) -> String {
        let name = iri.local_name();
        let prefix = iri.as_str().strip_suffix(name).and_then(|namespace| self.by_namespace.get(namespace));
        prefix.map_or_else(|| iri.to_string(), |prefix| format!("{prefix}:{name}"))
    }

    /// The IRI among `known` whose local name is nearest, whatever its namespace.
    pub fn nearest<'a>(
        &self,
        unknown: &Iri,
        known: impl Iterator<Item = &'a Iri> + Clone,
    ) -> Option<&'a Iri> {
        let name = nearest(unknown.local_name(), known.clone().map(Iri::local_name))?;
        let shared = |iri: &&Iri| {
            iri.as_str().bytes().zip(unknown.as_str().bytes()).take_while(|(a, b)| a == b).count()
        };
        known.filter(|iri| iri.local_name() == name).max_by_key(shared)
    }

    pub fn suggest<'a>(&self, unknown: &Iri, known: impl Iterator<Item = &'a Iri> + Clone) -> Option<String> {
        Some(format!("did you mean `{}`?", self.show(self.nearest(unknown, known)?)))
    }

    /// Reads a bare name in `namespace`, a CURIE or an IRI.
    pub fn resolve(&self, written: &str, namespace: &Iri, place: &Place, report: &Report) -> Option<Iri> {
        let full = match written.split_once(':') {
            None => format!("{namespace}{written}"),
            Some((prefix, name)) => match self.by_prefix.get(prefix) {
                Some(namespace) if !name.starts_with("//") => format!("{namespace}{name}"),
                _ if name.starts_with("//") || matches!(prefix, "urn" | "<urn") => {
                    written.trim_matches(['<', '>']).to_owned()
                }
                _ => {
                    let help = suggest(prefix, self.by_prefix.keys())
                        .unwrap_or_else(|| "declare it in a file under model/".into());
                    return report.refuse(place, format!("unknown prefix `{prefix}:`"), help);
                }
            },
        };
        Iri::parse(&full)
            .ok()
            .or_else(|| report.refuse(place, format!("`{written}` is not a name, a CURIE or an IRI"), ()))
    }
}
