//! A message that records which of its words are options, so that each front end (such as the command line or the
//! Terraform provider) can name them in its own way.
//!
//! A `&'static str` and the template of [`message!`] are text that we wrote. A flag in them is a mention of that
//! option, and its value follows it as on the command line. A `String` and the macro's arguments are outside text,
//! which may come from Azure or the user, and are never reworded. `Message` has no `Display`, so that `format!` cannot
//! lose its mentions by accident.

use std::fmt::{Display, Write};
use std::ops::AddAssign;

use super::mention::{self, Mention, PLACEHOLDER};
use super::{FEW, OptionNames, printable};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Message(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Piece {
    /// Plain text, whether ours or from outside, which is the same in every front end.
    Text(String),
    Option(Mention),
    /// Text that only the command line shows.
    BesideFlags(String),
}

/// Like `format!`, but with only `{}` for placeholders. An argument is either a [`Message`], which keeps its mentions,
/// or outside text.
macro_rules! message {
    ($template:literal $(, $argument:expr)+ $(,)?) => {{
        const { assert!($crate::text::Message::placeholders_in($template) == [$(stringify!($argument)),+].len()) };
        $crate::text::Message::format($template, &[$(&$argument),+])
    }};
}
pub(crate) use message;

/// A value that can fill a placeholder.
pub trait Argument {
    fn add_to(&self, message: &mut Message);
}

impl<T: Display> Argument for T {
    fn add_to(&self, message: &mut Message) {
        message.push_text(self);
    }
}

impl Argument for Message {
    fn add_to(&self, message: &mut Message) {
        message.append(self.clone());
    }
}

impl Message {
    /// Lets [`message!`] count its arguments at compile time.
    pub const fn placeholders_in(template: &str) -> usize {
        let (mut rest, mut count) = (template.as_bytes(), 0);
        while let [first, after @ ..] = rest {
            if matches!((first, after), (b'{', [b'}', ..])) {
                count += 1;
            }
            rest = after;
        }
        count
    }

    /// The function that [`message!`] expands to.
    pub fn format(template: &'static str, arguments: &[&dyn Argument]) -> Self {
        Self::fill(&template.replace("{}", PLACEHOLDER), arguments)
    }

    /// Builds a message from a template that is not a literal in the code, such as a rule's text. Each [`PLACEHOLDER`]
    /// takes the next argument.
    pub fn fill(template: &str, arguments: &[&dyn Argument]) -> Self {
        let mut arguments = arguments.iter();
        let mut filled = |words: &str| {
            let mut message = Self::default();
            for (index, between) in words.split(PLACEHOLDER).enumerate() {
                if index > 0
                    && let Some(argument) = arguments.next()
                {
                    argument.add_to(&mut message);
                }
                message.push_text(&between);
            }
            message
        };
        let (mut message, mut copied) = (Self::default(), 0);
        for (place, mut mention) in mention::find_all(template) {
            message += filled(&template[copied..place.start]);
            for value in &mut mention.values {
                *value = filled(value).with_flags();
            }
            message.0.push(Piece::Option(mention));
            copied = place.end;
        }
        message += filled(&template[copied..]);
        message
    }

    /// Creates a mention of an option whose flag is known only at run time. `flag` has no leading dashes, as in
    /// `on-stopped`.
    pub fn option(flag: &str) -> Self {
        Self(vec![Piece::Option(Mention::without_a_value(flag))])
    }

    /// Text that only the command line shows, such as the key that a flag has in a spec.
    pub fn beside_flags(text: String) -> Self {
        Self(vec![Piece::BesideFlags(text)])
    }

    pub fn join(messages: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, message) in messages.into_iter().enumerate() {
            if index > 0 {
                joined.push_text(&separator);
            }
            joined += message;
        }
        joined
    }

    /// The first few messages, and how many more there are.
    pub fn first_few(messages: Vec<Self>, separator: &str) -> Self {
        let more = messages.len().saturating_sub(FEW);
        let mut joined = Self::join(messages.into_iter().take(FEW), separator);
        if more > 0 {
            joined += format!(" and {more} more");
        }
        joined
    }

    /// Whether this message is `other`, possibly with a prefix such as the location that `Problem::within` adds.
    pub fn ends_with(&self, other: &Self) -> bool {
        self.with_flags().ends_with(&other.with_flags())
    }

    pub fn trim_full_stops(&mut self) {
        if let Some(Piece::Text(text)) = self.0.last_mut() {
            text.truncate(text.trim_end_matches('.').len());
        }
    }

    /// Makes each piece [`printable`]. The rendered text must still pass through that function, as a secret may span
    /// pieces.
    pub fn printable(mut self) -> Self {
        for piece in &mut self.0 {
            match piece {
                Piece::Text(text) | Piece::BesideFlags(text) => *text = printable(text),
                Piece::Option(mention) => mention.values.iter_mut().for_each(|value| *value = printable(value)),
            }
        }
        self
    }

    /// The text for a front end. It is not yet safe to print.
    pub fn render(&self, names: OptionNames) -> String {
        let mut rendered = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => rendered += text,
                Piece::Option(mention) => rendered += &names.name(mention),
                Piece::BesideFlags(text) if matches!(names, OptionNames::Flags) => rendered += text,
                Piece::BesideFlags(_) => {}
            }
        }
        rendered
    }

    /// The text for the command line. Use it only for text that no other front end shows.
    pub fn with_flags(&self) -> String {
        self.render(OptionNames::Flags)
    }

    fn push_text(&mut self, more: &dyn Display) {
        match self.0.last_mut() {
            Some(Piece::Text(text)) => drop(write!(text, "{more}")),
            _ => self.append(more.to_string().into()),
        }
    }

    /// Appends a message. Adjacent pieces of text are merged, so most messages have only one piece.
    fn append(&mut self, more: Self) {
        if self.0.is_empty() {
            *self = more;
            return;
        }
        for piece in more.0 {
            match (self.0.last_mut(), piece) {
                (Some(Piece::Text(text)), Piece::Text(next)) => *text += &next,
                (_, piece) => self.0.push(piece),
            }
        }
    }
}

