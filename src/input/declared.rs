//! What the other front ends need to know about each option, taken from its definition in `options.rs`.

use std::any::TypeId;
use std::sync::LazyLock;

use clap::{Arg, ArgAction, Args, Command};

use super::lenient::Pair;
use super::options::{FRONT_ENDS, Options};
use super::placement;
use crate::text::{DeclaredOption, Shape, camel_case};

/// A way to use statecheck that offers only some of the options. A wait's flags and a spec offer all of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FrontEnd {
    /// `statecheck show` has the option's flag.
    Show,
    /// The Bicep modules have a parameter with the name of the option's key.
    Bicep,
    /// The Terraform provider has an argument with the name of the option's field.
    Provider(ProviderUse),
}

/// What an argument of the Terraform provider applies to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProviderUse {
    /// The argument is part of the one check that `resource_id` makes.
    ResourceCheck,
    /// The argument says what ready means, for `resource_id` and for each of `checks`.
    EveryCheck,
    /// The argument says how to wait, also on destroy. Changing it starts no new wait.
    Waiting,
}

impl FrontEnd {
    /// Whether this front end offers the option that has this field in `Options`.
    pub fn offers(self, field: &str) -> bool {
        FRONT_ENDS.iter().any(|(name, front_ends)| *name == field && front_ends.contains(&self))
    }
}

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
        field: argument.get_id().to_string(),
        help: argument.get_help().map(ToString::to_string).unwrap_or_default(),
        shape: shape(argument, &key),
        choices: argument.get_possible_values().iter().map(|choice| choice.get_name().to_owned()).collect(),
        applies_to_whole_run: placement::applies_to_whole_run(&key),
        needs_a_file: placement::needs_a_file(&key),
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
