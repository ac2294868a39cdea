//! The reads that decide how long to wait for a new role assignment: the role's definition, and then Azure's access
//! check.
//!
//! The access check has no published specification, so an answer that is not exactly as expected is treated as no
//! answer.

use serde_json::{Value, json};

use super::destination::Destination;
use super::role::AUTHORIZATION_VERSION;
use super::role_actions::{Permissions, only_reads};
use crate::catalogue::{Proof, ROLE_FACTS, RoleTimes};
use crate::condition::{member, text_member};
use crate::judge::age::signed;
use crate::judge::history::History;
use crate::judge::subject::Subject;
use crate::model::check::{Need, Relation};
use crate::model::finding::Fact;
use crate::model::policy::Timing;
use crate::model::question::{Question, RoleWaitStep};
use crate::model::read::{ArmRead, Body, BodySource, Method, Read, Version};
use crate::model::resource_id::ResourceId;
use crate::model::role::{Access, Assignment, Definition, NewRole, RoleWait};
use crate::model::verdict::{Clue, Verdict};
use crate::text::cut;

/// The API version that AKS uses for the access check, according to the source of kubeguard/guard.
const ACCESS_CHECK_VERSION: &str = "2018-09-01-preview";
/// Earlier versions leave out a registry's `roleAssignmentMode`.
const REGISTRY_VERSION: &str = "2025-11-01";
const LEGACY_REGISTRY_ROLES: [&str; 3] = ["AcrPull", "AcrPush", "AcrDelete"];
const MAX_NAME_LENGTH: usize = 120;

/// Returns None unless the document is a role assignment.
pub fn assignment(subject: &Subject<'_>) -> Option<Assignment> {
    let text = |name| subject.property(name)?.as_str();
    let role_id = ResourceId::read(text("roleDefinitionId")?).ok()?.name().to_owned();
    let scope = text("scope").map(str::to_owned).or_else(|| Some(subject.id?.parent()?.path().to_owned()))?;
    let role_name = ROLE_FACTS.name_of(&role_id).map(str::to_owned);
    Some(Assignment { role_id, role_name, principal: cut(text("principalId")?, MAX_NAME_LENGTH), scope })
}

/// Returns the first reads for a role assignment. An old assignment needs none, unless its scope is a container
/// registry.
pub fn first_reads(subject: &Subject<'_>, assignment: &Assignment, history: &mut History) -> Vec<Destination> {
    let timing = &subject.policy.timing;
    let is_known = history.role.as_ref().is_some_and(|role| role.definition.name.is_some());
    let role = history.role.get_or_insert_with(|| {
        let times = times(ROLE_FACTS.times_by_id(&assignment.role_id), timing);
        Box::new(RoleWait { definition: Definition { times, ..Definition::default() }, ..RoleWait::default() })
    });
    let longest =
        if is_known || timing.is_settle_given { role.definition.times.longest } else { ROLE_FACTS.longest_of_all() };
    let created =
        history.written.map(|time| time.run_offset).filter(|time| *time + signed(longest) > signed(subject.now));
    let definition_read = created.and_then(|created| {
        let new_role = NewRole {
            assignment: assignment.clone(),
            created,
            has_a_condition: subject.property("condition").and_then(Value::as_str).is_some_and(|text| !text.is_empty()),
            is_the_callers: subject.caller.is_some_and(|caller| caller.eq_ignore_ascii_case(&assignment.principal)),
            is_allowed: role.access == Access::Allowed,
        };
        let id = ResourceId::read(subject.property("roleDefinitionId")?.as_str()?).ok()?;
        let read = ArmRead { is_shared: true, ..ArmRead::with_version(id, AUTHORIZATION_VERSION) };
        Some(step(read, "definition", RoleWaitStep::Definition(Box::new(new_role))))
    });
    definition_read.into_iter().chain(registry_read(assignment)).collect()
}

/// Returns a read of the container registry that is the assignment's scope, if the role is one that a registry with
/// attribute-based access ignores.
fn registry_read(assignment: &Assignment) -> Option<Destination> {
    assignment.role_name.as_deref().filter(|name| LEGACY_REGISTRY_ROLES.contains(name))?;
    let is_a_registry =
        |id: &ResourceId| id.resource_type().eq_ignore_ascii_case("Microsoft.ContainerRegistry/registries");
    let read = ArmRead::with_version(ResourceId::read(&assignment.scope).ok().filter(is_a_registry)?, REGISTRY_VERSION);
    Some(step(ArmRead { is_shared: true, ..read }, "registry", RoleWaitStep::Registry))
}

/// A `--settle` from the user replaces both the usual and the longest time.
fn times(service_times: RoleTimes, timing: &Timing) -> RoleTimes {
    let given = timing.settle.unwrap_or_default();
    if timing.is_settle_given { RoleTimes { usually: given, longest: given } } else { service_times }
}

fn step(read: ArmRead, called: &str, step: RoleWaitStep) -> Destination {
    let question = Some(Question::RoleWait(step));
    let relation = Relation { called: called.to_owned(), need: Need::Clue, question, ..Relation::default() };
    Destination { read: Read::Arm(read), relation, rule: None }
}

