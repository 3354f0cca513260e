//! "Did you mean" suggestions.

/// The candidate that is the fewest edits from `name`, ignoring case; the first one on a tie.
pub fn nearest_name<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let name = name.to_lowercase();
    candidates.into_iter().min_by_key(|other| strsim::osa_distance(&name, &other.to_lowercase()))
}
