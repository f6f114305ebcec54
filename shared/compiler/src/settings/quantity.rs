//! Lengths of time and sizes, as people write them.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

use crate::{
    read::Item,
    report::{Place, Report},
};

/// Far below what would overflow a timestamp.
const LONGEST: Duration = Duration::from_secs(100 * 366 * 24 * 3600);

/// `5s`, `1h 30m`, `400d` or ISO 8601's `P3D`. Months and years have no fixed length, and are refused.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let signed = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    signed
        .ok()
        .and_then(|signed| Duration::try_from(signed).ok())
        .filter(|length| !length.is_zero() && *length <= LONGEST)
}

pub fn duration(text: &str, place: &Place, report: &Report) -> Option<Duration> {
    parse_duration(text).or_else(|| {
        report.refuse(
            place,
            format!("`{text}` is not a length of time"),
            "write one such as \"500ms\", \"5s\", \"6h\", \"30d\" or \"P3D\"",
        )
    })
}

impl Item<'_> {
    pub fn duration(self) -> Option<Duration> {
        duration(self.text()?, &self.place(), self.report)
    }

    pub fn bytes(self) -> Option<usize> {
        let text = self.text()?;
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let units = [
            ("", 1),
            ("B", 1),
            ("kB", 1000),
            ("MB", 1_000_000),
            ("GB", 1_000_000_000),
            ("KiB", 1 << 10),
            ("MiB", 1 << 20),
            ("GiB", 1 << 30),
        ];
        let unit = units.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()));
        let size = unit
            .and_then(|(_, size)| number.parse::<usize>().ok()?.checked_mul(size))
            .filter(|size| *size > 0);
        size.or_else(|| {
            self.refuse(
                format!("`{text}` is not a size"),
                "write a number of bytes, or a size such as \"4 MiB\"",
            )
        })
    }
}