/// Returns the verdict on one step, and the next step if one is due.
pub fn judge(subject: &Subject<'_>, asked: &RoleWaitStep) -> (Verdict, Option<Destination>) {
    let (clues, next) = match asked {
        RoleWaitStep::Definition(role) => judge_definition(subject, role),
        RoleWaitStep::AccessCheck(actions) => {
            (vec![Clue::Access(access(subject.document, actions).unwrap_or(Access::Unavailable))], None)
        }
        RoleWaitStep::Registry => {
            let mode = subject.property("roleAssignmentMode").and_then(Value::as_str).unwrap_or_default();
            (vec![Clue::RegistryIgnoresRole(mode.eq_ignore_ascii_case("AbacRepositoryPermissions"))], None)
        }
    };
    (Verdict { clues, ..Verdict::ready(Fact::Exists, Proof::Exists) }, next)
}

fn judge_definition(subject: &Subject<'_>, role: &NewRole) -> (Vec<Clue>, Option<Destination>) {
    let permissions = Permissions(subject.property("permissions").and_then(Value::as_array).map_or(&[], Vec::as_slice));
    let (data_actions, scope) = (permissions.data_actions(), ResourceId::read(&role.assignment.scope).ok());
    let covers_many_resources = scope.as_ref().is_none_or(|scope| scope.top_resource().is_none());
    let definition = Definition {
        name: Some(cut(
            subject.property("roleName").and_then(Value::as_str).unwrap_or(&role.assignment.role_id),
            MAX_NAME_LENGTH,
        )),
        times: times(ROLE_FACTS.times_for(&data_actions), &subject.policy.timing),
        is_broad: !data_actions.is_empty()
            && (covers_many_resources || !data_actions.iter().all(|action| only_reads(action))),
        is_for_data_of_a_management_group: !data_actions.is_empty()
            && scope.as_ref().is_none_or(|scope| scope.subscription().is_none()),
    };
    let has_reached = |age| role.created + signed(age) <= signed(subject.now);
    // The access check counts against the caller's read limit, so it is sent only once its answer can end the wait.
    let is_due = has_reached(definition.times.usually) || (role.is_the_callers && definition.is_broad);
    let is_due = is_due && !role.is_allowed && !has_reached(definition.times.longest);
    let is_unconditional = |_: &_| !role.has_a_condition && !permissions.has_a_condition();
    let request = scope.filter(is_unconditional).and_then(|scope| access_check(role, &scope, permissions));
    let mut clues = vec![Clue::RoleDefinition(definition)];
    clues.extend(request.is_none().then_some(Clue::Access(Access::Unavailable)));
    (clues, request.filter(|_| is_due))
}

fn access_check(role: &NewRole, scope: &ResourceId, permissions: Permissions<'_>) -> Option<Destination> {
    let actions = Some(permissions.actions_to_check(scope)).filter(|actions| !actions.is_empty())?;
    let is_for_data = !permissions.data_actions().is_empty();
    let body = json!({
        "Subject": {"Attributes": {"ObjectId": role.assignment.principal}},
        "Actions": actions.iter().map(|action| json!({"Id": action, "IsDataAction": is_for_data})).collect::<Vec<_>>(),
        "Resource": {"Id": scope.path()},
    });
    let read = ArmRead {
        method: Method::Post,
        version: Version::Given(ACCESS_CHECK_VERSION.to_owned()),
        body: Some(Body { text: body.to_string().into(), source: BodySource::Rule }),
        ..ArmRead::with_version(
            scope.child("providers").child("Microsoft.Authorization").child("checkAccess"),
            ACCESS_CHECK_VERSION,
        )
    };
    Some(step(read, "access check", RoleWaitStep::AccessCheck(actions)))
}

/// Returns None unless the answer has a known decision for each action. An action that a deny assignment covers is
/// ignored, unless all of them are covered.
fn access(answer: &Value, actions: &[String]) -> Option<Access> {
    let (mut access, mut denied_by) = (None, "");
    for action in actions {
        let is_for_action =
            |decision: &&Value| text_member(decision, "actionId").is_some_and(|id| id.eq_ignore_ascii_case(action));
        let decision = answer.as_array()?.iter().find(is_for_action)?;
        let deny_assignment =
            member(decision, "denyAssignment").filter(|deny| deny.as_object().is_some_and(|keys| !keys.is_empty()));
        match (text_member(decision, "accessDecision")?.to_lowercase().as_str(), deny_assignment) {
            ("allowed", _) => access = access.or(Some(Access::Allowed)),
            ("notallowed", None) => access = Some(Access::NotAllowed),
            ("notallowed" | "denied", Some(deny)) => {
                denied_by = text_member(deny, "name").or(text_member(deny, "id")).unwrap_or_default()
            }
            _ => return None,
        }
    }
    Some(access.unwrap_or_else(|| Access::Denied(cut(denied_by, MAX_NAME_LENGTH))))
}
