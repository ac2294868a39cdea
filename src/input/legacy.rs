//! Reads the parameters of Invoke-AzResourceStateCheck.ps1, bound the way PowerShell binds them.

use super::job::Job;
use super::options::Options;
use super::refusal::Refusal;
use crate::catalogue::Catalogue;
use crate::model::environment::Environment;
use crate::model::policy::OnMissing;
use crate::text::Problem;
use crate::text::quoted;

pub const HELP: &str = "Parameters, in the order of their positions:
  -azResourceResourceId ID
  -apiVersion VERSION                  [default: 2022-05-01]
  -azResourcePropertyToCheck NAME      [default: provisioningState]
  -azResourceDesiredState VALUE        [default: Provisioned]
  -waitInSecondsBetweenIterations N    [default: 30]
  -maxIterations N                     [default: 30]

Every failure exits 1.";

const NAMES: [&str; 6] = [
    "azResourceResourceId",
    "apiVersion",
    "azResourcePropertyToCheck",
    "azResourceDesiredState",
    "waitInSecondsBetweenIterations",
    "maxIterations",
];

/// PowerShell's common parameters, which every script has. They are accepted and ignored.
const COMMON_SWITCHES: [&str; 4] = ["Verbose", "vb", "Debug", "db"];
const COMMON_WITH_VALUE: [&str; 19] = [
    "ErrorAction",
    "ea",
    "WarningAction",
    "InformationAction",
    "infa",
    "ProgressAction",
    "proga",
    "ErrorVariable",
    "ev",
    "WarningVariable",
    "wv",
    "InformationVariable",
    "iv",
    "OutVariable",
    "ov",
    "OutBuffer",
    "ob",
    "PipelineVariable",
    "pv",
];

enum Parameter {
    Own(usize),
    CommonSwitch,
    CommonWithValue,
}

/// Whether a first argument is one of the script's named parameters rather than a flag of ours.
pub fn starts_with(argument: &str) -> bool {
    named(argument).is_some_and(|(name, _)| {
        NAMES.iter().any(|own| is_prefix(name, own)) || (name.len() > 2 && resolve(name).is_ok())
    })
}

pub fn job(arguments: &[String], environment: &Environment, catalogue: &Catalogue) -> Result<Job, Refusal> {
    Job::new(parse(arguments)?, None, environment, catalogue)
}

fn parse(arguments: &[String]) -> Result<Options, Problem> {
    let [id, api_version, property, desired, wait, iterations] = bind(arguments)?;
    let id =
        id.ok_or_else(|| Problem::new("-azResourceResourceId is missing").hint("see `statecheck legacy --help`"))?;
    let pause = whole_number(NAMES[4], wait.unwrap_or("30"))?;
    if pause < 0 {
        return Err(Problem::new(format!("-{} cannot be negative, but is {pause}", NAMES[4])));
    }
    let pauses = u32::try_from(whole_number(NAMES[5], iterations.unwrap_or("30"))?).ok().filter(|count| *count > 0);
    Ok(Options {
        resource_id: Some(vec![id.to_owned()]),
        api_version: Some(api_version.unwrap_or("2022-05-01").to_owned()),
        property: Some(property.unwrap_or("provisioningState").to_owned()),
        desired: Some(desired.unwrap_or("Provisioned").to_owned()),
        interval: Some(pause.to_string()),
        // The script sleeps after its last poll too. statecheck polls once more after that pause.
        max_iterations: pauses.map(|count| count + 1),
        on_missing: Some(OnMissing::Fail),
        tolerate_failure: Some(true),
        outlasts_absence: Some(true),
        ..Options::default()
    })
}

fn bind(arguments: &[String]) -> Result<[Option<&str>; 6], Problem> {
    let mut bound = [None; 6];
    let mut positional = Vec::new();
    let mut rest = arguments.iter().map(String::as_str);
    while let Some(argument) = rest.next() {
        let Some((name, attached)) = named(argument) else {
            if argument.starts_with("--") {
                return Err(Problem::new(format!("{} is not one of the script's parameters", quoted(argument)))
                    .hint("they have a single dash"));
            }
            positional.push(argument);
            continue;
        };
        let mut value = || {
            let value = attached.or_else(|| rest.next().filter(|next| named(next).is_none()));
            value.ok_or_else(|| Problem::new(format!("-{name} needs a value")))
        };
        match resolve(name)? {
            Parameter::CommonSwitch => {}
            Parameter::CommonWithValue => drop(value()?),
            Parameter::Own(index) => {
                if bound[index].replace(value()?).is_some() {
                    return Err(Problem::new(format!("-{} is given twice", NAMES[index])));
                }
            }
        }
    }
    let mut positional = positional.into_iter();
    for unbound in bound.iter_mut().filter(|value| value.is_none()) {
        *unbound = positional.next();
    }
    match positional.next() {
        Some(extra) => Err(Problem::new(format!("no parameter is left for {}", quoted(extra)))),
        None => Ok(bound),
    }
}

