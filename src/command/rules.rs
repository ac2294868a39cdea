//! `statecheck rules`.

use super::Session;
use crate::input::files::Files;
use crate::input::flags::RulesFlags;
use crate::input::rules::OwnRules;
use crate::model::output::Format;
use crate::model::resource_id::ResourceId;
use crate::report;
use crate::text::{Problem, closest, escaped, message, quoted};

pub fn run(session: &Session, flags: &RulesFlags) -> u8 {
    let catalogue = match OwnRules::read(Vec::new(), &flags.rules, &Files::without_a_deadline()) {
        Ok(mut own) => {
            for warning in own.take_warnings() {
                session.console.warning(report::words::warning(&warning));
            }
            session.catalogue.with(own.rules)
        }
        Err(problem) => return session.refuse(&[problem]),
    };
    let print = |text: String| session.print(text.lines().map(|line| escaped(line) + "\n").collect());
    if flags.markdown {
        return print(report::catalogue::markdown(&catalogue));
    }
    let kind = type_in(flags.wanted.as_deref().unwrap_or_default().trim());
    let exact = catalogue.rule_for(&kind);
    let mut chosen = match &exact {
        Some(rule) => vec![(kind.as_str(), rule.as_ref())],
        None => catalogue.all(),
    };
    chosen.retain(|(known, _)| known.to_lowercase().contains(&kind.to_lowercase()));
    match chosen[..] {
        [] => session.refuse(&[unknown(&kind, catalogue.all().iter().map(|(known, _)| *known))]),
        _ if flags.output == Some(Format::Json) => session.print(report::rule_file::render(&chosen)),
        [(_, only)] => print(report::rule::explain(only)),
        _ => print(report::catalogue::list(&chosen)),
    }
}

fn type_in(text: &str) -> String {
    match ResourceId::parse(text) {
        Ok(id) => id.resource_type(),
        // Bicep writes a type with its api-version.
        Err(_) => text.split('@').next().unwrap_or_default().to_owned(),
    }
}

fn unknown<'a>(kind: &str, known: impl Iterator<Item = &'a str> + Clone) -> Problem {
    let problem = Problem::new(format!(
        "there is no rule for {}; such a resource is judged by its provisioningState",
        quoted(kind)
    ));
    let last_name = |kind: &'a str| kind.rsplit('/').next().unwrap_or(kind);
    let nearest = match kind.contains('/') {
        // Types share long beginnings, so it is the count of typing mistakes that tells them apart.
        true => known.min_by_key(|known| strsim::levenshtein(&known.to_lowercase(), &kind.to_lowercase())),
        false => closest(kind, known.clone().map(last_name))
            .and_then(|name| known.clone().find(|known| last_name(known) == name)),
    };
    match nearest {
        Some(nearest) => problem.hint(message!("the closest is {}; --rules adds a rule of your own", nearest)),
        None => problem.hint("`statecheck rules` lists them all"),
    }
}
