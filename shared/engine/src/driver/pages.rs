//! A listing's pages. Each is written to the graph as it comes and then forgotten, and a commit between two
//! pages lets any worker go on from there.

use std::time::Duration;

use ontact_model::{Action, Paging, Saga, source::Scope};
use ontact_ports::{Time, graph::Change};
use serde_json::{Map, Value};

use super::{Driver, Flow, Halt, Step, astray, conclude::say, mirrored, saga::sources, top};
use crate::{
    known::Known,
    provenance::Authorship,
    records::{Conclusion, Edit, Failure, Frame, Happening, Listed, Listing, State},
};

/// The most results that a run returns from a listing. The graph has them all.
const RETURNED: usize = 1000;
/// The most that a script or an agent is given.
const PASSED_ON: usize = 10_000;

impl Frame {
    pub(super) fn listing(&mut self) -> Result<&mut Listing, Halt> {
        if let State::Calling { listing: Some(listing), .. } = &mut self.state {
            Ok(listing)
        } else {
            Err(astray())
        }
    }
}

/// The cursor of the page after this response, if there is one. `count` includes this page.
fn following(
    paging: Option<&Paging>,
    response: &Value,
    listing: &Listing,
    count: Listed,
) -> Result<Option<Value>, String> {
    if response.is_null() {
        return Err("its response is empty".into());
    }
    let cursor = match paging {
        None => return Ok(None),
        Some(Paging::Link) => return Ok(listing.link.clone().map(Value::from)),
        Some(Paging::Cursor(cursor)) => cursor,
    };
    let locals =
        [("response", response.clone()), ("pages", count.pages.into()), ("records", count.records.into())];
    let locals: Map<_, _> = locals.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    let next = Scope::with_locals(&locals, |scope| scope.try_get(&cursor.from));
    let next = next
        .map(|next| next.filter(|next| next != ""))
        .map_err(|cause| format!("{} can't be evaluated ({cause})", cursor.from));
    let Some(more) = &cursor.more else { return next };
    match Scope::with_locals(&locals, |scope| scope.test(more)) {
        Ok(true) => {
            next?.map(Some).ok_or_else(|| format!("`{more}` is true, and {} has no value", cursor.from))
        }
        Ok(false) => Ok(None),
        Err(cause) => Err(format!("`{more}` can't be evaluated ({cause})")),
    }
}

impl Driver<'_> {
    /// `conclusion` is the page in hand, which has passed the contract.
    pub(super) async fn take_page(&mut self, action: &Action, saga: &Saga, conclusion: Conclusion) -> Step {
        let (engine, step) = (self.engine(), saga.steps.last().ok_or_else(astray)?);
        let Conclusion { edits, typed, output, .. } = conclusion;
        let (nested, rows) = (self.target.stack.len() > 1, self.snapshot.project().limits.rows);
        let mark = self.mark(action, saga)?;
        let response =
            sources(self).and_then(|scope| scope.responses?.get(&step.name)).unwrap_or(&Value::Null);
        let Some(State::Calling { listing: Some(listing), began, .. }) =
            self.target.stack.last().map(|frame| &frame.state)
        else {
            return Err(astray());
        };
        let count = Listed {
            pages: listing.count.pages + 1,
            records: listing.count.records + output.results.len(),
            removed: 0,
        };
        let fail = |code, why: String| {
            Halt::Failed(Failure::new(
                code,
                format!("the listing of {} stops at page {}: {why}", action.name, count.pages),
            ))
        };
        let next = following(step.call.page.as_ref(), response, listing, count)
            .map_err(|why| fail("listing_incomplete", why))?;
        if let Some(class) = saga.mirrors.as_ref().and_then(|class| self.snapshot.class(class)) {
            mirrored::check_page(class, response, &output.results)
                .and_then(|()| {
                    if next.is_none() {
                        mirrored::check_end(step.call.page.as_ref(), response)
                    } else {
                        Ok(())
                    }
                })
                .map_err(|why| fail("listing_incomplete", why))?;
        }
        if next.as_ref().is_some_and(|next| listing.has_had(next)) {
            return Err(fail("listing_incomplete", "it leads to a page that has been read already".into()));
        }
        if count.records.max(count.pages) > rows {
            return Err(fail(
                "too_large",
                format!("it has more than {rows} records or pages (the limit `rows`)"),
            ));
        }
        if nested && count.records > PASSED_ON {
            return Err(fail(
                "too_large",
                format!(
                    "a script or an agent is given {PASSED_ON} records at most; sync them on a schedule, and read the graph"
                ),
            ));
        }

        let mut change = Change { add: typed, ..Change::default() };
        let listed = output
            .nodes
            .iter()
            .flatten()
            .filter_map(|node| node.as_iri())
            .collect::<ontact_rdf::OrderedSet<_>>();
        change.assign.extend(
            mark.iter().flat_map(|mark| listed.iter().map(|subject| mark.on(subject, listing.began))),
        );
        self.write_part(action, change, &edits, *began).await?;

        let frame = top(&mut self.target)?;
        let listing = frame.listing()?;
        listing.turn_page(output.results.len(), next);
        listing.output.take_if(|_| !nested && count.records > RETURNED);
        if let Some(all) = &mut listing.output {
            all.results.extend(output.results);
            all.nodes =
                output.nodes.map(|nodes| all.nodes.take().into_iter().flatten().chain(nodes).collect());
        }
        let complete = listing.complete;
        let State::Calling { effect, next, began, .. } = &mut frame.state else { return Err(astray()) };
        effect.responses.remove(&step.name);
        (*next, *began) = (*next - usize::from(!complete), engine.now());
        self.hold(Duration::ZERO).await?;
        Ok(Flow::Go)
    }

    /// Writes one page, or one batch of removals, with provenance of its own.
    pub(super) async fn write_part(
        &mut self,
        action: &Action,
        mut change: Change,
        edits: &[Edit],
        stamp: Time,
    ) -> Result<(), Halt> {
        let (head, target) = (&self.session.head, &self.target);
        let place = (head.number.unwrap_or(0), target.invocations);
        Authorship { run: &head.run, place, action: &action.iri, say: say(target), undo: None, locked: None }
            .write(&mut change, edits, stamp);
        self.engine().ports.graph.apply(&change).await?;
        self.target.invocations += 1;
        self.known = Known::default();
        Ok(())
    }

    pub(super) async fn end_listing(&mut self, action: &Action, saga: &Saga) -> Step {
        if let Some(mark) = self.mark(action, saga)?
            && let Some(flow) = self.prune(action, &mark).await?
        {
            return Ok(flow);
        }
        let frame = top(&mut self.target)?;
        let listing = frame.listing()?;
        let (count, output, stamp) = (listing.count, listing.output.take(), listing.began);
        if output.is_none() {
            frame.ticket = None;
            self.target.reason = Some(format!(
                "all {} records are in the graph; a run returns none when there are more than {RETURNED}",
                count.records
            ));
        }
        self.target.listed = Some(count);
        let Listed { pages, records, removed } = count;
        self.session.note(
            Happening::Listed,
            format!("{}: {records} records in {pages} pages, {removed} removed", action.name),
        );
        self.conclude(Conclusion { stamp, output: output.unwrap_or_default(), ..Conclusion::default() }, None)
            .await
    }
}
