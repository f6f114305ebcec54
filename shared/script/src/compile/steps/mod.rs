//! Lays a query's elements out as steps. Whatever needs no call and none of the invocation's own facts is
//! gathered into one read, so that the graph gets it whole.

mod exists;

use std::mem;

use ontact_rdf::OrderedSet;

use crate::{
    Catalog, ScriptError,
    calls::{self, Part},
    locality::Locality,
    outline::{Element, Kind, Query, all_patterns},
    program::{Call, Place, Read, Slot, Step},
    source::{Token, Tokens, text},
    statement::{Pattern, Variables},
};

pub(super) struct Builder<'c> {
    catalog: &'c dyn Catalog,
    variables: Variables,
    locality: Locality,
    steps: Vec<Step>,
    /// SPARQL that has been gathered for the next read.
    gathered: Option<Read>,
    /// The variables that something above may have bound.
    bound: OrderedSet<Slot>,
    errors: Vec<ScriptError>,
}

impl<'c> Builder<'c> {
    pub fn new(catalog: &'c dyn Catalog, variables: Variables, locality: Locality) -> Self {
        let bound = OrderedSet::from_iter([0]);
        Self { catalog, variables, locality, steps: Vec::new(), gathered: None, bound, errors: Vec::new() }
    }

    pub fn finish(self) -> Result<(Vec<Step>, Vec<String>), Vec<ScriptError>> {
        if self.errors.is_empty() { Ok((self.steps, self.variables.into_names())) } else { Err(self.errors) }
    }

    /// Adds a whole query, and returns the variables that it projects.
    pub fn query(&mut self, query: &Query<'_>) -> Vec<Slot> {
        self.group(&query.body);
        let listed =
            query.head.iter().all(|token| token.variable().is_some() || token.is("select") || token.is("*"));
        let columns = self.projection(query.head);
        if !listed || !query.tail.is_empty() {
            self.modify(query);
        }
        columns
    }

    fn modify(&mut self, query: &Query<'_>) {
        self.check_tests(query.head);
        self.check_tests(query.tail);
        let tests = query.head.iter().chain(query.tail).any(|token| token.is("exists"));
        let head = if query.head.is_empty() { "SELECT *".to_owned() } else { text(query.head) };
        self.variables.mentioned(query.tail);
        self.push(Step::Modify {
            head,
            tail: text(query.tail),
            place: if tests { Place::Graph } else { Place::Local },
        });
    }

    fn projection(&mut self, head: Tokens<'_>) -> Vec<Slot> {
        let (mut columns, mut depth, mut all) = (Vec::new(), 0, head.is_empty());
        for (at, token) in head.iter().enumerate() {
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            all |= depth == 0 && token.is("*");
            let named =
                depth == 0 || at.checked_sub(1).and_then(|at| head.get(at)).is_some_and(|word| word.is("as"));
            columns.extend(token.variable().filter(|_| named).map(|name| self.variables.slot(name)));
        }
        if all {
            self.bound.iter().copied().filter(|&slot| slot != 0 && !self.variables.is_hidden(slot)).collect()
        } else {
            columns
        }
    }

    /// A FILTER takes effect before the next call below it or, as in plain SPARQL, at the group's end.
    fn group(&mut self, elements: &[Element<'_>]) {
        let mut filters = Vec::new();
        for element in elements {
            match &element.kind {
                Kind::Filter => filters.push(element.tokens),
                Kind::Triples(patterns) => self.statement(element.tokens, patterns, &mut filters),
                Kind::Bind | Kind::Values => self.gather_text(element.tokens, Place::Local),
                Kind::Opaque => self.gather_text(element.tokens, Place::Graph),
                _ if self.calls(element) => {
                    self.guard(mem::take(&mut filters));
                    self.nested(element);
                }
                _ if self.reads_own_facts(element) => self.nested(element),
                _ => self.gather_text(element.tokens, Place::Graph),
            }
        }
        for filter in filters {
            self.gather_text(filter, Place::Local);
        }
        self.flush();
    }

    /// Whether the element holds a call, or a mistaken attempt at one.
    fn calls(&self, element: &Element<'_>) -> bool {
        let patterns: Vec<Pattern> =
            all_patterns(std::slice::from_ref(element)).into_iter().cloned().collect();
        let mut mistakes = Vec::new();
        let parts = calls::parts(&patterns, self.catalog, &self.variables, &mut mistakes);
        !mistakes.is_empty() || parts.iter().any(|part| matches!(part, Part::Call(_)))
    }

    fn reads_own_facts(&self, element: &Element<'_>) -> bool {
        let patterns = all_patterns(std::slice::from_ref(element));
        patterns
            .iter()
            .filter_map(|pattern| pattern.subject.slot())
            .any(|slot| self.locality.is_possible(slot))
    }

    fn nested(&mut self, element: &Element<'_>) {
        match &element.kind {
            Kind::Optional(group) => {
                self.push(Step::Branch { below: 0 });
                self.group(group);
                self.push(Step::EndOptional);
            }
            Kind::Union(branches) => {
                let (before, mut after) = (self.bound.clone(), self.bound.clone());
                for (below, branch) in branches.iter().enumerate() {
                    self.push(Step::Branch { below });
                    self.group(branch);
                    after.extend(mem::replace(&mut self.bound, before.clone()));
                }
                self.bound = after;
                self.push(Step::EndUnion { branches: branches.len() });
            }
            Kind::Subquery(query) => {
                self.push(Step::Fresh);
                let outer = mem::replace(&mut self.bound, OrderedSet::from_iter([0]));
                self.group(&query.body);
                let columns = self.projection(query.head);
                self.modify(query);
                self.bound = outer;
                self.bound.extend(columns);
                self.push(Step::Join);
            }
            Kind::Triples(_) | Kind::Filter | Kind::Bind | Kind::Values | Kind::Opaque => {}
        }
    }

    fn statement<'t>(&mut self, tokens: Tokens<'t>, patterns: &[Pattern], filters: &mut Vec<Tokens<'t>>) {
        let mut mistakes = Vec::new();
        let mut parts = calls::parts(patterns, self.catalog, &self.variables, &mut mistakes);
        if parts.iter().all(|part| matches!(part, Part::Pattern(_))) {
            self.subjects_first(&mut parts);
        }
        for part in parts {
            match part {
                Part::Pattern(pattern) => self.pattern(&pattern),
                Part::Call(call) => {
                    self.guard(mem::take(filters));
                    self.call(call, &mut mistakes);
                }
            }
        }
        let line = tokens.first().map_or(1, |token| token.line);
        self.errors.extend(mistakes.into_iter().map(|(message, help)| ScriptError { line, message, help }));
    }

