//! The `Link` header's next page (RFC 8288). A call carries its system's credential, so a link is followed
//! only to that system's own scheme, host and port.

use http::{HeaderMap, header::LINK};
use url::Url;

/// The path and query of the next page, without the query parameters named in `secret`.
pub(super) fn next(headers: &HeaderMap, asked: &str, secret: &[&str]) -> Result<Option<String>, String> {
    let unreadable = || "its Link header can't be read".to_owned();
    let mut found = None;
    for value in headers.get_all(LINK) {
        let text = std::str::from_utf8(value.as_bytes()).map_err(|_| unreadable())?;
        found = found.or(next_in(text).ok_or_else(unreadable)?);
    }
    let Some(target) = found else { return Ok(None) };
    let asked = Url::parse(asked).map_err(|_| unreadable())?;
    let next = asked.join(target).map_err(|_| unreadable())?;
    if next.origin() != asked.origin() {
        return Err(format!(
            "its next page is at {}, which is not the system's host",
            next.origin().ascii_serialization()
        ));
    }
    let is_open =
        |pair: &&str| form_urlencoded::parse(pair.as_bytes()).all(|(name, _)| !secret.contains(&&*name));
    let query: Vec<&str> =
        next.query().into_iter().flat_map(|query| query.split('&')).filter(is_open).collect();
    Ok(Some(format!("{}{}{}", next.path(), if query.is_empty() { "" } else { "?" }, query.join("&"))))
}

/// `None` if the header is malformed.
fn next_in(header: &str) -> Option<Option<&str>> {
    let mut rest = header.trim_start_matches([' ', '\t', ',']);
    while !rest.is_empty() {
        let (target, after) = rest.strip_prefix('<')?.split_once('>')?;
        let (parameters, after) = split_unquoted(after, ',');
        let mut parameters = split_unquoted(parameters, ';').1;
        while !parameters.is_empty() {
            let parameter;
            (parameter, parameters) = split_unquoted(parameters, ';');
            let relations =
                parameter.split_once('=').filter(|(name, _)| name.trim().eq_ignore_ascii_case("rel"));
            let mut relations = relations.into_iter().flat_map(|(_, value)| value.split(['"', ' ', '\t']));
            if relations.any(|relation| relation.eq_ignore_ascii_case("next")) {
                return Some(Some(target));
            }
        }
        rest = after.trim_start_matches([' ', '\t', ',']);
    }
    Some(None)
}

fn split_unquoted(text: &str, separator: char) -> (&str, &str) {
    let (mut quoted, mut escaped) = (false, false);
    let is_end = |character| {
        quoted ^= character == '"' && !escaped;
        escaped = quoted && character == '\\' && !escaped;
        character == separator && !quoted
    };
    text.split_once(is_end).unwrap_or((text, ""))
}

/// The scheme, host and port of a system's URL.
pub(super) fn origin(url: &str) -> String {
    Url::parse(url).map_or_else(|_| url.to_owned(), |url| url.origin().ascii_serialization())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(header: &str) -> Result<Option<String>, String> {
        let headers = HeaderMap::from_iter([(LINK, header.parse().unwrap())]);
        next(&headers, "https://api.test/v1/items?key=s", &["key"])
    }

    #[test]
    fn the_next_link_is_found_among_others_and_loses_its_secret() {
        let several = r#"<https://api.test/a>; title="x, <b>; rel=next"; rel=prev, <https://api.test:443/v1/items?ids=1,2&key=s>; REL="last next""#;
        assert_eq!(after(several).unwrap().unwrap(), "/v1/items?ids=1,2");
        assert_eq!(after("<?page=2>; rel=next").unwrap().unwrap(), "/v1/items?page=2");
        assert_eq!(after("</v1/items>; rel=first"), Ok(None));
        assert!(after("/v1/items; rel=next").is_err());
    }

    #[test]
    fn no_link_leads_to_another_host_port_or_scheme() {
        for target in [
            "https://other.test/",
            "//other.test/",
            "https://api.test@other.test/",
            "https://api.test:8443/",
            "http://api.test/",
            r"/\other.test/",
        ] {
            assert!(
                after(&format!("<{target}>; rel=next")).unwrap_err().contains("not the system's host"),
                "{target}"
            );
        }
    }
}
