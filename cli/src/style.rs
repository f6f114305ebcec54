//! Colour. [`say`](crate::output::say) takes it out again for a pipe, and under `NO_COLOR`.

use anstyle::{AnsiColor, Style};

#[derive(Clone, Copy)]
pub enum Tone {
    Good,
    Bad,
    Waiting,
    Heading,
}

pub fn paint(tone: Tone, text: &str) -> String {
    let style = match tone {
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Bad => AnsiColor::Red.on_default().bold(),
        Tone::Waiting => AnsiColor::Yellow.on_default(),
        Tone::Heading => Style::new().bold(),
    };
    format!("{style}{text}{style:#}")
}

/// A status or a verdict, in its colour. It may be padded.
pub fn status(word: &str) -> String {
    match word.trim_end() {
        "succeeded" | "allowed" | "ok" => paint(Tone::Good, word),
        "failed" | "partial" | "needs_attention" | "denied" | "FAILED" => paint(Tone::Bad, word),
        "waiting" | "running" | "compensating" => paint(Tone::Waiting, word),
        _ => word.to_owned(),
    }
}
