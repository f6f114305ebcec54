//! The name that was most likely meant.

/// More names than this are no help as a list.
const LISTED: usize = 12;

/// The known name within a few slips of `written`, whatever the case and word separators. It is near enough
/// for later checks to read `written` as that name.
pub fn nearest<S: AsRef<str>>(written: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let written = plain(written);
    let allowed = (written.len() / 3).clamp(1, 3);
    let distances = known.into_iter().filter_map(|name| {
        let other = plain(name.as_ref());
        let distance = (other.len().abs_diff(written.len()) <= allowed)
            .then(|| strsim::osa_distance(&written, &other))?;
        (distance <= allowed && distance < written.len().max(1)).then_some((distance, name))
    });
    distances.min_by_key(|(distance, _)| *distance).map(|(_, name)| name)
}

/// Help for an unknown name: the nearest one, or else what there is to choose from.
pub fn suggest<S: AsRef<str>>(written: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let known: Vec<S> = known.into_iter().collect();
    let names = || known.iter().map(AsRef::as_ref);
    let containing =
        || names().find(|name| written.len() > 3 && name.to_lowercase().contains(&written.to_lowercase()));
    match nearest(written, names()).or_else(containing).or_else(|| ontact_model::nearest(written, names())) {
        Some(name) => Some(format!("did you mean `{name}`?")),
        None if (1..=LISTED).contains(&known.len()) => Some(format!("use {}", one_of(names()))),
        None => None,
    }
}

/// "`a`, `b` or `c`".
pub fn one_of<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect();
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} or {last}", rest.join(", ")),
        _ => names.concat(),
    }
}
