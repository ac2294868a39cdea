//! Parses the ids of Resource Manager's resources and of Entra objects, in the forms in which people paste them.

use std::fmt;

use percent_encoding::percent_decode_str;

use super::entra;
use crate::text::Problem;
use crate::text::{SafeUrl, is_unprintable};

const MAX_BYTES: usize = 4096;
const FORMAT_HINT: &str = "an id looks like /subscriptions/ID/resourceGroups/GROUP/providers/NAMESPACE/TYPE/NAME; `az resource list --output yaml` shows some";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceId {
    /// Decoded, with one leading slash and none trailing.
    path: String,
    /// The query as typed, without the `?`.
    query: String,
}

impl ResourceId {
    pub fn parse(pasted: &str) -> Result<Self, Problem> {
        Self::read(pasted).map_err(|why| {
            Problem::new(format!("{} is not a resource id: {why}", SafeUrl::quote(unquoted(pasted)))).hint(FORMAT_HINT)
        })
    }

    /// Like `parse`, but the error does not quote the text. Use it for text that must not be printed.
    pub fn read(pasted: &str) -> Result<Self, &'static str> {
        let text = unquoted(pasted);
        if text.len() > MAX_BYTES {
            return Err("it is too long");
        }
        if text.contains(['\n', '\r']) {
            return Err("it has several lines; give each id by itself");
        }
        let (path, query, is_portal_link) = locate(text);
        // Joined ids would name a resource that does not exist, which `--deleted` would mistake for a deleted one.
        if holds_a_second_id(&path) {
            return Err("it is several ids joined together; give each by itself");
        }
        let path = percent_decode_str(&path).decode_utf8().map_err(|_| "its percent-encoding is broken")?;
        let path = entra::split_off_key(&path);
        let mut segments: Vec<&str> = path.trim_matches('/').split('/').map(unpadded).collect();
        // A portal link ends with the name of the page that was open.
        if is_portal_link && !segments.len().is_multiple_of(2) {
            segments.pop();
        }
        check_segments(&segments)?;
        if query.contains(is_unprintable) {
            return Err("its query has a control character");
        }
        Ok(Self { path: format!("/{}", segments.join("/")), query: query.to_owned() })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn segments(&self) -> impl Iterator<Item = &str> {
        self.path.split('/').skip(1)
    }

