//! What a front end must know to name an option, taken from its definition in `options.rs`.

use std::any::TypeId;
use std::sync::LazyLock;

use clap::{Arg, ArgAction, Args, Command};

use super::lenient::Pair;
use super::options::Options;
use super::placement;
use crate::text::{DeclaredOption, Shape, camel_case};

static DECLARED: LazyLock<Vec<DeclaredOption>> = LazyLock::new(|| {
    let help = Arg::new("help").long("help").num_args(0);
    Options::augment_args(Command::new("statecheck")).arg(help).get_arguments().filter_map(declaration).collect()
});

/// Every option that has a flag, and `--help`.
pub fn declared_options() -> &'static [DeclaredOption] {
    &DECLARED
}

fn declaration(argument: &Arg) -> Option<DeclaredOption> {
    let key = match argument.get_id().as_str() {
        // A spec holds the rules themselves, where the flag names their file.
        "rule_files" => "rules".to_owned(),
        field => camel_case(field),
    };
    Some(DeclaredOption {
        flag: argument.get_long()?.to_owned(),
        shape: shape(argument, &key),
        choices: argument.get_possible_values().iter().map(|choice| choice.get_name().to_owned()).collect(),
        is_of_the_run: placement::is_of_the_run(&key),
        key,
    })
}

fn shape(argument: &Arg, key: &str) -> Shape {
    let kind = argument.get_value_parser().type_id();
    // A check is written with one target, though a spec may list several.
    let is_one_target = placement::is_a_target(key) && key != "ids";
    match argument.get_action() {
        _ if argument.get_num_args().is_some_and(|count| !count.takes_values()) => Shape::Switch,
        _ if kind == TypeId::of::<Pair>() => Shape::Map,
        _ if kind == TypeId::of::<u32>() => Shape::Number,
        ArgAction::Append if !is_one_target => Shape::List,
        _ => Shape::Text,
    }
}
