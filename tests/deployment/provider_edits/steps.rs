//! Generates a sequence of steps from a seed. A step is a few edits and one apply.

use std::fmt;

use fastrand::Rng;

use super::configuration::{Argument, Block, Configuration, CreateFirst, Form, Resource, Setting, Through};

const STEPS: usize = 6;
/// Each argument has only a few values, so that an edit often restores an earlier value.
const VALUES: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edit {
    Add(Resource),
    Remove(Resource),
    Rename(Resource),
    RenameWithMoved(Resource),
    Taint(Resource),
    Replace(Resource),
    UpdateTarget,
    ChangeTargetId,
    NameTargetThrough(Through),
    Change(Argument),
    Rewrite(Argument, Form),
    DestroyAll,
}

/// What goes wrong if the apply gets that far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Failure {
    WaitFails,
    BetweenFails,
    SignalDuringWait(Signal),
    SignalDuringBetween(Signal),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Signal {
    Interrupt,
    Terminate,
}

pub struct Step {
    pub edits: Vec<Edit>,
    /// The configuration after the edits.
    pub configuration: Configuration,
    pub failure: Option<Failure>,
    pub refreshes: bool,
    pub saves_plan: bool,
}

impl Step {
    pub fn has(&self, edit: Edit) -> bool {
        self.edits.contains(&edit)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", self.edits)?;
        if let Some(failure) = self.failure {
            write!(f, ", {failure:?}")?;
        }
        if !self.refreshes {
            write!(f, ", -refresh=false")?;
        }
        if self.saves_plan {
            write!(f, ", saved plan")?;
        }
        Ok(())
    }
}