    /// The query's parameters as typed, each as `name=value`.
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.query.split('&').filter(|parameter| !parameter.is_empty())
    }

    pub fn parameter(&self, wanted: &str) -> Option<&str> {
        self.parameters().filter_map(|parameter| parameter.split_once('=')).find_map(|(name, value)| {
            percent_decode_str(name).decode_utf8_lossy().eq_ignore_ascii_case(wanted).then_some(value)
        })
    }

    pub fn subscription(&self) -> Option<&str> {
        let mut segments = self.segments();
        segments.next().filter(|first| first.eq_ignore_ascii_case("subscriptions")).and(segments.next())
    }

    pub fn resource_group(&self) -> Option<&str> {
        let mut segments = self.segments().skip(2);
        segments.next().filter(|third| third.eq_ignore_ascii_case("resourceGroups")).and(segments.next())
    }

    /// The last segment.
    pub fn name(&self) -> &str {
        self.segments().last().unwrap_or_default()
    }

    /// Returns the id of the resource, group or subscription that directly contains this one.
    pub fn parent(&self) -> Option<Self> {
        let mut segments: Vec<&str> = self.segments().collect();
        segments.truncate(segments.len().saturating_sub(if self.ends_in_a_type() { 1 } else { 2 }));
        if let [before @ .., providers, _namespace] = &segments[..]
            && providers.eq_ignore_ascii_case("providers")
        {
            segments.truncate(before.len());
        }
        (!segments.is_empty()).then(|| Self { path: format!("/{}", segments.join("/")), query: String::new() })
    }

    /// Returns the same path in another subscription. `id` is not validated, and must be a single path segment.
    pub fn in_subscription(&self, id: &str) -> Self {
        let rest: String = self.segments().skip(2).flat_map(|segment| ["/", segment]).collect();
        Self { path: format!("/subscriptions/{id}{rest}"), query: self.query.clone() }
    }

    /// Appends one segment to the path. `segment` is not validated, and must be a plain name.
    pub fn child(&self, segment: &str) -> Self {
        Self { path: format!("{}/{segment}", self.path), query: String::new() }
    }

    /// Whether this is a subscription or a resource group.
    pub fn is_scope(&self) -> bool {
        match self.segments().count() {
            2 => self.subscription().is_some(),
            4 => self.subscription().is_some() && self.resource_group().is_some(),
            _ => false,
        }
    }

    /// Returns the top-level resource that this id names or lies below. Returns None outside a resource group.
    pub fn top_resource(&self) -> Option<Self> {
        self.resource_group()?;
        std::iter::successors(Some(self.clone()), Self::parent).find(|id| id.segments().count() == 8)
    }

    /// Returns the scope on which to grant a role: the group, the subscription or the tenant-level resource. That scope
    /// exists before its contents do.
    pub fn role_scope(&self) -> String {
        let length = if self.subscription().is_some() && self.resource_group().is_none() { 2 } else { 4 };
        self.segments().take(length).flat_map(|segment| ["/", segment]).collect()
    }

    /// Whether the id belongs to Microsoft Graph, and not to Resource Manager.
    pub fn is_in_entra(&self) -> bool {
        self.segments().next().and_then(entra::kind).is_some()
    }

    pub fn ends_in_a_type(&self) -> bool {
        !self.segments().count().is_multiple_of(2)
    }

    /// Returns the type, such as `Microsoft.Network/virtualNetworks/subnets`. Resource Manager's own paths, such as a
    /// group's, count as `Microsoft.Resources`.
    pub fn resource_type(&self) -> String {
        let segments: Vec<&str> = self.segments().collect();
        let pairs: Vec<&[&str]> = segments.chunks(2).collect();
        if let Some(kind) = segments.first().and_then(|first| entra::kind(first)) {
            return pairs.iter().skip(1).fold(format!("Microsoft.Graph/{kind}"), |name, pair| name + "/" + pair[0]);
        }
        let is_provider = |pair: &&[&str]| pair[0].eq_ignore_ascii_case("providers");
        // A feature's path names a second provider, as a child of the first.
        let feature_provider = pairs.iter().position(|pair| {
            is_provider(pair) && pair.last().is_some_and(|name| name.eq_ignore_ascii_case("Microsoft.Features"))
        });
        let provider = feature_provider.or_else(|| pairs.iter().rposition(is_provider));
        match provider.map(|at| (pairs[at], &pairs[at + 1..])) {
            Some(([_, namespace], types)) if !types.is_empty() => {
                types.iter().fold((*namespace).to_owned(), |name, pair| name + "/" + pair[0])
            }
            _ => format!("Microsoft.Resources/{}", pairs.last().map_or("", |pair| pair[0])),
        }
    }

    pub fn is_deployment(&self) -> bool {
        !self.ends_in_a_type() && is_deployment_type(&self.resource_type())
    }
}

/// Writes the id with its query, for use in a spec. Messages use [`ResourceId::path`], since a query may hold a secret.
impl fmt::Display for ResourceId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.query.is_empty() { "" } else { "?" };
        write!(out, "{}{separator}{}", self.path, self.query)
    }
}

pub fn is_deployment_type(resource_type: &str) -> bool {
    let kinds = ["Microsoft.Resources/deployments", "Microsoft.Resources/deploymentStacks"];
    kinds.iter().any(|known| resource_type.eq_ignore_ascii_case(known))
}

/// Yields the type, and then each of its parent types.
pub fn lineage(resource_type: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(resource_type), |kind| kind.rsplit_once('/').map(|(parent, _)| parent))
}

