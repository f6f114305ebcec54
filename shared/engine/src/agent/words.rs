//! Reduces text to the words by which it is searched.

use ontact_rdf::OrderedSet;

/// Lower-case stems, with `camelCase` and `snake_case` taken apart.
pub fn words(text: &str) -> OrderedSet<String> {
    let mut spaced = String::new();
    for (before, c) in std::iter::once(' ').chain(text.chars()).zip(text.chars()) {
        spaced.extend((c.is_uppercase() && before.is_lowercase()).then_some(' '));
        spaced.extend(c.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 1).map(stem).collect()
}

fn stem(word: &str) -> String {
    fn without<'w>(word: &'w str, ends: &[&str]) -> &'w str {
        ends.iter().find_map(|end| word.strip_suffix(end).filter(|stem| stem.len() > 2)).unwrap_or(word)
    }
    let singular = if word.ends_with("ss") { word } else { without(word, &["s"]) };
    let mut letters: Vec<char> = without(singular, &["ing", "ed", "e"]).replace('y', "i").chars().collect();
    // So that `pinned` meets `pin`, and `off` doesn't meet `of`.
    if letters.len() > 3 {
        letters.dedup();
    }
    letters.into_iter().collect()
}
