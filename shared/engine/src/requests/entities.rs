//! Shows the graph's classes and entities without SPARQL, to those who may read it.

use ontact_model::{
    Actor, Class, Snapshot,
    json::{Origin, read_term, write_term},
    vocab::{is_built_in, rars},
};
use ontact_ports::graph::names;
use ontact_rdf::{Entity, Iri, OrderedSet, Term, View, sparql::Answer, vocab::rdf};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    LISTED, Page,
    actions::usable,
    catalog::{brief, with_ancestors},
    numeric_cursor, page_size,
};
use crate::{
    Engine, Refusal,
    known::Known,
    road::{Road, foresight::Verdict},
};

/// The most actions that an entity's page judges.
const ACTIONS: usize = 20;
/// The most entities that one search looks through. A page may then be short, and still have a `next`.
const SCANNED: usize = 500;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EntityFilter {
    pub class: String,
    /// Text that one of its values must contain, in any case.
    #[serde(default)]
    pub q: String,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

pub(super) fn class_named<'s>(snapshot: &'s Snapshot, name: &str) -> Result<&'s Class, Refusal> {
    let class = snapshot.project().expand(name).and_then(|iri| snapshot.class(&iri));
    class.ok_or_else(|| Refusal::NotFound(format!("there is no class {name}; give its CURIE or IRI")))
}

/// What people call it: its name, or else its key, or else the end of its IRI.
fn label(snapshot: &Snapshot, iri: &Iri, entity: Option<&Entity>) -> String {
    let named = |entity: &Entity| {
        let is_name = |(property, _): &(&Iri, &Term)| matches!(property.local_name(), "label" | "name");
        let mut keys = entity.types().filter_map(|class| snapshot.class(class)).flat_map(|class| &class.key);
        let name = entity.pairs().find(is_name).map(|(_, name)| name);
        name.or_else(|| keys.find_map(|key| entity.first(key))).map(|term| term.text().to_owned())
    };
    entity.and_then(named).unwrap_or_else(|| iri.local_name().to_owned())
}

/// A reference is `{"@id", "label"}`, which no literal can be taken for.
pub(super) fn shown(snapshot: &Snapshot, known: &Known, term: &Term) -> Value {
    match term.as_iri() {
        Some(iri) => json!({"@id": iri, "label": label(snapshot, iri, known.entity(iri))}),
        None => write_term(term, None),
    }
}

fn references(entity: &Entity) -> impl Iterator<Item = &Iri> {
    let own = entity.properties().filter(|(property, _)| **property != rdf::TYPE);
    own.flat_map(|(_, values)| values.iter().take(LISTED)).filter_map(Term::as_iri)
}

fn keyed(snapshot: &Snapshot, view: &dyn View, class: &Class, text: &str) -> Option<Iri> {
    let field = class.field_for(class.key.first().filter(|_| !text.is_empty())?)?;
    let key = read_term(snapshot.project(), &text.into(), &field.kind, Origin::System).ok()?;
    let found = view.subjects(Some(&field.property), Some(&key));
    found.iter().find(|found| view.is_instance(found, &Term::from(&class.iri)))?.as_iri().cloned()
}

/// The query for some of a class's instances.
fn listing(snapshot: &Snapshot, class: &Class, from: usize, limit: usize) -> String {
    let kinds: String = snapshot.kinds_of(&class.iri).iter().map(|kind| format!("<{kind}> ")).collect();
    let pattern = format!("VALUES ?class {{ {kinds}}} ?entity a ?class");
    format!("SELECT DISTINCT ?entity FROM <{}> {{ {pattern} }} OFFSET {from} LIMIT {limit}", names::DATA)
}

/// The query for those of `entities` of which some value contains `text`.
fn containing<'i>(entities: impl Iterator<Item = &'i Iri>, text: &str) -> String {
    let entities: String = entities.map(|entity| format!("<{entity}> ")).collect();
    let test =
        format!("isLiteral(?value) && CONTAINS(LCASE(STR(?value)), {})", Term::string(text.to_lowercase()));
    let pattern =
        format!("VALUES ?entity {{ {entities}}} FILTER EXISTS {{ ?entity ?p ?value FILTER({test}) }}");
    format!("SELECT ?entity FROM <{}> {{ {pattern} }}", names::DATA)
}

