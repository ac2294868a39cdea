//! How a front end names an option that a message mentions, and writes its value.

use super::mention::Mention;
use super::without_secrets;

#[derive(Clone, Copy, Default)]
pub enum OptionNames {
    #[default]
    Flags,
    /// A front end other than the flags. This module may not import the options, so the caller passes them in.
    Other {
        declared: fn() -> &'static [DeclaredOption],
        /// Names an option. It is also given the values that the message has for the option, without their quotes.
        name: fn(&DeclaredOption, &[String]) -> String,
    },
}

#[derive(Default)]
pub struct DeclaredOption {
    /// The flag without its dashes, such as `on-stopped`.
    pub flag: String,
    /// The key as a spec spells it, such as `onStopped`.
    pub key: String,
    /// The option's field in `Options`, such as `on_stopped`.
    pub field: String,
    /// The flag's text in `--help`.
    pub help: String,
    pub shape: Shape,
    /// The allowed values, if the option takes only certain ones.
    pub choices: Vec<String>,
    /// Whether the option belongs to the whole run, so that a check cannot have it.
    pub applies_to_whole_run: bool,
    /// Whether the option is useless where there are no files, as in a Bicep module.
    pub needs_a_file: bool,
}

/// What an option's value is in a spec.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    Switch,
    #[default]
    Text,
    Number,
    List,
    Map,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Bicep,
    Hcl,
}

impl OptionNames {
    /// A flag that is not one of our options stays as it is.
    pub(super) fn name(self, mention: &Mention) -> String {
        if let Self::Other { declared, name } = self
            && let Some(option) = declared().iter().find(|option| option.flag == mention.flag)
        {
            let is_a_choice = mention.values.first().is_some_and(|word| option.choices.contains(word));
            if option.shape == Shape::Switch || (mention.is_bare_word && !is_a_choice) {
                return mention.written_with(&name(option, &[]));
            }
            // Secrets are recognised by their shape, so they are hidden before new quotes can change that shape.
            let values: Vec<String> = mention.values.iter().map(|value| without_secrets(&unquoted(value))).collect();
            return name(option, &values);
        }
        mention.written_with(&format!("--{}", mention.flag))
    }
}

/// Undoes the quotes that `shell_word` and `quoted` add.
fn unquoted(value: &str) -> String {
    let inside = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    match inside('\'') {
        Some(text) => text.replace(r"'\''", "'"),
        None => inside('"').unwrap_or(value).to_owned(),
    }
}

impl DeclaredOption {
    /// Names the option for a front end that lacks it.
    pub fn on_the_command_line(&self) -> String {
        format!("the command line's --{}", self.flag)
    }
}

impl Language {
    /// Writes an assignment such as `` `retryOn: ['409']` ``, or only the name if there are no values.
    pub fn assignment(self, name: &str, shape: Shape, values: &[String]) -> String {
        if values.is_empty() {
            return format!("`{name}`");
        }
        let written: Vec<String> = values.iter().map(|value| self.value(shape, value)).collect();
        let written = written.join(", ");
        let value = match shape {
            Shape::List => format!("[{written}]"),
            Shape::Map => format!("{{ {written} }}"),
            Shape::Switch | Shape::Text | Shape::Number => written,
        };
        format!("`{}`", self.pair(name, &value))
    }

    fn value(self, shape: Shape, value: &str) -> String {
        match (shape, value.split_once([':', '='])) {
            (Shape::Number, _) if value.parse::<u64>().is_ok() => value.to_owned(),
            (Shape::Map, Some((name, value))) => self.pair(&self.string(name.trim()), &self.string(value.trim())),
            (Shape::Map, None) => self.pair(&self.string(""), &self.string(value)),
            _ => self.string(value),
        }
    }

    fn pair(self, name: &str, value: &str) -> String {
        match self {
            Self::Bicep => format!("{name}: {value}"),
            Self::Hcl => format!("{name} = {value}"),
        }
    }

    fn string(self, text: &str) -> String {
        let text = text.replace('\\', r"\\");
        match self {
            Self::Bicep => format!("'{}'", text.replace('\'', r"\'").replace("${", r"\${")),
            Self::Hcl => format!("\"{}\"", text.replace('"', "\\\"").replace("${", "$${").replace("%{", "%%{")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_stays_literal_text_in_each_language() {
        let written = |language: Language| language.assignment("a", Shape::Text, &[r#"' " \ ${b} %{c}"#.to_owned()]);
        assert_eq!(written(Language::Bicep), r#"`a: '\' " \\ \${b} %{c}'`"#);
        assert_eq!(written(Language::Hcl), r#"`a = "' \" \\ $${b} %%{c}"`"#);
    }
}