fn unpadded(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

/// Removes the quotes of JSON, a shell or a word processor. Only a pair is removed, as a name may end in a quote.
fn unquoted(pasted: &str) -> &str {
    let text = unpadded(pasted);
    let pairs = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];
    let inside = |(open, close)| text.trim_end_matches(',').strip_prefix::<char>(open)?.strip_suffix::<char>(close);
    pairs.into_iter().find_map(inside).map_or(text, unpadded)
}

/// Extracts the path and the query from the text. The third value says whether the text is a portal link, whose path
/// may end in the name of a page.
fn locate(text: &str) -> (String, &str, bool) {
    let lower = text.to_ascii_lowercase();
    let is_url = lower.starts_with("https://") || lower.starts_with("http://");
    if is_url && let Some(workspace) = studio_workspace_id(text) {
        return (workspace, "", false);
    }
    if let Some((_, fragment)) = text.split_once('#').filter(|_| is_url) {
        // Some pages of the portal carry the id as one encoded segment.
        let encoded =
            fragment.split('/').find(|segment| segment.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("%2F")));
        let path = from_root(fragment.split('?').next().unwrap_or_default());
        return (encoded.unwrap_or(path).to_owned(), "", encoded.is_none());
    }
    let (path, query) = text.split_once('?').unwrap_or((text, ""));
    // Git Bash takes a leading slash for a file path, and puts its own folder in front.
    let has_drive = lower.get(1..3).is_some_and(|start| start == ":/" || start == ":\\");
    let path = if is_url || has_drive { from_root(&path.replace('\\', "/")).to_owned() } else { path.to_owned() };
    (path, query, false)
}

/// Extracts the id from a link to Foundry or Machine Learning studio, which has it in the `wsid` parameter. Older links
/// leave the provider out of the id.
fn studio_workspace_id(link: &str) -> Option<String> {
    let query = link.split_once('?')?.1.split('#').next()?;
    let (_, id) = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "wsid")?;
    Some(match id.to_ascii_lowercase().contains("/providers/") {
        true => id.into_owned(),
        false => id.replacen("/workspaces/", "/providers/Microsoft.MachineLearningServices/workspaces/", 1),
    })
}

/// Drops whatever precedes the id in a URL or a file path.
fn from_root(text: &str) -> &str {
    let lower = text.to_ascii_lowercase();
    let start = ["/subscriptions/", "/providers/"].iter().filter_map(|root| lower.find(root)).min();
    start.map(|start| &text[start..]).or_else(|| entra::from_root(text)).unwrap_or(text)
}

/// Whether a separator is followed by another id. A separator alone proves nothing, since some names contain one, as an
/// API revision's does. No name ends in a separator, though.
fn holds_a_second_id(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let starts_an_id = |rest: &str| {
        let rest = rest.trim_start_matches([' ', '\t', '"', '\'']);
        ["/subscriptions/", "/providers/", "https://"].iter().any(|root| rest.starts_with(root))
            || entra::from_root(rest) == Some(rest)
    };
    path.contains(";subscriptions/")
        || path.match_indices([';', ',', ' ', '\t']).any(|(at, _)| starts_an_id(&path[at + 1..]))
}