fn first_iri(row: &[Option<Term>]) -> Option<&Iri> {
    row.first()?.as_ref()?.as_iri()
}

impl Engine {
    /// The project's own classes, other than payloads.
    pub fn classes(&self, actor: &Actor, cursor: Option<&str>) -> Result<Page, Refusal> {
        self.may_read(actor)?;
        let (snapshot, from) = (self.snapshot(), numeric_cursor(cursor)?);
        let is_standard = |iri: &Iri| is_built_in(iri) || iri.as_str().starts_with("http://www.w3.org/");
        let mut own = snapshot.classes().enumerate().skip(from).filter(|(_, class)| {
            !(class.structure
                || class.fields.is_empty()
                || class.is_a(&rars::PAYLOAD)
                || is_standard(&class.iri))
        });
        let view = |(_, class): (usize, &Class)| {
            let fields: Vec<&str> = class.fields.iter().map(|field| field.name.as_str()).collect();
            json!({"name": snapshot.project().compact(&class.iri), "description": class.description, "key": class.key.iter().map(Iri::local_name).collect::<Vec<_>>(), "fields": fields})
        };
        let items = own.by_ref().take(LISTED).map(view).collect();
        Ok(Page { items, next: own.next().map(|(number, _)| number.to_string()) })
    }

    /// The entity whose whole key is `q` comes first, on a page of its own, since an index finds it. The rest
    /// are in the store's own order, which takes no sorting of the class.
    pub async fn entities(&self, actor: &Actor, filter: EntityFilter) -> Result<Page, Refusal> {
        self.may_read(actor)?;
        let (snapshot, limit, text) = (self.snapshot(), page_size(filter.limit)?, filter.q.trim());
        let (class, from) =
            (class_named(&snapshot, &filter.class)?, numeric_cursor(filter.cursor.as_deref())?);
        let by_key = |view: &dyn View| keyed(&snapshot, view, class, text);
        let (found, next) = match Known::default().read(&*self.ports.graph, &snapshot, by_key).await? {
            Some(exact) if filter.cursor.is_none() => (vec![exact], Some(from)),
            exact => {
                let (mut found, next) = self.instances(&snapshot, class, text, from, limit).await?;
                found.retain(|iri| Some(iri) != exact.as_ref());
                found.sort_unstable();
                (found, next)
            }
        };
        let next = next.map(|number| number.to_string());
        let known = self.with_neighbours(&snapshot, &found).await?;
        let view = |iri: &Iri| {
            let entity = known.entity(iri);
            let values = |field: &ontact_model::Field| {
                let values =
                    entity.map_or(&[][..], |entity| entity.values(&field.property)).iter().take(LISTED);
                (field.name.clone(), values.map(|value| shown(&snapshot, &known, value)).collect())
            };
            json!({"@id": iri, "label": label(&snapshot, iri, entity), "values": class.fields.iter().map(values).collect::<Map<_, _>>()})
        };
        Ok(Page { items: found.iter().map(view).collect(), next })
    }

    /// Up to `limit` instances that contain `text`, and the number of the first that wasn't considered.
    async fn instances(
        &self,
        snapshot: &Snapshot,
        class: &Class,
        text: &str,
        from: usize,
        limit: usize,
    ) -> Result<(Vec<Iri>, Option<usize>), Refusal> {
        let reach = if text.is_empty() { limit } else { SCANNED };
        let rows = self.rows(&listing(snapshot, class, from, reach + 1)).await?;
        let numbered = (from..).zip(rows.iter().take(reach));
        let mut found: Vec<(usize, &Iri)> =
            numbered.filter_map(|(number, row)| Some((number, first_iri(row)?))).collect();
        if !text.is_empty() && !found.is_empty() {
            let fitting = self.rows(&containing(found.iter().map(|(_, iri)| *iri), text)).await?;
            let fitting: OrderedSet<&Iri> = fitting.iter().filter_map(|row| first_iri(row)).collect();
            found.retain(|(_, iri)| fitting.contains(iri));
        }
        let next =
            found.get(limit).map(|(number, _)| *number).or((rows.len() > reach).then_some(from + reach));
        Ok((found.into_iter().take(limit).map(|(_, iri)| iri.clone()).collect(), next))
    }