pub fn sequence(seed: u64) -> Vec<Step> {
    let random = &mut Rng::with_seed(seed);
    let mut configuration = first_configuration(random);
    let mut steps: Vec<Step> = Vec::new();
    for number in 1..=STEPS {
        configuration.target.is_moved = false;
        configuration.wait.is_moved = false;
        let edit_count = match steps.last() {
            None => 0,
            Some(_) if !configuration.wait.is_present => pick(random, &[1, 2]),
            // A failed apply is often just run again.
            Some(previous) if previous.failure.is_some() => pick(random, &[0, 0, 1, 2]),
            Some(_) => pick(random, &[1, 2]),
        };
        let edits = draw_edits(random, edit_count, &mut configuration);
        // The last apply gets no failure, because only a successful apply reveals a wait that was wrongly skipped.
        let failure_percent = match number {
            STEPS => 0,
            _ if edits.iter().any(|edit| edit.calls_for_a_wait()) => 55,
            _ => 20,
        };
        let failure = (random.u8(..100) < failure_percent).then(|| draw_failure(random, &mut configuration));
        let (refreshes, saves_plan) = (random.bool(), random.u8(..3) == 0);
        steps.push(Step { edits, configuration: configuration.clone(), failure, refreshes, saves_plan });
    }
    steps
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn first_configuration(random: &mut Rng) -> Configuration {
    let create_first = match random.u8(..5) {
        0 | 1 => pick(random, &[CreateFirst::Target, CreateFirst::Wait, CreateFirst::Wait, CreateFirst::Downstream]),
        _ => CreateFirst::Nothing,
    };
    Configuration {
        target: Block { is_present: true, ..Block::default() },
        target_id: 0,
        target_tag: 0,
        wait: Block { is_present: random.u8(..4) > 0, ..Block::default() },
        through: pick(random, &[Through::ResourceId, Through::ResourceId, Through::Checks, Through::Triggers]),
        settings: [Setting { value: 1, form: Form::Plain }; 5],
        between: (random.u8(..3) > 0).then_some(0),
        create_first,
    }
}

fn draw_failure(random: &mut Rng, configuration: &mut Configuration) -> Failure {
    let signal = pick(random, &[Signal::Interrupt, Signal::Terminate]);
    match &mut configuration.between {
        Some(number) if random.bool() => {
            // The resource between can only fail in an apply that replaces it.
            *number += 1;
            pick(random, &[Failure::BetweenFails, Failure::SignalDuringBetween(signal)])
        }
        _ => pick(random, &[Failure::WaitFails, Failure::SignalDuringWait(signal)]),
    }
}

fn draw_edits(random: &mut Rng, count: usize, configuration: &mut Configuration) -> Vec<Edit> {
    if count > 0 && random.u8(..12) == 0 {
        return vec![Edit::DestroyAll];
    }
    let mut edits: Vec<Edit> = Vec::new();
    while edits.len() < count {
        let edit = draw_edit(random, configuration);
        // Some pairs of edits to one block make no sense, such as renaming it and removing it.
        let is_same_block = |other: &Edit| edit.block().is_some() && edit.block() == other.block();
        if !edits.iter().any(is_same_block) {
            edit.apply(random, configuration);
            edits.push(edit);
        }
    }
    edits
}

fn draw_edit(random: &mut Rng, configuration: &Configuration) -> Edit {
    use Argument::{Also, DestroyChecks, Subject, Timeout, Triggers};
    use Edit::*;
    use Resource::{Target, Wait};

    let roll = random.u8(..10);
    if !configuration.wait.is_present && roll >= 2 {
        return Add(Wait);
    }
    match roll {
        0..3 if !configuration.target.is_present => Add(Target),
        0..2 => pick(random, &[Replace(Target), Taint(Target), UpdateTarget]),
        2 => pick(random, &[Remove(Target), Rename(Target), RenameWithMoved(Target), ChangeTargetId]),
        3..6 => pick(random, &[Remove(Wait), Rename(Wait), RenameWithMoved(Wait), Taint(Wait), Replace(Wait)]),
        6..8 => {
            let mut others = vec![Through::ResourceId, Through::Checks, Through::Triggers];
            others.retain(|through| *through != configuration.through);
            let through = NameTargetThrough(pick(random, &others));
            pick(random, &[Change(Also), Change(Triggers), Change(Timeout), Change(DestroyChecks), through])
        }
        _ => {
            let (form, arguments): (Form, &[Argument]) = match random.u8(..3) {
                0 => (Form::OtherType, &[Subject, Also, Triggers, DestroyChecks]),
                1 => (Form::Sensitive, &[Subject, Also, Triggers, Timeout, DestroyChecks]),
                _ => (Form::Computed, &[Also, Triggers, Timeout, DestroyChecks]),
            };
            let argument = pick(random, arguments);
            Rewrite(argument, if configuration.setting(argument).form == form { Form::Plain } else { form })
        }
    }
}

impl Edit {
    /// The block that the edit acts on as a whole.
    fn block(self) -> Option<Resource> {
        match self {
            Self::Add(resource)
            | Self::Remove(resource)
            | Self::Rename(resource)
            | Self::RenameWithMoved(resource)
            | Self::Taint(resource)
            | Self::Replace(resource) => Some(resource),
            _ => None,
        }
    }

    /// Whether the edit probably causes a wait. This only serves to put failures where they are likely to happen.
    fn calls_for_a_wait(self) -> bool {
        match self {
            Self::Remove(_) | Self::RenameWithMoved(_) | Self::DestroyAll => false,
            Self::Change(argument) => matches!(argument, Argument::Also | Argument::Triggers),
            Self::Rewrite(_, form) => form == Form::Computed,
            _ => true,
        }
    }

    fn apply(self, random: &mut Rng, configuration: &mut Configuration) {
        match self {
            Self::Add(resource) => configuration.block(resource).is_present = true,
            Self::Remove(resource) => configuration.block(resource).is_present = false,
            Self::Rename(resource) => configuration.block(resource).name += 1,
            Self::RenameWithMoved(resource) => {
                configuration.block(resource).name += 1;
                configuration.block(resource).is_moved = true;
            }
            Self::UpdateTarget => configuration.target_tag += 1,
            Self::ChangeTargetId => configuration.target_id += 1,
            Self::NameTargetThrough(through) => configuration.through = through,
            Self::Change(argument) => {
                let setting = &mut configuration.settings[argument as usize];
                setting.value = (setting.value + random.u8(1..VALUES)) % VALUES;
            }
            Self::Rewrite(argument, form) => configuration.settings[argument as usize].form = form,
            // These are commands and flags, and leave the configuration as it is.
            Self::Taint(_) | Self::Replace(_) | Self::DestroyAll => {}
        }
    }
}
