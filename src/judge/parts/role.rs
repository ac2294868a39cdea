//! Probes whether the caller's own role assignment has taken effect. A data role is probed as its row in the rule's
//! table says. Any other role is searched for in Resource Manager's list of the caller's permissions. A probe takes
//! several steps, and each answer leads to the next read.

use std::sync::Arc;

use serde_json::Value;

use super::destination::{Destination, Next, probe};
use super::role_actions::texts;
use crate::catalogue::{Proof, RoleRow, Template};
use crate::condition::{TooCostly, text_member};
use crate::judge::rules::lines::first_that_fails;
use crate::judge::subject::Subject;
use crate::model::check::{Need, Relation};
use crate::model::finding::Fact;
use crate::model::not_seen::WhyNotSeen;
use crate::model::question::{Question, RoleStep, TableRow};
use crate::model::read::{ArmRead, Read};
use crate::model::resource_id::ResourceId;
use crate::model::verdict::{ProbeResult, Verdict};

pub const AUTHORIZATION_VERSION: &str = "2022-04-01";
const ITEM: &str = "item";
const ENDPOINT: &str = "endpoint";
/// A container registry enforces these actions itself, whatever Resource Manager lists.
const REGISTRY_ACTIONS: [&str; 3] = ["registries/pull/read", "registries/push/write", "registries/artifacts/delete"];

/// Returns the first read of the probe. `relation` comes from the link, and each later step adds to it.
pub fn first_read(assignment: &Subject<'_>, table: &[Arc<RoleRow>], relation: &Relation) -> Next {
    let text = |name| assignment.property(name)?.as_str().filter(|text| !text.is_empty());
    if text("condition").is_some() {
        return Err(WhyNotSeen::RoleWithCondition);
    }
    let definition = text("roleDefinitionId").and_then(|id| ResourceId::parse(id).ok()).ok_or(WhyNotSeen::NoAddress)?;
    let Some(scope) = text("scope").and_then(|id| ResourceId::parse(id).ok()) else {
        return Err(WhyNotSeen::RoleOnWideScope);
    };
    let mut rows = table.iter().filter(|row| row.roles.values().any(|id| id.eq_ignore_ascii_case(definition.name())));
    if let Some(next) = rows.find_map(|row| first_read_for_row(row, &scope, assignment, relation)) {
        return Ok(next);
    }
    if scope.resource_group().is_none() {
        return Err(WhyNotSeen::RoleOnWideScope);
    }
    let read = ArmRead { is_shared: true, ..ArmRead::with_version(definition, AUTHORIZATION_VERSION) };
    Ok(step(read, "definition", RoleStep::Definition(scope.path().to_owned()), relation))
}

/// Returns the first read for this row of the table, or None if the row is for another kind of scope.
fn first_read_for_row(
    row: &Arc<RoleRow>,
    scope: &ResourceId,
    subject: &Subject<'_>,
    from: &Relation,
) -> Option<Destination> {
    let table_row = TableRow(Arc::clone(row));
    if scope.is_scope() {
        let list = ResourceId::parse(&format!("{}/providers/{}", scope.path(), row.on)).ok()?;
        let read = list.ends_in_a_type().then(|| ArmRead::new(list, subject.catalogue))?;
        return Some(step(read, "scope's resources", RoleStep::Choose(table_row), from));
    }
    let mut ancestors = std::iter::successors(Some(scope.clone()), ResourceId::parent);
    let resource = ancestors.find(|id| id.resource_type().eq_ignore_ascii_case(&row.on))?;
    let scope_type = scope.resource_type().to_lowercase();
    let item_type = format!("{}/{}", row.on, row.item.as_ref().map_or("", |item| &item.kind)).to_lowercase();
    let mut next = step(ArmRead::new(resource, subject.catalogue), "resource", RoleStep::Endpoint(table_row), from);
    if scope_type == item_type {
        next.relation.given.insert(ITEM.to_owned(), scope.name().to_owned());
    } else if !item_type.starts_with(&format!("{scope_type}/")) {
        return None;
    }
    Some(next)
}

fn step(read: ArmRead, called: &str, step: RoleStep, from: &Relation) -> Destination {
    let has_a_name = !read.id.ends_in_a_type() && !matches!(step, RoleStep::Definition(_));
    let relation =
        Relation { called: called.to_owned(), has_a_name, question: Some(Question::Role(step)), ..from.clone() };
    Destination { read: Read::Arm(read), relation, rule: None }
}

/// Returns the verdict of one step, and the next step unless this was the last.
pub fn judge<'a>(
    subject: &Subject<'a>,
    relation: &Relation,
    asked: &'a RoleStep,
) -> Result<(Verdict, Option<Next>), TooCostly> {
    let next = match asked {
        RoleStep::Choose(row) => choose(subject, row, relation)?,
        RoleStep::Endpoint(row) => step_after_resource(subject, row, relation)?,
        RoleStep::Item(row) => {
            let mut relation = relation.clone();
            let first = subject.page().unwrap_or_default().iter().find_map(|item| text_member(item, "name"));
            // A child resource's name may have the form `parent/child`.
            relation
                .given
                .extend(first.and_then(|name| name.rsplit('/').next()).map(|name| (ITEM.into(), name.into())));
            request(subject, &row.0, relation)?
        }
        RoleStep::Definition(scope) => permissions_step(subject, scope, relation),
        RoleStep::Permissions(wanted) => {
            let listed: Vec<Vec<String>> = subject.page().unwrap_or_default().iter().map(rights).collect();
            let verdict = match wanted.iter().all(|rights| listed.contains(rights)) {
                true => Verdict::ready(Fact::Permitted(true), Proof::Serving),
                // Azure does not document that an effective role is always listed exactly as it is defined, so a
                // mismatch proves nothing.
                false => Verdict::pending_as(ProbeResult::Unconfirmed, Fact::Permitted(false)),
            };
            return Ok((verdict, None));
        }
    };
    Ok((Verdict::ready(Fact::Exists, Proof::Exists), Some(next)))
}

