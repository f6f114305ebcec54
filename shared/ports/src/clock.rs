//! Time and chance, which a simulation must be able to replace.

use std::{fmt, ops::Add, str::FromStr, time::Duration};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

/// Microseconds since 1970. Displays as RFC 3339.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Time(pub i64);

impl Time {
    pub const NEVER: Self = Self(i64::MAX);

    /// Zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }

    pub fn seconds(self) -> i64 {
        self.0 / 1_000_000
    }

    /// Text that sorts as the times do.
    pub fn sortable(self) -> String {
        format!("{:016x}", self.0.max(0))
    }

    /// Reads an HTTP date, such as `Sat, 02 Jan 2027 10:00:00 GMT`.
    pub fn from_http_date(text: &str) -> Option<Self> {
        jiff::fmt::rfc2822::DateTimeParser::new()
            .parse_timestamp(text)
            .ok()
            .map(|time| Self(time.as_microsecond()))
    }
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_micros().try_into().unwrap_or(i64::MAX)))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        jiff::Timestamp::from_microsecond(self.0).unwrap_or(jiff::Timestamp::MAX).fmt(f)
    }
}

impl FromStr for Time {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse::<jiff::Timestamp>().map(|time| Self(time.as_microsecond()))
    }
}

#[async_trait]
pub trait Clock: Send + Sync {
    fn now(&self) -> Time;

    async fn sleep(&self, duration: Duration);

    /// Unpredictable, since ids are made of it.
    fn random(&self) -> u64;
}
