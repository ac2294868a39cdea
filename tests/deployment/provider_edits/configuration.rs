//! The Terraform configuration that the steps edit, and its text.
//!
//! The target stands for an Azure resource. Its id is unknown while it is created or changed, and is the same
//! afterwards. The wait depends on it, and a resource downstream is replaced whenever the wait's `ready_id` changes or
//! is unknown.

use std::fmt;

use crate::support::HUB;

pub const DOWNSTREAM: &str = "terraform_data.downstream";
/// The resource between the target and the wait runs this file, so a step can make it fail without an edit.
pub const BETWEEN_SCRIPT: &str = "between.sh";
/// The URL of `destroy_checks` has this path, followed by the argument's value.
pub const DESTROY_PATH: &str = "/drained/";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resource {
    Target,
    Wait,
}

/// Where the wait names its target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Through {
    ResourceId,
    Checks,
    /// `resource_id` is written out, and only `triggers` refers to the target.
    Triggers,
}

/// The resource that has `create_before_destroy`. OpenTofu extends that setting to all of the resource's dependencies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CreateFirst {
    Nothing,
    Target,
    Wait,
    Downstream,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    /// `resource_id` or `checks`.
    Subject,
    Also,
    Triggers,
    Timeout,
    DestroyChecks,
}

/// The ways to write the same value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Form {
    #[default]
    Plain,
    /// A list in place of a tuple.
    OtherType,
    Sensitive,
    /// The output of another resource, so it is unknown in a plan that changes it.
    Computed,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Setting {
    /// For `destroy_checks`, 0 leaves the argument out.
    pub value: u8,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Block {
    pub is_present: bool,
    /// The number at the end of the resource's name.
    pub name: u8,
    /// Whether a `moved` block leads here from the previous name.
    pub is_moved: bool,
}

#[derive(Clone, Debug)]
pub struct Configuration {
    pub target: Block,
    pub target_id: u8,
    /// Changing this tag updates the target in place.
    pub target_tag: u8,
    pub wait: Block,
    pub through: Through,
    /// The settings, indexed by `Argument`.
    pub settings: [Setting; 5],
    /// If there is a resource between the target and the wait, a change of this number replaces it.
    pub between: Option<u8>,
    pub create_first: CreateFirst,
}

/// The values of all the arguments that define readiness.
#[derive(Clone, Debug, PartialEq)]
pub struct Readiness {
    id: String,
    through: Through,
    also: u8,
    triggers: u8,
}

impl Resource {
    pub fn address(self, name: u8) -> String {
        match self {
            Self::Target => format!("terraform_data.target{name}"),
            Self::Wait => format!("statecheck_wait.wait{name}"),
        }
    }
}

impl Argument {
    /// The address of the resource whose output supplies the argument in its computed form.
    pub fn source(self) -> String {
        format!("terraform_data.{self:?}")
    }
}

impl Configuration {
    pub fn block(&mut self, resource: Resource) -> &mut Block {
        match resource {
            Resource::Target => &mut self.target,
            Resource::Wait => &mut self.wait,
        }
    }

    pub fn address(&self, resource: Resource) -> String {
        match resource {
            Resource::Target => resource.address(self.target.name),
            Resource::Wait => resource.address(self.wait.name),
        }
    }

    pub fn setting(&self, argument: Argument) -> Setting {
        self.settings[argument as usize]
    }

    pub fn id(&self) -> String {
        format!("{HUB}{}", self.target_id)
    }

    pub fn readiness(&self) -> Readiness {
        let (also, triggers) = (self.setting(Argument::Also).value, self.setting(Argument::Triggers).value);
        Readiness { id: self.id(), through: self.through, also, triggers }
    }

    pub fn destroy_path(&self) -> Option<String> {
        let value = self.setting(Argument::DestroyChecks).value;
        (value > 0).then(|| format!("{DESTROY_PATH}{value}"))
    }

    pub fn text(&self) -> String {
        let mut blocks = Vec::new();
        if self.target.is_present {
            let arguments = [
                format!("input = {{ id = {:?}, tag = {} }}", self.id(), self.target_tag),
                format!("triggers_replace = {:?}", self.id()),
                self.lifecycle(CreateFirst::Target),
            ];
            blocks.push(resource_block(&self.address(Resource::Target), &arguments));
        }
        if let Some(number) = self.between {
            blocks.push(self.between_block(number));
        }
        if self.wait.is_present {
            blocks.extend(self.wait_blocks());
        }
        blocks.push(self.downstream_block());
        for (resource, block) in [(Resource::Target, self.target), (Resource::Wait, self.wait)] {
            if block.is_moved {
                let (from, to) = (resource.address(block.name - 1), resource.address(block.name));
                blocks.push(format!("moved {{\n  from = {from}\n  to = {to}\n}}"));
            }
        }
        blocks.join("\n")
    }

    /// Without a target in the configuration, the Azure resource is someone else's and its id is written out.
    fn id_expression(&self) -> String {
        match self.target.is_present {
            true => format!("{}.output.id", self.address(Resource::Target)),
            false => format!("{:?}", self.id()),
        }
    }

    fn lifecycle(&self, resource: CreateFirst) -> String {
        format!("lifecycle {{ create_before_destroy = {} }}", self.create_first == resource)
    }

    fn between_block(&self, number: u8) -> String {
        let target = if self.target.is_present { format!("{}.id", self.address(Resource::Target)) } else { "0".into() };
        let arguments = [
            format!("triggers_replace = [{number}, {target}]"),
            format!(r#"provisioner "local-exec" {{ command = ". ./{BETWEEN_SCRIPT}" }}"#),
        ];
        resource_block("terraform_data.between", &arguments)
    }

    fn downstream_block(&self) -> String {
        let wait = self.address(Resource::Wait);
        let id = match (self.wait.is_present, self.through) {
            (false, _) => self.id_expression(),
            // A wait without `resource_id` has a null `ready_id`. If that is unknown, so is this expression.
            (true, Through::Checks) => format!("coalesce({wait}.ready_id, {:?})", self.id()),
            (true, _) => format!("{wait}.ready_id"),
        };
        resource_block(DOWNSTREAM, &[format!("triggers_replace = {id}"), self.lifecycle(CreateFirst::Downstream)])
    }

    /// The wait, and the sources of its computed arguments.
    fn wait_blocks(&self) -> Vec<String> {
        let mut blocks = Vec::new();
        let mut written = |argument: Argument, plain: String| match self.setting(argument).form {
            Form::OtherType if plain.starts_with('[') => format!("tolist({plain})"),
            Form::Plain | Form::OtherType => plain,
            Form::Sensitive => format!("sensitive({plain})"),
            Form::Computed => {
                blocks.push(resource_block(&argument.source(), &[format!("input = {plain}")]));
                format!("{}.output", argument.source())
            }
        };
        let value = |argument| self.setting(argument).value;
        let mut arguments = vec![r#"interval = "10ms""#.to_owned(), self.lifecycle(CreateFirst::Wait)];

        let also = written(Argument::Also, format!(r#"["routingState != Other{}"]"#, value(Argument::Also)));
        let mut triggers = format!(r#""v{}""#, value(Argument::Triggers));
        let mut id = self.id_expression();
        if self.through == Through::Triggers {
            triggers = format!("{triggers}, {id}");
            id = format!("{:?}", self.id());
        }
        if self.through == Through::Checks {
            let checks = format!("[{{ resourceId = {id}, also = {also} }}]");
            arguments.push(format!("checks = {}", written(Argument::Subject, checks)));
        } else {
            arguments.push(format!("resource_id = {}", written(Argument::Subject, id)));
            arguments.push(format!("also = {also}"));
        }
        arguments.push(format!("triggers = {}", written(Argument::Triggers, format!("[{triggers}]"))));
        let timeout = format!(r#""{}s""#, 60 + value(Argument::Timeout));
        arguments.push(format!("timeout = {}", written(Argument::Timeout, timeout)));
        if let Some(path) = self.destroy_path() {
            let checks = format!(r#"[{{ url = "SIMULATOR{path}" }}]"#);
            arguments.push(format!("destroy_checks = {}", written(Argument::DestroyChecks, checks)));
        }
        if self.between.is_some() {
            arguments.push("depends_on = [terraform_data.between]".to_owned());
        }
        blocks.push(resource_block(&self.address(Resource::Wait), &arguments));
        blocks
    }
}

/// Shows only the fields that can differ between the first configurations of two sequences.
impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let wait = if self.wait.is_present { "a wait" } else { "no wait yet" };
        let between = if self.between.is_some() { "a resource" } else { "nothing" };
        write!(
            f,
            "{wait}, through {:?}, {between} between, create_before_destroy on {:?}",
            self.through, self.create_first
        )
    }
}

fn resource_block(address: &str, arguments: &[String]) -> String {
    let (kind, name) = address.split_once('.').unwrap();
    format!("resource {kind:?} {name:?} {{\n  {}\n}}", arguments.join("\n  "))
}
