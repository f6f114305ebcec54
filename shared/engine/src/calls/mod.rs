//! One call to a system: its credentials, one attempt at it, and what the attempts add up to.

mod assemble;
mod attempts;
mod credentials;
mod link;
mod oauth;
mod send;
mod throttle;

pub(crate) use attempts::{Attempts, Rules, Verdict};
pub(crate) use oauth::Tokens;
pub(crate) use send::Dial;
pub(crate) use throttle::Throttles;