#[cfg(test)]
impl Message {
    pub fn contains(&self, text: &str) -> bool {
        self.with_flags().contains(text)
    }
}

impl From<&'static str> for Message {
    fn from(our_words: &'static str) -> Self {
        Self::fill(our_words, &[])
    }
}

impl From<String> for Message {
    fn from(outside_text: String) -> Self {
        if outside_text.is_empty() { Self::default() } else { Self(vec![Piece::Text(outside_text)]) }
    }
}

impl<T: Into<Message>> AddAssign<T> for Message {
    fn add_assign(&mut self, more: T) {
        self.append(more.into());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use super::*;
    use crate::text::{DeclaredOption, Language, Shape, quoted, shell_word};

    static OPTIONS: LazyLock<[DeclaredOption; 6]> = LazyLock::new(|| {
        let option = |flag: &str, shape| DeclaredOption {
            flag: flag.to_owned(),
            key: flag.to_owned(),
            shape,
            choices: if flag == "depth" { vec!["deep".to_owned()] } else { Vec::new() },
            ..DeclaredOption::default()
        };
        [
            option("strict", Shape::Switch),
            option("timeout", Shape::Text),
            option("depth", Shape::Text),
            option("count", Shape::Number),
            option("until", Shape::List),
            option("header", Shape::Map),
        ]
    });

    fn in_hcl(message: &Message) -> String {
        message.render(OptionNames::Other {
            declared: || &*OPTIONS,
            name: |option, values| Language::Hcl.assignment(&option.key, option.shape, values),
        })
    }

    #[test]
    fn an_option_in_our_words_is_named_with_its_value() {
        for (words, expected) in [
            ("add --depth deep; or --strict, deep", "add `depth = \"deep\"`; or `strict`, deep"),
            ("--depth does not apply (see --timeout).", "`depth` does not apply (see `timeout`)."),
            ("--timeout 5m. Or (--count 2)", "`timeout = \"5m\"`. Or (`count = 2`)"),
            ("--strict 3 times", "`strict` 3 times"),
            ("use --until 'a == b' --until \"c\" now", "use `until = [\"a == b\", \"c\"]` now"),
            ("--until Ready or --until 409", "`until = [\"Ready\"]` or `until = [\"409\"]`"),
            ("write --header 'X-Name: a: b'", "write `header = { \"X-Name\" = \"a: b\" }`"),
        ] {
            assert_eq!(in_hcl(&words.into()), expected);
            assert_eq!(Message::from(words).with_flags(), words);
        }
    }

    #[test]
    fn commands_quotations_and_other_programs_flags_stay() {
        for words in [
            "run `az wait --timeout 5` or `--strict`",
            "run az wait --timeout 5",
            "it says \"a --strict b\" -- so",
            "use --force 1, --timeouts, --timeout=5 or a--strict",
            "use --until 'never closed",
            "{} --",
        ] {
            assert_eq!(in_hcl(&words.into()), words);
        }
        assert_eq!(in_hcl(&"run az wait --timeout 5; or --strict".into()), "run az wait --timeout 5; or `strict`");
    }

    #[test]
    fn outside_text_is_never_reworded_and_cannot_hide_our_options() {
        let said = "az `helm --timeout 5m \"{}\0".to_owned();
        assert_eq!(in_hcl(&said.clone().into()), said);
        assert_eq!(in_hcl(&message!("{}: add --strict", said)), format!("{said}: add `strict`"));
        assert_eq!(in_hcl(&message!("--{} or {}", "strict", "--strict")), "--strict or --strict");
    }

    #[test]
    fn a_message_keeps_its_options_inside_another() {
        let mut outer = message!("{} (or {})", Message::option("strict"), message!("--count {}", 3));
        outer += ", --depth deep";
        assert_eq!(in_hcl(&outer), "`strict` (or `count = 3`), `depth = \"deep\"`");
        assert_eq!(outer.with_flags(), "--strict (or --count 3), --depth deep");
    }

    #[test]
    fn a_value_loses_the_command_lines_quotes_and_its_secrets() {
        let in_a_list = |value: String| in_hcl(&message!("--until {}", value));
        assert_eq!(in_a_list(shell_word("it's == x")), "`until = [\"it's == x\"]`");
        assert_eq!(in_a_list(quoted("a b")), "`until = [\"a b\"]`");
        assert_eq!(in_a_list(r#"{"password": "a"}"#.to_owned()), r#"`until = ["{\"password\": \"[hidden]\"}"]`"#);
        assert_eq!(in_hcl(&message!("--until 'name == {}'", "it's")), "`until = [\"name == it's\"]`");
    }

    #[test]
    fn any_words_come_back_unchanged_on_the_command_line() {
        let parts = ["--until", "--depth", "--", " ", " ", "'", "\"", "`", "é", "1", "deep", ".", "(", ")", "az", ";"];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let words: String = (0..random.usize(..12)).map(|_| parts[random.usize(..parts.len())]).collect();
            let message = Message::fill(&words, &[]);
            assert_eq!(message.with_flags(), words);
            assert_eq!(in_hcl(&message).matches('é').count(), words.matches('é').count(), "{words}");
        }
    }
}
