//! Gives each blank node of a draft an IRI, since the graph holds none. Records of one thing get the same.

use ontact_model::{Class, request::escape};
use ontact_ports::graph::PROVENANCE_SUBJECTS;
use ontact_rdf::{Iri, OrderedMap, Term, View};

use super::{Draft, Identity, Producer, Statement};
use crate::{digest, records::Failure};

const NEW: &str = "urn:ontact:node:";
const KEYED: &str = "urn:ontact:entity:";

pub(super) struct Names {
    /// Starts the IRI of every node that this draft makes.
    prefix: String,
    known: OrderedMap<Term, Iri>,
}

impl Names {
    pub fn of(producer: &Producer<'_>, view: &dyn View, draft: &Draft<'_>) -> Result<Self, Failure> {
        let mut known = OrderedMap::default();
        for statement in draft.statements.iter().filter(|statement| statement.identity != Identity::New) {
            let classes = || statement.entity.types().filter_map(|class| producer.snapshot.class(class));
            let is_subject = |subject: &&Iri| {
                classes().any(|class| view.is_instance(&(*subject).into(), &Term::from(&class.iri)))
            };
            let keyed =
                || classes().find_map(|class| Some((key_owner(producer, class), key_of(statement, class)?)));
            let templated = || classes().find_map(|class| by_template(statement, class));
            let name = match &statement.node {
                Term::Blank(_) => match keyed() {
                    // A new one is named after its key, so that two runs that meet it at once agree.
                    Some((owner, key)) => by_key(view, owner, &key)?
                        .or_else(templated)
                        .or_else(|| Some(Iri::trusted(format!("{KEYED}{}", digest(&(&owner.iri, key)))))),
                    None => templated().or_else(|| {
                        producer
                            .subject
                            .filter(|_| statement.identity == Identity::KeyedOrSubject)
                            .filter(is_subject)
                            .cloned()
                    }),
                },
                named
                    if statement.identity == Identity::Mapped
                        && !named.text().starts_with(PROVENANCE_SUBJECTS) =>
                {
                    let keyed = keyed().filter(|_| view.entity(named).is_none());
                    keyed.map(|(owner, key)| by_key(view, owner, &key)).transpose()?.flatten()
                }
                _ => None,
            };
            known.extend(name.map(|name| (statement.node.clone(), name)));
        }
        Ok(Self { prefix: format!("{NEW}{}:", draft.mint), known })
    }

    pub fn resolve(&self, term: &Term) -> Term {
        let Term::Blank(label) = term else {
            return self.known.get(term).map_or_else(|| term.clone(), Term::from);
        };
        let minted = || Iri::trusted(format!("{}{}", self.prefix, escape(label)));
        self.known.get(term).cloned().unwrap_or_else(minted).into()
    }

    /// The graph needn't be asked about such a node.
    pub fn is_new(&self, iri: &Iri) -> bool {
        iri.as_str().starts_with(&self.prefix)
    }
}

type Key<'a> = Vec<(&'a Iri, &'a Term)>;

fn key_of<'a>(statement: &'a Statement<'_>, class: &'a Class) -> Option<Key<'a>> {
    let value = |property| {
        Some((property, statement.entity.first(property).filter(|value| !matches!(value, Term::Blank(_)))?))
    };
    class.key.iter().map(value).collect::<Option<Key<'_>>>().filter(|key| !key.is_empty())
}

fn by_template(statement: &Statement<'_>, class: &Class) -> Option<Iri> {
    let filled = class.placeholders().try_fold(class.iri_template.clone()?, |iri, name| {
        let value = statement
            .entity
            .first(&class.field(name)?.property)
            .filter(|value| !matches!(value, Term::Blank(_)))?;
        Some(iri.replace(&format!("{{{name}}}"), &escape(value.text())))
    });
    Iri::parse(&filled?).ok()
}

/// The highest class that has the same key, among whose instances the key is unique.
fn key_owner<'s>(producer: &Producer<'s>, class: &'s Class) -> &'s Class {
    let above = class.ancestors.iter().filter_map(|iri| producer.snapshot.class(iri));
    let sharing = above.filter(|above| above.key == class.key);
    sharing.chain([class]).min_by_key(|class| (class.ancestors.len(), &class.iri)).unwrap_or(class)
}

/// The entity that has this key.
fn by_key(view: &dyn View, owner: &Class, key: &Key<'_>) -> Result<Option<Iri>, Failure> {
    let mut found =
        key.first().map(|(property, value)| view.subjects(Some(property), Some(value))).unwrap_or_default();
    found.retain(|node| {
        let has = |(property, value): &(&Iri, &Term)| {
            view.values(node, property).iter().any(|held| held.same_value(value))
        };
        view.is_instance(node, &Term::from(&owner.iri)) && key.iter().all(has)
    });
    match found.as_slice() {
        [] => Ok(None),
        [Term::Iri(one)] => Ok(Some(one.clone())),
        _ => Err(Failure::new(
            "result_invalid",
            format!("more than one {} in the graph has the result's key", owner.iri.local_name()),
        )),
    }
}
