//! The paths of Entra objects, in the form of the azuread provider's ids and of Microsoft Graph's URLs.

use crate::text::is_guid;

const KINDS: [&str; 3] = ["applications", "servicePrincipals", "groups"];

/// Returns the kind of object that a path's first segment names, in the letter case that Graph uses.
pub fn kind(segment: &str) -> Option<&'static str> {
    KINDS.into_iter().find(|kind| kind.eq_ignore_ascii_case(segment))
}

/// The version of Graph to read a type from. v1.0 leaves service principals out of a group's members and owners.
pub fn version_for(resource_type: &str) -> &'static str {
    let complete_only_in_beta = ["Microsoft.Graph/groups/members", "Microsoft.Graph/groups/owners"];
    if complete_only_in_beta.iter().any(|known| known.eq_ignore_ascii_case(resource_type)) { "beta" } else { "v1.0" }
}

/// Whether the segment picks one object: by its id, or by a key such as `(appId='…')`.
pub fn is_a_key(segment: &str) -> bool {
    is_guid(segment) || (segment.starts_with('(') && segment.ends_with(')'))
}

/// Returns the end of a URL or a file path, starting at the segment that names a kind of object.
pub fn from_root(text: &str) -> Option<&str> {
    let names_a_kind = |rest: &&str| rest[1..].split(['/', '(']).next().and_then(kind).is_some();
    text.match_indices('/').map(|(slash, _)| &text[slash..]).find(names_a_kind)
}

/// Moves a key in parentheses into a segment of its own, where an id would be: `/applications(appId='…')` becomes
/// `/applications/(appId='…')`.
pub fn split_off_key(path: &str) -> String {
    match path.trim_start_matches('/').split_once('(') {
        Some((first, rest)) if kind(first).is_some() => format!("/{first}/({rest}"),
        _ => path.to_owned(),
    }
}
