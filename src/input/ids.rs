//! Reads `--ids` as az does, and decides which of the piped ids count as named by the user.

use std::collections::HashSet;

use super::files::Files;
use super::listing::piped::{Piped, lines};
use super::options::{Options, is_on};
use crate::model::listing::{Entry, matches};
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::plan::MAX_CHECKS;
use crate::text::{Pattern, Problem, file};

const HINT: &str = "pipe in one id a line, the JSON of az, `azd env refresh`, `azd show` or `pulumi stack export`, \
                    or the outputs of Terraform, Pulumi or azd";

impl Options {
    /// Moves the ids of `--ids` to `resource_id`. Piped outputs, and the resources that a tool manages, go to `piped`.
    pub fn gather_ids(&mut self, files: &Files) -> Result<(), Problem> {
        for text in self.ids.take().unwrap_or_default() {
            match text.trim() {
                "-" | "@-" => {
                    let piped = files.read("-").and_then(Piped::read);
                    let mut piped = piped.map_err(|problem| problem.within(file::label("-")).or_hint(HINT))?;
                    self.add_ids(std::mem::take(&mut piped.ids).iter().map(Entry::id));
                    self.piped = Some(piped).filter(|piped| *piped != Piped::default());
                }
                // Several lines come from a quoted variable that holds the output of `az ... --output tsv`.
                _ if text.contains('\n') => self.add_ids(lines(&text).map(|(_, line)| line)),
                _ => self.add_ids([text.as_str()]),
            }
        }
        Ok(())
    }

    /// Adds the piped entries that count as named by the user to `resource_id`. Returns the other entries, which are
    /// treated like the resources of a Terraform state. `options` are this check's merged options.
    pub fn split_named_and_listed(&mut self, piped: Piped, options: &Self) -> Vec<Entry> {
        let (named, mut listed) = match options.is_for_named_resources() {
            true => ([piped.outputs, piped.managed].concat(), Vec::new()),
            false => (piped.outputs, piped.managed),
        };
        // A bad pattern is reported with the check's policy.
        let exclude: Vec<_> = options.exclude.iter().flatten().filter_map(|text| Pattern::parse(text).ok()).collect();
        let is_a_teardown = !options.teardowns().is_empty();
        let mut seen = HashSet::new();
        for entry in named {
            match &entry {
                // Excluded and skipped entries stay in the list, so that the run reports them.
                _ if matches(&exclude, entry.id(), entry.address()) => listed.push(entry),
                Entry::Skipped(_) | Entry::Deleted { .. } => listed.push(entry),
                // This entry is read through another resource, which may outlive it.
                Entry::Deployed { id, address, is_a_part: true, .. } if is_a_teardown => {
                    listed.push(Entry::Skipped(NotSeen::resource(id, WhyNotSeen::PartInATeardown).at(address.clone())));
                }
                Entry::Deployed { id, .. } if seen.insert(id.to_lowercase()) => self.add_ids([id.as_str()]),
                Entry::Deployed { .. } => {}
            }
        }
        listed
    }

    /// Whether the options ask for something that applies only to named resources, never to listed ones.
    fn is_for_named_resources(&self) -> bool {
        let has_a_goal = is_on(self.exists) || is_on(self.idle) || !self.teardowns().is_empty();
        let has_conditions = self.has_conditions() || self.also.as_ref().is_some_and(|also| !also.is_empty());
        let has_captures = self.capture.as_ref().is_some_and(|captures| !captures.is_empty());
        let shapes_the_request = self.api_version.is_some() || self.method.is_some() || self.body.is_some();
        has_a_goal || has_conditions || has_captures || shapes_the_request
    }

    /// Stops at one id past the limit, which is enough for the run to be refused.
    fn add_ids<'a>(&mut self, ids: impl IntoIterator<Item = &'a str>) {
        let all = self.resource_id.get_or_insert_default();
        let room = (MAX_CHECKS + 1).saturating_sub(all.len());
        all.extend(ids.into_iter().take(room).map(str::to_owned));
    }
}
