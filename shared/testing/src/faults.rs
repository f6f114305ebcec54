//! Replays a scenario with one fault at a time, and sees what is left when everything has come to rest.

use std::{io, time::Duration};

use ontact_engine::{Refusal, Reply};
use serde::Serialize;
use serde_json::Value;

use crate::{
    Scenario, Suite,
    host::{Host, on_a_paused_clock},
    play::{Player, id},
    scenario::Deed,
    stubs::{Fault, Point, Stubs},
};

/// The pauses double from a second, so that this many outlast every default timeout.
const PAUSES: u32 = 23;

#[derive(Debug, Serialize)]
pub struct Replays {
    pub count: usize,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    /// An effect would remain that the project has no way to undo, or a run would never end. Otherwise a
    /// person would be called, and could put things right.
    pub hole: bool,
    /// `None` for a cancel once the scenario is over.
    pub fault: Option<Fault>,
    /// The fault and its call, in words.
    pub when: String,
    pub what: String,
}

/// How a replay differs from its scenario.
#[derive(PartialEq)]
enum Change {
    Nothing,
    Call(Point, Fault),
    /// A line of the script.
    Without(usize),
    Cancel,
}

/// Whether it is a hole, and what a person would be told.
type Left = (bool, String);

pub fn replay(suite: &Suite, scenario: &Scenario, calls: &[Point]) -> io::Result<Replays> {
    let left_by = |change| on_a_paused_clock(left_by(suite, scenario, change))?.map_err(io::Error::other);
    // A scenario may itself be about a call for attention.
    let mut anyway = left_by(Change::Nothing)?;
    anyway.retain(|(hole, _)| !hole);
    let mut replays = Replays { count: 0, findings: Vec::new() };
    let mut note = |fault: Option<Fault>, when: String, left: Vec<Left>| {
        let new = left.into_iter().filter(|left| !anyway.contains(left));
        replays.findings.extend(new.map(|(hole, what)| Finding { hole, fault, when: when.clone(), what }));
        replays.count += 1;
    };
    for point in calls {
        for (fault, name) in
            [(Fault::Failure, "a failure"), (Fault::LostReply, "a lost reply"), (Fault::Crash, "a crash")]
        {
            let again =
                if point.earlier > 0 { format!(", call {}", point.earlier + 1) } else { String::new() };
            let when = format!("{name} at {} ({}{again})", point.label, point.route);
            note(Some(fault), when, left_by(Change::Call(point.clone(), fault))?);
        }
    }
    for line in scenario.script.iter().filter(|line| matches!(line.deed, Some(Deed::Event(_)))) {
        note(
            Some(Fault::LostEvent),
            format!("the loss of the event on line {}", line.number),
            left_by(Change::Without(line.number))?,
        );
    }
    note(None, "a cancel afterwards".into(), left_by(Change::Cancel)?);
    Ok(replays)
}

async fn left_by(suite: &Suite, scenario: &Scenario, change: Change) -> Result<Vec<Left>, Refusal> {
    let fault = if let Change::Call(point, fault) = &change { Some((point.clone(), *fault)) } else { None };
    let (mut player, mut left) =
        (Player::new(Host::start(suite, scenario, Stubs::new(scenario, fault))), Vec::new());
    for line in scenario.script.iter().filter(|line| change != Change::Without(line.number)) {
        // After the fault a later line may well be refused.
        drop(player.play(line).await);
        note_attention(&player, &mut left).await?;
    }
    if change == Change::Cancel {
        cancel_all(&player).await?;
    }
    let mut unfinished = Vec::new();
    for pause in 0..PAUSES {
        unfinished = player.runs().await?;
        unfinished.retain(|run| ["running", "compensating", "waiting"].contains(&text(run, "status")));
        if unfinished.is_empty() {
            break;
        }
        tokio::time::sleep(Duration::from_secs(1 << pause)).await;
    }
    note_attention(&player, &mut left).await?;
    // With schedules on, the newest run may only just have begun.
    let stuck = unfinished.iter().filter(|run| text(run, "status") != "waiting" && !scenario.schedules);
    left.extend(stuck.map(|run| (true, format!("a run of {} never ends", text(run, "action")))));
    Ok(left)
}

fn text<'v>(of: &'v Value, key: &str) -> &'v str {
    of.get(key).and_then(Value::as_str).unwrap_or_default()
}

async fn note_attention(player: &Player, left: &mut Vec<Left>) -> Result<(), Refusal> {
    let (engine, inspector, mut cursor) = (player.host.engine(), player.host.inspector("inspector"), None);
    loop {
        let page = engine.tasks(&inspector, cursor.as_deref()).await?;
        for task in page.items.iter().filter(|task| text(task, "kind") == "attention") {
            // An undo that was tried shows its call, and an operator can have it sent again.
            let has_no_undo = text(task, "purpose") == "stuck" && task.pointer("/calls/0").is_none();
            let found = (has_no_undo, text(task, "label").to_owned());
            left.extend((!left.contains(&found)).then_some(found));
        }
        cursor = page.next;
        if cursor.is_none() {
            return Ok(());
        }
    }
}

/// Newest first, so that no undo meets later work. A refusal, as after a pivot, leaves nothing that wasn't declared.
async fn cancel_all(player: &Player) -> Result<(), Refusal> {
    let (host, engine) = (&player.host, player.host.engine());
    let (operator, approver) = (host.inspector("operator"), host.inspector("approver"));
    for run in player.runs().await? {
        if engine.cancel(&operator, &id(&run), "a test".into(), host.wait()).await.is_err() {
            continue;
        }
        if let Some(task) =
            player.view(&id(&run)).await?.pointer("/tasks/0").filter(|task| text(task, "kind") == "approval")
        {
            let yes = Reply { answer: Some("approve".into()), ..Reply::default() };
            engine.answer(&approver, &id(task), yes, host.wait()).await?;
        }
    }
    Ok(())
}