fn check_segments(segments: &[&str]) -> Result<(), &'static str> {
    let is_at =
        |index: usize, word: &str| segments.get(index).is_some_and(|segment| segment.eq_ignore_ascii_case(word));
    if segments == [""] {
        return Err("it is empty; was a variable unset?");
    }
    if segments.first().and_then(|first| entra::kind(first)).is_some() {
        if segments.get(1).is_some_and(|key| !entra::is_a_key(key)) {
            return Err("an Entra object must be given by its object id, which is a GUID");
        }
    } else if !is_at(0, "subscriptions") && !is_at(0, "providers") {
        return Err("it starts with neither /subscriptions nor /providers");
    }
    for (index, segment) in segments.iter().enumerate() {
        if segment.is_empty() {
            return Err("one of its parts is empty; was a variable unset?");
        }
        // A resource's own name may hold these characters, but a subscription's or a group's may not.
        let is_wrapped = segment.starts_with(['$', '{', '<']) && segment.ends_with([')', '}', '>']);
        if is_wrapped || (index < 4 && segment.contains(['$', '{', '<'])) {
            return Err("it still holds a placeholder or an unexpanded variable");
        }
        if matches!(*segment, "." | "..") || segment.contains(['\\', '%', '?']) || segment.contains(is_unprintable) {
            return Err("it has a character that no name may have");
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const GROUP: &str = "/subscriptions/s/resourceGroups/g";
    const HUB: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualHubs/h";

    #[test]
    fn pasted_forms_give_the_same_id() {
        for pasted in [
            HUB[1..].to_owned(),
            format!("{HUB}/"),
            format!(" \"{HUB}\",\r\n"),
            format!("/{HUB}"),
            format!("\u{feff}{HUB}"),
            format!("C:/Program Files/Git{HUB}"),
            format!("C:\\Git{}", HUB.replace('/', "\\")),
            format!("https://management.azure.com:443{HUB}?api-version=1"),
            format!("https://portal.azure.com/?l=de#@contoso.com/resource{HUB}/overview"),
            format!("https://portal.azure.com/#resource{HUB}"),
            format!("https://ml.azure.com/runs?tid=t&wsid={HUB}#metrics"),
            format!("https://ai.azure.com/build/overview?wsid={}&tid=t", HUB.replace('/', "%2F")),
            format!("https://portal.azure.com/#view/Hubs/Blade/~/overview/id/{}/tab/1", HUB.replace('/', "%2F")),
        ] {
            assert_eq!(ResourceId::parse(&pasted).unwrap().path(), HUB, "{pasted}");
        }
    }

    #[test]
    fn an_older_studio_link_gets_its_provider() {
        let id = ResourceId::parse(&format!("https://ml.azure.com/?wsid={GROUP}/workspaces/lab")).unwrap();
        assert_eq!(id.resource_type(), "Microsoft.MachineLearningServices/workspaces");
    }

    #[test]
    fn invalid_ids_are_refused_with_a_reason() {
        for (text, why) in [
            ("hub".to_owned(), "neither"),
            ("https://portal.azure.com/#/providers/".to_owned(), "neither"),
            (String::new(), "empty"),
            (HUB.replace("/g/", "//"), "unset"),
            (format!("{HUB}\n{HUB}"), "several lines"),
            (format!("{HUB};{HUB}"), "several ids"),
            (format!("{HUB}, \"{HUB}"), "several ids"),
            (format!("{HUB} {HUB}"), "several ids"),
            (HUB.replace("/s/", "/$(sub)/"), "placeholder"),
            (format!("{HUB}/../x"), "character"),
            (format!("{HUB}/%2e%2E"), "character"),
        ] {
            assert!(ResourceId::parse(&text).unwrap_err().reason.contains(why), "{text}");
        }
    }

    #[test]
    fn the_type_of_each_kind_of_path() {
        for (path, expected) in [
            (HUB.to_owned(), "Microsoft.Network/virtualHubs"),
            (format!("{HUB}/bgpConnections"), "Microsoft.Network/virtualHubs/bgpConnections"),
            (format!("{HUB}/providers/Microsoft.Authorization/locks/providers"), "Microsoft.Authorization/locks"),
            (GROUP.to_owned(), "Microsoft.Resources/resourceGroups"),
            (
                "/subscriptions/s/providers/Microsoft.Features/providers/A.B/features/f".to_owned(),
                "Microsoft.Features/providers/features",
            ),
            ("/subscriptions/s/providers/Microsoft.Web".to_owned(), "Microsoft.Resources/providers"),
            ("/providers/Microsoft.Management/managementGroups/m".to_owned(), "Microsoft.Management/managementGroups"),
        ] {
            assert_eq!(ResourceId::parse(&path).unwrap().resource_type(), expected);
        }
    }
}
