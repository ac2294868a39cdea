//! Separates a what-if's real property changes from noise: changes that the user ignores or that have no effect.

use serde::Deserialize;

use crate::input::lenient;
use crate::text::{Problem, eq_ignoring_case, message, quoted};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a property's change")]
pub(super) struct Delta {
    #[serde(alias = "Path", deserialize_with = "lenient::text")]
    path: Option<String>,
    /// A stack's result calls it `changeType`.
    #[serde(alias = "PropertyChangeType", alias = "changeType", alias = "ChangeType")]
    #[serde(default, deserialize_with = "lenient::text")]
    property_change_type: Option<String>,
    #[serde(alias = "Children")]
    children: Option<Vec<Delta>>,
}

/// The ignored property paths, split into names and indexes.
#[derive(Default)]
pub struct Noise(Vec<Vec<String>>);

impl Noise {
    pub fn new(paths: &[String]) -> Result<Self, Problem> {
        let split = |path: &String| {
            let steps: Vec<String> = steps(path.trim().trim_start_matches("$.")).map(str::to_owned).collect();
            if steps.is_empty() {
                Err(Problem::new(message!("--ignore {} names no property", quoted(path))))
            } else {
                Ok(steps)
            }
        };
        paths.iter().map(split).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn collect_real(&self, deltas: &[Delta], parent: &str, real: &mut Vec<String>, room: &mut usize) {
        for delta in deltas {
            let step = delta.path.as_deref().unwrap_or_default();
            let path = match (parent, is_index(step)) {
                ("", _) => step.to_owned(),
                (_, true) => format!("{parent}[{step}]"),
                (_, false) => format!("{parent}.{step}"),
            };
            let has_no_effect = delta
                .property_change_type
                .as_deref()
                .is_some_and(|kind| kind.eq_ignore_ascii_case("NoEffect") || kind == "4");
            // No real path is this long, and descending further would only copy a huge prefix for each child.
            let children = delta.children.as_deref().filter(|children| !children.is_empty() && path.len() < 1024);
            match children {
                _ if has_no_effect || self.0.iter().any(|ignored| covers(ignored, &path)) => {}
                Some(children) => self.collect_real(children, &path, real, room),
                None if *room == 0 => return,
                None => {
                    *room = room.saturating_sub(path.len() + size_of::<String>());
                    real.push(path);
                }
            }
        }
    }
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split(['.', '[', ']']).filter(|step| !step.is_empty())
}

fn is_index(step: &str) -> bool {
    !step.is_empty() && step.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the ignored path covers `path`. `*` matches one step, and an omitted index matches every element.
fn covers(ignored: &[String], path: &str) -> bool {
    let mut path = steps(path);
    ignored.iter().all(|wanted| {
        let step = path.find(|step| wanted == "*" || is_index(wanted) || !is_index(step));
        step.is_some_and(|step| wanted == "*" || eq_ignoring_case(step, wanted))
    })
}
