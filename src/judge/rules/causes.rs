//! Extracts the causes of a failure from an answer.

use std::collections::HashSet;

use super::lines::layers;
use crate::condition::TooCostly;
use crate::judge::subject::Subject;
use crate::model::check::{Check, Need};
use crate::model::related::{Cause, CauseKind, Explanation};
use crate::model::resource_id::ResourceId;
use crate::model::service_error::ServiceError;
use crate::model::verdict::{State, Verdict};

/// Adds the answer's causes to the verdict. A cause that names no target is attributed to `whole`.
pub(in crate::judge) fn add(
    subject: &Subject<'_>,
    whole: Option<&ResourceId>,
    verdict: &mut Verdict,
) -> Result<(), TooCostly> {
    if verdict.state == State::Pending && subject.relation.is_some_and(|relation| relation.need == Need::Informing) {
        return add_targets_in_progress(subject, verdict);
    }
    if verdict.state != State::Failed {
        return Ok(());
    }
    for source in layers(subject)?.into_iter().flat_map(|layer| &layer.causes) {
        for each in subject.each(source.each.as_ref())? {
            let named = match &source.target {
                Some(path) => each.elements(path)?.find_map(|value| value.as_str()),
                None => None,
            };
            let target = named.or(if source.target.is_some() { whole } else { subject.id }.map(ResourceId::path));
            let mut errors = Vec::new();
            for error in each.elements(&source.error)? {
                subject.budget.spend_on_copy(error)?;
                errors.extend(subject.error(error).innermost().into_iter().filter(|error| !error.is_empty()));
            }
            // The resource that failed is reported even if Azure gives no reason.
            if errors.is_empty() && named.is_some() {
                errors.push(ServiceError::default());
            }
            let kind = if source.target.is_some() { CauseKind::Failure } else { CauseKind::Summary };
            let target = target.unwrap_or_default();
            verdict.causes.extend(errors.into_iter().map(|error| Cause { target: target.to_owned(), error, kind }));
        }
    }
    // The causes repeat Azure's error without its wrappers, so the error itself is dropped.
    if !verdict.causes.is_empty() {
        verdict.finding.said.clear();
    }
    Ok(())
}

/// Adds the resources that are still being deployed. An unfinished operation names its resource in the same field as a
/// failed one.
fn add_targets_in_progress(subject: &Subject<'_>, verdict: &mut Verdict) -> Result<(), TooCostly> {
    let sources = layers(subject)?.into_iter().flat_map(|layer| &layer.causes).filter(|source| source.each.is_none());
    for path in sources.filter_map(|source| source.target.as_ref()) {
        let cause = |target| Cause { target, error: ServiceError::default(), kind: CauseKind::UnderWay };
        verdict.causes.extend(subject.texts(path)?.into_iter().map(cause));
    }
    Ok(())
}

/// Collects Azure's errors from the informing reads that name no cause.
pub fn explanations(explaining_reads: &[(&Check, &Verdict)]) -> Vec<Explanation> {
    let explanation = |(check, verdict): &(&Check, &Verdict)| {
        let said = Some(verdict.finding.azure_errors()).filter(|said| !said.is_empty() && verdict.causes.is_empty())?;
        Some(Explanation { called: check.relation()?.called.clone(), said: said.to_vec() })
    };
    explaining_reads.iter().filter_map(explanation).collect()
}

/// Returns the most specific causes that are known. `own` holds the causes from the check's own answers.
pub fn most_specific(own: &[Cause], explaining_reads: &[(&Check, &Verdict)]) -> Vec<Cause> {
    let found: Vec<(String, &[Cause])> =
        explaining_reads.iter().map(|(check, verdict)| (check.read.target(), &verdict.causes[..])).collect();
    let owner = |path: &str| path.rsplit_once('/').map(|(owner, _)| owner.to_lowercase());
    let examined: HashSet<String> =
        found.iter().filter(|(_, causes)| !causes.is_empty()).filter_map(|(path, _)| owner(path)).collect();
    // Another read has examined the failed target, such as a nested deployment, and found causes inside it.
    let is_explained_below = |cause: &Cause, source: &str| {
        let target = cause.target.to_lowercase();
        examined.contains(&target) && owner(source) != Some(target)
    };
    let mut exact = Vec::new();
    for (source, causes) in [("", own)].into_iter().chain(found.iter().map(|(path, causes)| (path.as_str(), *causes))) {
        exact.extend(
            causes.iter().filter(|cause| cause.kind != CauseKind::Summary && !is_explained_below(cause, source)),
        );
    }
    if exact.iter().all(|cause| cause.kind == CauseKind::UnderWay) {
        exact.extend(own);
    }
    let mut seen = HashSet::new();
    exact.retain(|cause| seen.insert((&cause.target, &cause.error.code, &cause.error.message)));
    exact.into_iter().cloned().collect()
}
