//! Reads `--from-file`: an answer as Azure sent it, or as az or PowerShell printed it.

use std::cell::Cell;

use serde_json::{Value, json};

use super::files::Files;
use super::json_file;
use crate::condition::{member, text_member};
use crate::model::read::Saved;
use crate::model::resource_id::ResourceId;
use crate::text::{Problem, file, json};

/// Restoring `properties` at one level doubles the size of everything below it. No rule reads deeper than this.
const MOST_LEVELS: usize = 3;

/// `is_for_a_rule` says that a rule will judge the file, so missing `properties` wrappers are restored. The user's own
/// conditions apply to the file as it is.
pub fn read(path: &str, id: Option<&str>, is_for_a_rule: bool, files: &Files) -> Result<Saved, Problem> {
    let given_id = id.map(ResourceId::parse).transpose()?;
    let parsed =
        files.read(path).map(json_file::without_notices).and_then(|text| json_file::parse_within(text, &files.room));
    let mut document = match parsed.map_err(|problem| problem.within(file::label(path)))? {
        // `az ... list` prints a collection without its wrapper.
        Value::Array(elements) => json!({"value": elements}),
        other => other,
    };
    // The second name of each pair is PowerShell's.
    let text = |names: [&str; 2]| names.iter().find_map(|name| text_member(&document, name));
    let own_id = text(["id", "resourceId"]).and_then(|id| ResourceId::parse(id).ok());
    // `az ... show` may replace the resource's type with a property that is also called `type`.
    let own_type = text(["type", "resourceType"]).filter(|kind| kind.contains('/')).map(str::to_owned);
    let id = given_id.or(own_id.filter(|_| own_type.is_none()));
    let resource_type = id.as_ref().map(ResourceId::resource_type).or(own_type);
    let may_be_list = id.as_ref().map_or(resource_type.is_none(), ResourceId::ends_in_a_type);
    if is_for_a_rule {
        let restore = |resource: &mut Value| restore_wrappers(resource, MOST_LEVELS, &files.room);
        let restored = match document.get_mut("value").and_then(Value::as_array_mut).filter(|_| may_be_list) {
            Some(elements) => elements.iter_mut().try_for_each(restore),
            None => restore(&mut document),
        };
        restored.map_err(|problem| problem.within(file::label(path)))?;
    }
    Ok(Saved { path: path.to_owned(), id, resource_type, document: document.into(), may_be_list })
}

/// az and PowerShell flatten the `properties` object of a resource and of its named children, but a rule's paths go
/// through `properties`. It is not known which members were inside, so each member is kept in both places.
fn restore_wrappers(resource: &mut Value, levels_left: usize, room: &Cell<usize>) -> Result<(), Problem> {
    let is_unwrapped =
        member(resource, "name").or(member(resource, "id")).is_some() && member(resource, "properties").is_none();
    if !is_unwrapped || levels_left == 0 {
        return Ok(());
    }
    let members = resource.as_object_mut().into_iter().flat_map(|members| members.values_mut());
    for child in members.filter_map(Value::as_array_mut).flatten() {
        restore_wrappers(child, levels_left - 1, room)?;
    }
    room.set(room.get().checked_sub(json::weight_of(resource)).ok_or_else(json_file::too_dense)?);
    resource["properties"] = resource.clone();
    Ok(())
}
