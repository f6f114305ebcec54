//! An action file's steps, and what it writes back and returns.

use ontact_model::{Field, Kind, Returns, Saga, Slot};
use ontact_openapi::Operation;

use super::{
    Contract, Stated,
    file::{checked_name, field_name},
};
use crate::{
    call::{
        self, Calling, Does, Given, Word, WrittenArgument, WrittenCall, WrittenPage, WrittenSaga,
        WrittenStep, WrittenWait,
    },
    context::{Bound, Context},
    read::{Fields, Item},
};

const ANY_STEP: [&str; 4] = ["name", "optional", "when", "redact"];
const CALL: [&str; 6] = ["system", "operation_id", "method", "path", "arg_mapping", "repeatable"];
const CALLING: [&str; 5] = ["compensation", "healing", "pivot", "page", "await"];

pub fn saga(fields: &Fields, contract: &Contract, context: &Context) -> Option<Saga> {
    let writeback = fields.get("writeback_property").and_then(|item| {
        if fields.get("writeback").is_some() {
            return item.refuse(
                "an action has `writeback` or `writeback_property`, not both",
                "move it into `writeback`",
            );
        }
        if contract.kind.value() == Some(&Kind::Query) {
            return item.refuse("only a Mutation can write back", "remove it, or make the action a Mutation");
        }
        let subject @ Bound::Subject(_) = context.subject_of(contract) else { return None };
        Some((item, context.field(subject, field_name(item)?, &item.place())?))
    });
    let listed = fields.required("steps")?;
    if listed.list().is_empty() {
        return listed.refuse("an action needs at least one step", ());
    }
    if listed.list().iter().all(|step| step.node.get("await").is_some()) {
        return listed
            .refuse("an action needs a step that makes a call", "to act on an event alone, use a trigger");
    }
    let whole = |item: Item| vec![WrittenArgument { slot: (String::new(), item.place()), ..argument(item) }];
    let written = WrittenSaga {
        steps: listed.list().into_iter().filter_map(step).collect(),
        writeback: arguments(fields, "writeback"),
        returns: fields
            .get("returns")
            .filter(|item| item.node.entries().next().is_none())
            .map_or_else(|| arguments(fields, "returns"), whole),
        mirrors: if let Stated::Is(class, place) = &contract.mirrors {
            Some((class.clone(), place.clone()))
        } else {
            None
        },
    };
    let returns = match (&contract.result, contract.kind.value()) {
        (Stated::Absent, _) => Returns::Plain,
        (_, Some(Kind::Mutation)) if fields.get("result").is_none() => Returns::Target,
        _ => Returns::ByShape,
    };
    let (saga, operations) = call::saga(&written, returns, contract, context)?;
    writeback.inspect(|(item, field)| check_writeback(*item, field, &saga, &operations));
    Some(Saga { writeback: writeback.map(|(_, field)| field.name.clone()), ..saga })
}

fn check_writeback(item: Item, field: &Field, saga: &Saga, operations: &[Option<Operation>]) {
    let is_named = |slot: &Slot| match slot {
        Slot::Body(path) => path.is_empty() || path.last() == Some(&field.name),
        Slot::Path(name) | Slot::Query(name) | Slot::Header(name) => *name == field.name,
    };
    let is_sent =
        saga.steps.iter().flat_map(|step| &step.call.arguments).any(|argument| is_named(&argument.slot));
    let lacks = |operation: &Option<Operation>| {
        operation.is_some_and(|known| known.response(&[&field.name]).is_err())
    };
    if !is_sent && operations.iter().all(lacks) {
        let help = "the value is the response's field of that name, or else the value sent under that name";
        item.refuse::<()>(
            format!("no step sends or receives `{}`, so there is nothing to write back", field.name),
            help,
        );
    }
}

fn word(item: Item) -> Option<Word> {
    Some((item.string()?, item.place()))
}

fn argument(item: Item) -> WrittenArgument {
    WrittenArgument {
        slot: (item.key.to_owned(), item.place()),
        from: Some((Given::Value(item.node.clone()), item.place())),
    }
}

fn arguments(fields: &Fields, key: &str) -> Vec<WrittenArgument> {
    fields.entries(key).into_iter().map(argument).collect()
}

fn step(item: Item) -> Option<WrittenStep> {
    let (fields, does) = if item.node.get("await").is_some() {
        let fields = item.fields("a step that waits", &[ANY_STEP.as_slice(), &["await"]].concat())?;
        let wait = wait(fields.get("await")?)?;
        (fields, Does::Wait(wait.into()))
    } else {
        let fields = item.fields("a step", &[ANY_STEP.as_slice(), &CALLING, &CALL].concat())?;
        let calling = calling(&fields);
        (fields, Does::Call(calling.into()))
    };
    Some(WrittenStep {
        name: fields.required("name").and_then(|name| checked_name(name.text()?, name)).map(str::to_owned),
        place: item.place(),
        does,
        optional: fields.flag("optional").unwrap_or_default(),
        when: fields.get("when").and_then(word),
        redact: fields.list("redact").into_iter().filter_map(word).collect(),
    })
}

fn calling(fields: &Fields) -> Calling {
    let call = written_call(fields, None);
    let undo = fields.get("compensation").and_then(|item| item.fields("a compensation", &CALL));
    Calling {
        compensation: undo.map(|undo| written_call(&undo, call.system.as_ref())),
        healing: fields.flag("healing").unwrap_or_default(),
        pivot: fields.get("pivot").filter(|item| item.flag() == Some(true)).map(|item| item.place()),
        page: fields.get("page").and_then(|item| Some((page(item)?, item.place()))),
        call,
    }
}

fn wait(item: Item) -> Option<WrittenWait> {
    let fields = item.fields("`await`", &["event", "match", "fail_when", "timeout"])?;
    Some(WrittenWait {
        place: fields.get("match").unwrap_or(item).place(),
        event: fields.required("event").and_then(Item::string),
        matches: arguments(&fields, "match"),
        fail_when: fields.get("fail_when").and_then(word),
        timeout: fields.get("timeout").and_then(Item::duration),
    })
}

fn page(item: Item) -> Option<WrittenPage> {
    match item.node.text() {
        Some(text) if text.eq_ignore_ascii_case("link") => return Some(WrittenPage::Link),
        Some(text) => {
            return item.refuse(
                format!("`page` can't be `{text}`"),
                "write `link` to follow the Link header, or a map of `slot`, `from` and `while`",
            );
        }
        None => {}
    }
    let fields = item.fields("`page`", &["slot", "from", "while"])?;
    let (slot, from) = (fields.required("slot").and_then(word), fields.required("from")?);
    Some(WrittenPage::Cursor {
        slot: slot?,
        from: (from.node.clone(), from.place()),
        more: fields.get("while").and_then(word),
    })
}

/// A compensation that names no system calls its step's.
fn written_call(fields: &Fields, inherited: Option<&Word>) -> WrittenCall {
    let errors = fields.item.report.errors();
    let is_inherited = fields.item.key == "compensation" && fields.get("system").is_none();
    WrittenCall {
        place: fields.item.place(),
        system: if is_inherited { inherited.cloned() } else { fields.required("system").and_then(word) },
        operation_id: fields.get("operation_id").and_then(word),
        method: fields.get("method").and_then(word),
        path: fields.get("path").and_then(word),
        arguments: arguments(fields, "arg_mapping"),
        repeatable: fields.flag("repeatable"),
        is_partial: fields.has_strays() || fields.item.report.errors() > errors,
    }
}