    /// The parser puts what is inside `[ … ]` before the pattern that leads to it. One of the invocation's
    /// own nodes must be bound before its properties can be read.
    fn subjects_first(&self, parts: &mut Vec<Part>) {
        let (mut bound, mut ordered) = (self.bound.clone(), Vec::new());
        while !parts.is_empty() {
            let waits = |slot: Slot| self.locality.is_possible(slot) && !bound.contains(&slot);
            let ready = parts
                .iter()
                .position(|part| !matches!(part, Part::Pattern(p) if p.subject.slot().is_some_and(waits)));
            let part = parts.remove(ready.unwrap_or(0));
            if let Part::Pattern(pattern) = &part {
                bound.extend(pattern.slots());
            }
            ordered.push(part);
        }
        *parts = ordered;
    }

    fn pattern(&mut self, pattern: &Pattern) {
        let text = pattern.write(&self.variables);
        let own = pattern.subject.slot().filter(|&slot| self.locality.is_possible(slot));
        let certain = own.is_some_and(|slot| self.locality.is_certain(slot));
        let place = if certain { Place::Local } else { Place::Graph };
        let slots = pattern.slots().collect::<OrderedSet<_>>().into_iter().collect();
        let mut read = Read { text, place, slots, tested: Vec::new() };
        self.bound.extend(pattern.slots());
        match (own, pattern.predicate()) {
            (Some(subject), Some(predicate)) => {
                self.push(Step::Match {
                    subject,
                    predicate: predicate.clone(),
                    object: pattern.object.clone(),
                    read,
                });
            }
            _ if certain => self.push(Step::Read(read)),
            _ => {
                read.tested.extend(own);
                self.gather(read);
            }
        }
    }

    fn call(&mut self, call: Call, mistakes: &mut Vec<calls::Mistake>) {
        let arguments = call.subject.iter().chain(call.payload.iter().map(|(_, value)| value));
        for slot in arguments.filter_map(|argument| argument.slot()) {
            if !self.bound.contains(&slot) && !self.variables.is_hidden(slot) {
                let help = "a script runs in written order: bind it above this call".to_owned();
                mistakes
                    .push((format!("?{} is used before it is bound", self.variables.name(slot)), Some(help)));
            }
        }
        self.bound.extend(call.result.slot());
        self.push(Step::Call(call));
    }

    /// Applies the filters that stand above a call.
    fn guard(&mut self, filters: Vec<Tokens<'_>>) {
        for filter in filters {
            let tested = self.tested(filter);
            for (token, name) in filter.iter().filter_map(|token| Some((token, token.variable()?))) {
                let slot = self.variables.slot(name);
                if !self.bound.contains(&slot) && !tested.contains(&slot) {
                    let help = Some(
                        "a FILTER above a call guards it: bind the variable above, or move the FILTER down"
                            .into(),
                    );
                    self.errors.push(ScriptError {
                        help,
                        ..token.error(format!("?{name} is used before it is bound"))
                    });
                }
            }
            self.gather_text(filter, Place::Local);
        }
    }

    fn gather_text(&mut self, tokens: Tokens<'_>, place: Place) {
        self.check_tests(tokens);
        let (slots, tested) = (self.variables.mentioned(tokens), self.tested(tokens));
        let first_is = |word: &str| tokens.first().is_some_and(|token| token.is(word));
        if first_is("bind") {
            self.bound
                .extend(tokens.iter().rev().find_map(Token::variable).map(|name| self.variables.slot(name)));
        } else if !first_is("filter") && !first_is("minus") {
            self.bound.extend(&slots);
        }
        let place = if Self::tests(tokens).next().is_some() { Place::Graph } else { place };
        let text = if first_is("select") { format!("{{ {} }}", text(tokens)) } else { text(tokens) };
        self.gather(Read {
            text,
            place,
            slots: slots.into_iter().collect(),
            tested: tested.into_iter().collect(),
        });
    }

    fn gather(&mut self, more: Read) {
        let Some(read) = &mut self.gathered else {
            self.gathered = Some(more);
            return;
        };
        read.text = format!("{}\n{}", read.text, more.text);
        if more.place == Place::Graph {
            read.place = Place::Graph;
        }
        read.slots.extend(more.slots);
        read.tested.extend(more.tested);
    }

    fn flush(&mut self) {
        if let Some(mut read) = self.gathered.take() {
            read.slots.sort_unstable();
            read.slots.dedup();
            self.steps.push(Step::Read(read));
        }
    }

    fn push(&mut self, step: Step) {
        self.flush();
        self.steps.push(step);
    }
}
