//! The condition language, which users' conditions and the built-in rules share.

mod budget;
mod compare;
mod evaluate;
pub mod evidence;
mod jsonpath;
mod parse;
mod path;
mod same;
mod select;
#[cfg(test)]
mod tests;

use std::fmt;

pub use budget::{Budget, TooCostly};
pub use evaluate::{Evaluation, scalar_text};
pub use path::Path;
pub use select::{Touch, flatten_arrays, member, text_member};

#[derive(Debug, PartialEq)]
pub struct Condition {
    quantifier: Option<Quantifier>,
    path: Path,
    test: Test,
}

/// How many values must pass when a path selects several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    All,
    Any,
}

#[derive(Debug, PartialEq)]
enum Test {
    Compare(Operator, Operand),
    In(Vec<Operand>),
    Exists,
    Absent,
    Count(Operator, f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Equal,
    NotEqual,
    AtLeast,
    AtMost,
    Greater,
    Less,
    Contains,
    StartsWith,
}

#[derive(Debug, PartialEq)]
enum Operand {
    Literal(String),
    Path(Path),
}

impl Condition {
    /// Builds the condition for `--property` with `--desired`. The desired value is literal text, and is never parsed.
    pub fn equality(path: Path, desired: &str) -> Self {
        let test = Test::Compare(Operator::Equal, Operand::Literal(desired.to_owned()));
        Self { quantifier: None, path, test }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the condition reads the top-level member `name` and nothing else.
    pub fn tests_member(&self, name: &str) -> bool {
        self.path.is_member(name)
    }

    /// Like [`Self::tests_member`], but also true if the path starts with an explicit `properties`.
    pub fn tests_property(&self, name: &str) -> bool {
        self.path.is_property(name)
    }

    /// Whether any of the condition's paths can select the top-level member `name` as a whole.
    fn may_read(&self, name: &str) -> bool {
        self.paths().any(|path| path.may_select(name))
    }

    /// Returns the condition's own path, and the paths among its operands.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let operand_paths = self.operands().iter().filter_map(|operand| match operand {
            Operand::Path(path) => Some(path),
            Operand::Literal(_) => None,
        });
        [&self.path].into_iter().chain(operand_paths)
    }

    fn operands(&self) -> &[Operand] {
        match &self.test {
            Test::In(operands) => operands,
            Test::Compare(_, operand) => std::slice::from_ref(operand),
            Test::Exists | Test::Absent | Test::Count(..) => &[],
        }
    }

    /// Whether the condition only counts, or asks for presence or absence, and so shows no state.
    pub fn tests_only_presence_or_count(&self) -> bool {
        matches!(self.test, Test::Count(..) | Test::Exists | Test::Absent)
    }

    /// Formats the condition for a message, with a long path shortened.
    pub fn brief(&self) -> String {
        self.format_with(&self.path.brief(), &Operand::to_string)
    }

    /// Returns the operands that are literals.
    pub fn literals(&self) -> impl Iterator<Item = &str> {
        self.operands().iter().filter_map(|operand| match operand {
            Operand::Literal(text) => Some(text.as_str()),
            Operand::Path(_) => None,
        })
    }

    /// Formats the condition, with each of its literals replaced.
    pub fn with_literals(&self, replace: impl Fn(&str) -> String) -> String {
        self.format_with(self.path.text(), &|operand| match operand {
            Operand::Literal(text) => Operand::Literal(replace(text)).to_string(),
            Operand::Path(path) => path.text().to_owned(),
        })
    }

    fn format_with(&self, path: &str, write: &dyn Fn(&Operand) -> String) -> String {
        let prefix = match self.quantifier {
            Some(Quantifier::All) => "all ",
            Some(Quantifier::Any) => "any ",
            None => "",
        };
        match &self.test {
            Test::Compare(operator, operand) => format!("{prefix}{path} {} {}", operator.symbol(), write(operand)),
            Test::In(operands) => {
                let items: Vec<String> = operands.iter().map(write).collect();
                format!("{prefix}{path} in [{}]", items.join(", "))
            }
            Test::Exists => format!("{prefix}{path} exists"),
            Test::Absent => format!("{prefix}{path} absent"),
            Test::Count(operator, number) => format!("count({path}) {} {number}", operator.symbol()),
        }
    }
}

impl Operator {
    /// Longer symbols come before their prefixes, as the parser needs.
    const ALL: [Self; 8] = [
        Self::Equal,
        Self::NotEqual,
        Self::AtLeast,
        Self::AtMost,
        Self::Greater,
        Self::Less,
        Self::Contains,
        Self::StartsWith,
    ];

    fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::AtLeast => ">=",
            Self::AtMost => "<=",
            Self::Greater => ">",
            Self::Less => "<",
            Self::Contains => "contains",
            Self::StartsWith => "startsWith",
        }
    }

    fn is_ordering(self) -> bool {
        matches!(self, Self::AtLeast | Self::AtMost | Self::Greater | Self::Less)
    }

    fn needs_text(self) -> bool {
        matches!(self, Self::Contains | Self::StartsWith)
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.format_with(self.path.text(), &Operand::to_string))
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_bare =
            |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "/.-_:+".contains(c));
        match self {
            Self::Path(path) => out.write_str(path.text()),
            Self::Literal(text) if is_bare(text) => out.write_str(text),
            Self::Literal(text) => write!(out, "'{}'", text.replace('\\', r"\\").replace('\'', r"\'")),
        }
    }
}
