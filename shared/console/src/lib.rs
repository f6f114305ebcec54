//! The web console: the ES modules and style sheets of `web/`, served as they are written.

/// Changes whenever a file does. It is part of each file's URL, so that browsers can keep them for good.
pub const VERSION: &str = env!("CONSOLE_VERSION");

/// Nothing comes from elsewhere, no text can become markup, and no other site can frame the page. The hash
/// is that of the one script in `index.html`.
pub const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; \
    script-src 'self' 'sha256-rLayOYrc/n8JfjP+SU/2jZYek5y3qNx2kzIJC1B9mwM='; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The one page. It finds its files under `console/VERSION/`, relative to itself.
pub fn page() -> String {
    include_str!("../web/index.html").replace("VERSION", VERSION)
}

/// A file's media type and text.
pub fn file(path: &str) -> Option<(&'static str, &'static str)> {
    let (_, text) = FILES.iter().find(|(name, _)| *name == path)?;
    let media_type = match path.rsplit_once('.')?.1 {
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        _ => "image/svg+xml",
    };
    Some((media_type, text))
}