/// Splits `-name` or `-name:value`. Like PowerShell, it also accepts an en dash or an em dash.
fn named(argument: &str) -> Option<(&str, Option<&str>)> {
    let rest = argument.strip_prefix(['-', '–', '—']).filter(|rest| rest.starts_with(char::is_alphabetic))?;
    let (name, value) = rest.split_once(':').unwrap_or((rest, ""));
    Some((name, Some(value).filter(|value| !value.is_empty())))
}

fn is_prefix(typed: &str, name: &str) -> bool {
    name.get(..typed.len()).is_some_and(|start| start.eq_ignore_ascii_case(typed))
}

fn resolve(typed: &str) -> Result<Parameter, Problem> {
    let is_among = |names: &[&str]| names.iter().any(|name| is_prefix(typed, name));
    let own: Vec<usize> = (0..NAMES.len()).filter(|index| is_prefix(typed, NAMES[*index])).collect();
    match own[..] {
        [index] => Ok(Parameter::Own(index)),
        [] if is_among(&COMMON_SWITCHES) => Ok(Parameter::CommonSwitch),
        [] if is_among(&COMMON_WITH_VALUE) => Ok(Parameter::CommonWithValue),
        [] => Err(Problem::new(format!("the script has no parameter -{typed}"))
            .hint(format!("it has -{}", NAMES.join(", -")))),
        _ => {
            let meanings: Vec<&str> = own.iter().map(|index| NAMES[*index]).collect();
            Err(Problem::new(format!("-{typed} is ambiguous")).hint(format!("it could be -{}", meanings.join(" or -"))))
        }
    }
}

/// Converts as PowerShell's `[int]` does: blank text is 0, and a half is rounded to the nearest even number.
fn whole_number(name: &str, text: &str) -> Result<i32, Problem> {
    let number = if text.trim().is_empty() { Ok(0.0) } else { text.trim().parse::<f64>() };
    let rounded = number.ok().map(f64::round_ties_even).filter(|number| number.abs() <= f64::from(i32::MAX));
    rounded
        .map(|number| number as i32)
        .ok_or_else(|| Problem::new(format!("-{name} takes a whole number, not {}", quoted(text))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> Result<Options, Problem> {
        parse(&line.split(' ').map(str::to_owned).collect::<Vec<_>>())
    }

    #[test]
    fn names_prefixes_colons_and_positions_bind_alike() {
        let expected = parsed("ID V P D 5 2").unwrap().to_json();
        assert_eq!((&expected["interval"], &expected["maxIterations"]), (&"5".into(), &3.into()));
        for line in [
            "-AZRESOURCERESOURCEID ID -apiVersion V -azResourcePropertyToCheck P -azResourceDesiredState D -wait 5 -m 2",
            "-m:2 -w: 5 ID -azResourceD:D V P",
            "–ap V ID P D -Verbose -ErrorAction Stop -wa 5 2.5",
        ] {
            assert_eq!(parsed(line).unwrap().to_json(), expected, "{line}");
        }
    }

    #[test]
    fn iterations_below_one_leave_only_the_deadline() {
        for count in ["0", "-1", ""] {
            assert_eq!(parsed(&format!("ID -m {count}")).unwrap().max_iterations, None);
        }
    }

    #[test]
    fn what_powershell_refuses_is_refused_by_name() {
        for (line, cause) in [
            ("-a x", "ambiguous"),
            ("ID -m=2", "no parameter -m=2"),
            ("ID -m 1 -max 2", "twice"),
            ("ID -ap -m 1", "needs a value"),
            ("1 2 3 4 5 6 7", "\"7\""),
            ("ID -m NaN", "NaN"),
            ("ID -w -1", "negative"),
            ("-m 3", "missing"),
            ("--apiVersion V", "not one of"),
        ] {
            assert!(parsed(line).unwrap_err().reason.contains(cause), "{line}");
        }
    }

    #[test]
    fn our_own_short_flags_are_not_taken_for_the_scripts() {
        assert!(["-azResourceResourceId", "-m", "-w:3", "-Verbose"].into_iter().all(starts_with));
        assert!(!["-v", "-vv", "-q", "-h", "-V", "--api-version", "demo"].into_iter().any(starts_with));
    }
}
