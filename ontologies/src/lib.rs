//! The vocabulary that every project is compiled against, embedded so that the binary needs no files.

pub mod samples;
pub mod schemas;

/// Each file's name and its Turtle. A term in one of our namespaces exists only if it is a subject here.
pub const VOCABULARY: &[(&str, &str)] = &[
    ("actions.ttl", include_str!("../vocabulary/actions.ttl")),
    ("functions.ttl", include_str!("../vocabulary/functions.ttl")),
    ("agents.ttl", include_str!("../vocabulary/agents.ttl")),
    ("models.ttl", include_str!("../vocabulary/models.ttl")),
    ("anthropic.ttl", include_str!("../vocabulary/anthropic.ttl")),
    ("openai.ttl", include_str!("../vocabulary/openai.ttl")),
    ("work.ttl", include_str!("../vocabulary/work.ttl")),
    ("ontact.ttl", include_str!("../vocabulary/ontact.ttl")),
];
