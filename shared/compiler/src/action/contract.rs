//! What other definitions need to know of an action, before its policy and handler are compiled.

use ontact_model::{Class, Kind, ResultType, vocab::rars};
use ontact_rdf::Iri;

use crate::{
    graph::Resource,
    read::Fields,
    report::Place,
    vocab::{act, ontact},
};

/// A value that an author may give.
#[derive(Clone, Default)]
pub enum Stated<T> {
    #[default]
    Absent,
    /// It was given wrongly, and that has been reported.
    Wrong,
    Is(T, Place),
}

impl<T: Clone> Stated<T> {
    pub fn new(value: Option<T>, place: Place) -> Self {
        value.map_or(Self::Wrong, |value| Self::Is(value, place))
    }

    pub fn value(&self) -> Option<&T> {
        if let Self::Is(value, _) = self { Some(value) } else { None }
    }

    pub fn inherit(&mut self, parent: &Self) {
        if matches!(self, Self::Absent) {
            self.clone_from(parent);
        }
    }
}

pub enum Origin<'a> {
    Declared(Resource<'a>),
    File(Fields<'a>),
}

pub struct Contract<'a> {
    pub iri: Iri,
    pub place: Place,
    pub origin: Origin<'a>,
    pub kind: Stated<Kind>,
    pub subject: Stated<Iri>,
    pub subject_required: Stated<bool>,
    /// An action file's `key_property`.
    pub key: Option<Iri>,
    pub payload: Stated<Iri>,
    pub result: Stated<ResultType>,
    pub max_targets: Stated<usize>,
    pub cache_seconds: Stated<u64>,
    pub refresh: Stated<Iri>,
    /// An action file's. In Turtle it is on the handler.
    pub mirrors: Stated<Iri>,
    pub parent: Stated<Iri>,
    /// The top of its chain of parents, which may be itself.
    pub root: Iri,
}

impl<'a> Contract<'a> {
    pub fn new(iri: Iri, place: Place, origin: Origin<'a>) -> Self {
        let (kind, subject, subject_required, key, payload, result, max_targets, cache_seconds, parent) =
            Default::default();
        Self {
            root: iri.clone(),
            refresh: Stated::Absent,
            mirrors: Stated::Absent,
            iri,
            place,
            origin,
            kind,
            subject,
            subject_required,
            key,
            payload,
            result,
            max_targets,
            cache_seconds,
            parent,
        }
    }

    /// Whether a caller must name a subject, given its class. The workspace is there by default.
    pub fn needs_subject(&self, class: &Class) -> bool {
        self.subject_required.value() == Some(&true) && class.iri != rars::WORKSPACE
    }

    pub fn is_mirror(&self) -> bool {
        match &self.origin {
            Origin::File(_) => self.mirrors.value().is_some(),
            Origin::Declared(node) => node
                .all(&act::HANDLER)
                .any(|handler| Resource { term: handler.value, ..*node }.has(&ontact::MIRRORS)),
        }
    }

    /// After a mistake that hides its parent, what it leaves unsaid is unknown too.
    pub fn orphan(&mut self) {
        self.parent = Stated::Wrong;
        self.kind.inherit(&Stated::Wrong);
        self.subject.inherit(&Stated::Wrong);
        self.payload.inherit(&Stated::Wrong);
        self.result.inherit(&Stated::Wrong);
    }
}