    /// Its values, where each came from, and the actions that the caller could use on it.
    pub async fn entity(&self, actor: &Actor, name: &str) -> Result<Value, Refusal> {
        self.may_read(actor)?;
        let snapshot = self.snapshot();
        let road = Road { snapshot: &snapshot, actor, now: self.now() };
        let subject = road.by_name(name)?;
        let mut known = self.with_neighbours(&snapshot, std::slice::from_ref(&subject)).await?;
        let entity = known.entity(&subject).filter(|entity| !entity.is_empty()).cloned();
        let entity = entity.ok_or_else(|| Refusal::NotFound(format!("there is no {subject}")))?;

        let classes = with_ancestors(&snapshot, entity.types());
        let fitting =
            snapshot.actions_where(0, |class, _| classes.contains(&class)).map(|(_, action)| action);
        // An overload is reached through its root.
        let fitting =
            fitting.filter(|action| action.parent.is_none() && usable(&snapshot, action, actor).is_ok());
        let fitting: Vec<_> = fitting.take(ACTIONS + 1).collect();
        let judge = |view: &dyn View| {
            let foreseen =
                fitting.iter().take(ACTIONS).filter_map(|named| road.foresee(view, named, &subject).ok());
            let open = foreseen.filter(|(action, _)| usable(&snapshot, action, actor).is_ok());
            let view = |(action, verdict): (_, Option<Verdict>)| {
                let allowed = verdict.as_ref().map(Result::is_ok);
                let reason = verdict.and_then(Result::err).map(|denied| denied.0);
                json!({"action": brief(&snapshot, action), "allowed": allowed, "reason": reason})
            };
            open.map(view).collect::<Vec<_>>()
        };
        let actions = known.read(&*self.ports.graph, &snapshot, judge).await?;

        let mut history = self.history(&snapshot, &known, &subject).await?;
        let emptied: Vec<Iri> =
            history.keys().filter(|property| entity.values(property).is_empty()).cloned().collect();
        let stated = entity.properties().filter(|(property, _)| **property != rdf::TYPE);
        let property = |(property, values): (&Iri, &[Term])| {
            json!({
                "name": property.local_name(),
                "iri": property,
                "count": values.len(),
                "values": values.iter().take(LISTED).map(|value| shown(&snapshot, &known, value)).collect::<Vec<_>>(),
                "history": history.swap_remove(property).unwrap_or_default(),
            })
        };
        let properties: Vec<Value> =
            stated.chain(emptied.iter().map(|property| (property, &[][..]))).map(property).collect();
        Ok(json!({
            "@id": subject,
            "label": label(&snapshot, &subject, Some(&entity)),
            "classes": entity.types().map(|class| snapshot.project().compact(class)).collect::<Vec<_>>(),
            "properties": properties,
            "actions": actions,
            "more_actions": fitting.len() > ACTIONS,
        }))
    }

    /// These entities, and those that they refer to, for their labels.
    async fn with_neighbours(&self, snapshot: &Snapshot, subjects: &[Iri]) -> Result<Known, Refusal> {
        let mut known = Known::default();
        known.load(&*self.ports.graph, snapshot, subjects).await?;
        let neighbours: Vec<Iri> = subjects
            .iter()
            .filter_map(|subject| known.entity(subject))
            .flat_map(references)
            .cloned()
            .collect();
        known.load(&*self.ports.graph, snapshot, &neighbours).await?;
        Ok(known)
    }

    /// Those of a SELECT of our own.
    pub(super) async fn rows(&self, query: &str) -> Result<Vec<Vec<Option<Term>>>, Refusal> {
        let snapshot = self.snapshot();
        let (definitions, limits) = (crate::definitions(&snapshot), snapshot.project().limits.query());
        Ok(match self.ports.graph.query(query, &definitions, limits).await? {
            Answer::Rows(answer) => answer.rows,
            Answer::Boolean(_) | Answer::Triples(_) => Vec::new(),
        })
    }
}
