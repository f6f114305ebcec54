//! Gives each blank node of a draft an IRI, since the graph holds none.

use ontact_model::Class;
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
        for statement in draft
            .statements
            .iter()
            .filter(|s| matches!(s.node, Term::Blank(_)) && s.identity != Identity::New)
        {
            let classes = || statement.entity.types().filter_map(|class| producer.snapshot.class(class));
            let is_subject = |subject: &&Iri| {
                classes().any(|class| view.is_instance(&(*subject).into(), &Term::from(&class.iri)))
            };
            let name = match classes().find_map(|class| Some((class, key_of(statement, class)?))) {
                Some((class, key)) => Some(by_key(producer, view, class, &key)?),
                None => producer
                    .subject
                    .filter(|_| statement.identity == Identity::KeyedOrSubject)
                    .filter(is_subject)
                    .cloned(),
            };
            known.extend(name.map(|name| (statement.node.clone(), name)));
        }
        Ok(Self { prefix: format!("{NEW}{}:", draft.mint), known })
    }

    pub fn resolve(&self, term: &Term) -> Term {
        let Term::Blank(label) = term else { return term.clone() };
        let minted = || Iri::trusted(format!("{}{}", self.prefix, ontact_model::request::escape(label)));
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

/// The entity that has this key. A new one is named after the key, so that two runs that meet it at once agree.
fn by_key(producer: &Producer<'_>, view: &dyn View, class: &Class, key: &Key<'_>) -> Result<Iri, Failure> {
    let sharing = class
        .ancestors
        .iter()
        .filter_map(|iri| producer.snapshot.class(iri))
        .filter(|above| above.key == class.key);
    let owner =
        sharing.chain([class]).min_by_key(|class| (class.ancestors.len(), &class.iri)).unwrap_or(class);
    let mut found =
        key.first().map(|(property, value)| view.subjects(Some(property), Some(value))).unwrap_or_default();
    found.retain(|node| {
        let has = |(property, value): &(&Iri, &Term)| {
            view.values(node, property).iter().any(|held| held.same_value(value))
        };
        view.is_instance(node, &Term::from(&owner.iri)) && key.iter().all(has)
    });
    match found.as_slice() {
        [] => Ok(Iri::trusted(format!("{KEYED}{}", digest(&(&owner.iri, key))))),
        [Term::Iri(one)] => Ok(one.clone()),
        _ => Err(Failure::new(
            "result_invalid",
            format!("more than one {} in the graph has the result's key", owner.iri.local_name()),
        )),
    }
}
