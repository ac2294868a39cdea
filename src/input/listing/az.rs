//! Reads resources as az, PowerShell, Resource Manager and Resource Graph print them, and plain ids, one per line.

use serde_json::value::RawValue;

use super::append;
use super::raw_json::{Object, is_an_object, parsed};
use super::terraform_ids::starts_like_an_id;
use crate::model::check::FoundBy;
use crate::model::listing::Entry;
use crate::model::resource_id::ResourceId;
use crate::text::Problem;

/// The keys under which Resource Manager and Resource Graph put their lists.
const LISTS: [&str; 2] = ["value", "data"];
/// A resource has some of these fields beside its id. A set of outputs that includes one named `id` rarely has them.
const FIELDS_OF_A_RESOURCE: [&str; 6] =
    ["type", "resourceType", "properties", "provisioningState", "managedBy", "etag"];
const NEXT_PAGE: [&str; 8] = [
    "nextLink",
    "next_link",
    "@odata.nextLink",
    "odata.nextLink",
    "skipToken",
    "$skipToken",
    "skip_token",
    "continuationToken",
];

/// Whether the object holds a list of resources, or wraps a single resource.
pub fn holds_resources(object: &Object<'_>) -> bool {
    let holds_objects = |list: Vec<&RawValue>| list.first().is_some_and(|first| is_an_object(first));
    // A set of outputs may also have a list called `value` or `data`. Other ids beside the list indicate outputs.
    let has_other_ids = object.members().any(|(_, value)| parsed(value).is_some_and(starts_like_an_id));
    wrapped(object).is_some() || (list_in(object).is_some_and(holds_objects) && !has_other_ids) || is_a_page(object)
}

pub fn read_lines(text: &str, entries: &mut Vec<Entry>) -> Result<(), Problem> {
    lines(text).try_for_each(|(number, line)| add(line, &format!("line {number}"), entries))
}

/// The lines that are not blank, with their numbers.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let numbered = (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim));
    numbered.filter(|(_, line)| !line.is_empty())
}

/// Reads each resource's own id. The ids of other resources that it refers to are nested deeper, and are ignored.
pub fn read(json: &RawValue, entries: &mut Vec<Entry>) -> Result<(), Problem> {
    let place = format!("entry {}", entries.len() + 1);
    if let Some(id) = parsed::<String>(json) {
        return add(&id, &place, entries);
    }
    if let Some(elements) = parsed::<Vec<&RawValue>>(json) {
        return elements.into_iter().try_for_each(|element| read(element, entries));
    }
    let object = Object::of(json);
    if is_a_page(&object) {
        return Err(Problem::new("it is one page of a longer list").hint(
            "give the list's own path in place of its ids; for Resource Graph, narrow the query or ask for more rows",
        ));
    }
    if let Some(id) = object.text("id").or_else(|| object.text("resourceId")) {
        return add(&id, &place, entries);
    }
    match (list_in(&object), wrapped(&object)) {
        (Some(list), _) => list.into_iter().try_for_each(|element| read(element, entries)),
        (None, Some(resource)) => read(resource, entries),
        (None, None) => Err(Problem::new(format!("{place} has no `id`"))),
    }
}

fn add(id: &str, place: &str, entries: &mut Vec<Entry>) -> Result<(), Problem> {
    ResourceId::read(id).map_err(|why| Problem::new(format!("{place} is not a resource id: {why}")))?;
    append(entries, [Entry::deployed(id, FoundBy::Deployment)])
}

pub fn is_a_resource(object: &Object<'_>) -> bool {
    let has_an_id = object.text("id").is_some() || object.text("resourceId").is_some();
    has_an_id && FIELDS_OF_A_RESOURCE.iter().any(|field| object.has_key(field))
}

/// Some of az's commands wrap what they created, as in `{"newVNet": {...}}`.
fn wrapped<'a>(object: &Object<'a>) -> Option<&'a RawValue> {
    let (_, only) = object.members().next().filter(|_| object.members().len() == 1)?;
    is_a_resource(&Object::of(only)).then_some(only)
}

fn list_in<'a>(object: &Object<'a>) -> Option<Vec<&'a RawValue>> {
    LISTS.iter().find_map(|name| object.list(name))
}

/// Whether the object is only one page of a longer list. Some services end a list with an empty link instead of
/// omitting the link.
fn is_a_page(object: &Object<'_>) -> bool {
    let Some(list) = list_in(object) else { return false };
    let has_a_next = NEXT_PAGE.iter().filter_map(|name| object.text(name)).any(|link| !link.trim().is_empty());
    let total = ["totalRecords", "total_records"].iter().find_map(|name| parsed::<usize>(object.get(name)?));
    let mut truncated = ["resultTruncated", "result_truncated"].iter().filter_map(|name| object.get(name));
    has_a_next
        || total.is_some_and(|total| total > list.len())
        || truncated.any(|flag| flag.get().trim_matches('"').eq_ignore_ascii_case("true"))
}