/// Chooses the resource to probe. It prefers a resource that supports the probe's request, and then one without a
/// firewall.
fn choose<'a>(list: &Subject<'a>, row: &'a TableRow, from: &Relation) -> Result<Next, TooCostly> {
    let mut candidates = Vec::new();
    for document in list.page().unwrap_or_default() {
        list.budget.spend_on_element()?;
        let resource = Subject { document, ..*list };
        let suits =
            first_that_fails(&resource, &row.0.needs)?.is_none() && !resource.texts(&row.0.endpoint)?.is_empty();
        candidates.extend(Subject::id_in(document).map(|id| ((!suits, resource.is_closed()), id)));
    }
    // Ties are broken by path, since a list's order can change and consecutive polls must probe the same resource.
    Ok(match candidates.iter().min_by_key(|(rank, id)| (rank, id.path())) {
        Some((_, id)) => {
            Ok(step(ArmRead::new(id.clone(), list.catalogue), "resource", RoleStep::Endpoint(row.clone()), from))
        }
        None => Err(WhyNotSeen::NothingToProbe(row.0.on.clone())),
    })
}

fn step_after_resource<'a>(resource: &Subject<'a>, row: &'a TableRow, from: &Relation) -> Result<Next, TooCostly> {
    if let Some(unmet) = first_that_fails(resource, &row.0.needs)? {
        return Ok(Err(WhyNotSeen::Said(unmet.words)));
    }
    let mut relation = Relation { is_closed: resource.is_closed(), ..from.clone() };
    let Some(endpoint) = resource.texts(&row.0.endpoint)?.pop() else {
        return Ok(Err(WhyNotSeen::NoAddress));
    };
    relation.given.insert(ENDPOINT.to_owned(), endpoint);
    let items = row.0.item.as_ref().and_then(|item| item.list.as_ref()).filter(|_| !relation.given.contains_key(ITEM));
    let Some((items, id)) = items.zip(resource.id) else {
        return request(resource, &row.0, relation);
    };
    let list = ArmRead::new(items.split('/').fold(id.clone(), |id, segment| id.child(segment)), resource.catalogue);
    let mut next = step(list, items.rsplit('/').next().unwrap_or_default(), RoleStep::Item(row.clone()), &relation);
    next.relation.may_be_missing = true;
    Ok(Ok(next))
}

fn request<'a>(subject: &Subject<'a>, row: &'a RoleRow, relation: Relation) -> Result<Next, TooCostly> {
    let url: &Template = match &row.item {
        Some(item) if relation.given.contains_key(ITEM) => &item.probe,
        _ => &row.probe,
    };
    let relation = Relation {
        called: ENDPOINT.to_owned(),
        has_a_name: true,
        question: Some(Question::Honoured),
        may_be_missing: false,
        ..relation
    };
    let read =
        probe(&Subject { relation: Some(&relation), ..*subject }, url, &row.request, Some(&row.rule), Need::Probe)?;
    Ok(read.map(|read| Destination { read, relation, rule: Some(Arc::clone(&row.rule)) }))
}

fn permissions_step(definition: &Subject<'_>, scope: &str, from: &Relation) -> Next {
    let blocks = definition.property("permissions").and_then(Value::as_array).ok_or(WhyNotSeen::NoAddress)?;
    if definition.property("type").is_some_and(|kind| kind == "CustomRole") {
        return Err(WhyNotSeen::CustomRole);
    }
    // A service keeps its own copy of who may use its data, which Resource Manager's list does not show.
    let is_registry_action = |action: &str| REGISTRY_ACTIONS.iter().any(|end| action.to_lowercase().ends_with(end));
    let is_for_data =
        |block| texts(block, "dataActions").next().is_some() || texts(block, "actions").any(is_registry_action);
    if blocks.is_empty() || blocks.iter().any(is_for_data) {
        return Err(WhyNotSeen::RoleWithoutProbe);
    }
    let list = ResourceId::parse(&format!("{scope}/providers/Microsoft.Authorization/permissions"));
    let read = ArmRead::with_version(list.map_err(|_| WhyNotSeen::NoAddress)?, AUTHORIZATION_VERSION);
    Ok(step(read, "permission", RoleStep::Permissions(blocks.iter().map(rights).collect()), from))
}

/// Returns everything that a block of permissions allows and forbids, in a form that can be compared.
fn rights(block: &Value) -> Vec<String> {
    let mut rights = Vec::new();
    for list in ["actions", "notActions", "dataActions", "notDataActions"] {
        rights.extend(texts(block, list).map(|right| format!("{list} {}", right.to_lowercase())));
    }
    rights.sort();
    rights.dedup();
    rights
}
