//! `statecheck rules`.

use super::{Session, type_names};
use crate::catalogue::TypeRule;
use crate::input::files::Files;
use crate::input::flags::RulesFlags;
use crate::input::rules::OwnRules;
use crate::model::output::Format;
use crate::model::resource_id::ResourceId;
use crate::report;
use crate::text::{Problem, escaped, first_few, message, quoted};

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
    let kind = resource_type_from(flags.wanted.as_deref().unwrap_or_default().trim());
    let exact = catalogue.rule_for(&kind);
    let mut chosen = match &exact {
        Some(rule) => vec![(kind.as_str(), rule.as_ref())],
        None => catalogue.all(),
    };
    chosen.retain(|(known, _)| known.to_lowercase().contains(&kind.to_lowercase()));
    // A short name can occur by chance inside an unrelated type, as `nic` does in Microsoft.Communication.
    if type_names::by_short_name(&kind).is_some_and(|meant| chosen.iter().all(|(known, _)| *known != meant)) {
        chosen.clear();
    }
    match chosen[..] {
        [] => session.refuse(&[unknown_type_problem(&kind, &catalogue.all())]),
        _ if flags.output == Some(Format::Json) => session.print(report::rule_file::render(&chosen)),
        [(_, only)] => print(report::rule::explain(only)),
        _ => print(report::catalogue::list(&chosen)),
    }
}

fn resource_type_from(text: &str) -> String {
    match ResourceId::parse(text) {
        Ok(id) => id.resource_type(),
        // Bicep writes a type with its api-version.
        Err(_) => text.split('@').next().unwrap_or_default().to_owned(),
    }
}

fn unknown_type_problem(wanted: &str, known: &[(&str, &TypeRule)]) -> Problem {
    let meant = type_names::types_called(wanted, known);
    let not_a_type = || Problem::new(format!("{} is not a resource type as Azure writes it", quoted(wanted)));
    match meant[..] {
        [] => {}
        [only] => return not_a_type().hint(message!("did you mean `statecheck rules {}`?", only)),
        _ => {
            return not_a_type().hint(message!(
                "did you mean one of these? {}",
                first_few(meant.iter().map(ToString::to_string), ", ")
            ));
        }
    }
    let problem = Problem::new(match wanted.contains('/') {
        true => format!("there is no rule for {}; such a resource is judged by its provisioningState", quoted(wanted)),
        false => format!(
            "no rule is known by the name {}; a type with no rule is judged by its provisioningState",
            quoted(wanted)
        ),
    });
    match type_names::closest_type(wanted, known) {
        Some(closest) => problem.hint(message!("the closest is {}; --rules adds a rule of your own", closest)),
        None => problem
            .hint("give a resource id, or a type such as Microsoft.KeyVault/vaults; `statecheck rules` lists them all"),
    }
}
