//! Parses a condition, or reports the position of its syntax error.

use super::{Condition, Operand, Operator, Path, Quantifier, Test, compare};
use crate::text::Problem;
use crate::text::{cut, quoted};

const MAX_BYTES: usize = 4096;

pub(super) struct Mistake {
    at: usize,
    message: String,
}

impl Mistake {
    pub fn new(at: usize, message: impl Into<String>) -> Self {
        Self { at, message: message.into() }
    }

    pub fn explain(self, text: &str) -> Problem {
        let (before, after) = text.split_at(text.floor_char_boundary(self.at));
        let column = before.chars().count() + 1;
        let place = if after.is_empty() { "the end".to_owned() } else { format!("`{}`", cut(after, 24)) };
        Problem::new(format!("{} has a mistake at column {column}, at {place}: {}", quoted(text), self.message))
    }
}

pub(super) fn within_limit(text: &str) -> Result<&str, Problem> {
    if text.len() > MAX_BYTES {
        return Err(Problem::new(format!("{} is longer than the limit of 4 KiB", quoted(&cut(text, 40)))));
    }
    Ok(text)
}

impl Condition {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let text = within_limit(text)?.trim();
        let mut parser = Parser { text, rest: text };
        let quantifier = parser.quantifier();
        parser
            .condition(quantifier)
            // A property may itself be called `all` or `any`.
            .or_else(|mistake| match quantifier {
                Some(_) => Parser { text, rest: text }.condition(None).map_err(|_| mistake),
                None => Err(mistake),
            })
            .map_err(|mistake| {
                mistake.explain(text).hint(
                    "a condition looks like `state == Running`, `state in [A, B]`, `id exists` or `count(list) > 0`",
                )
            })
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn quantifier(&mut self) -> Option<Quantifier> {
        let (word, rest) = self.rest.split_once(char::is_whitespace)?;
        let quantifier = match word.to_ascii_lowercase().as_str() {
            "all" => Quantifier::All,
            "any" => Quantifier::Any,
            _ => return None,
        };
        self.rest = rest.trim_start();
        Some(quantifier)
    }

    fn condition(&mut self, quantifier: Option<Quantifier>) -> Result<Condition, Mistake> {
        let (path, test) = if self.eat("count(") {
            if quantifier.is_some() {
                return Err(Mistake::new(0, "count() takes no `all` or `any`"));
            }
            self.count()?
        } else {
            (self.path()?, self.test()?)
        };
        if !self.rest.is_empty() {
            return Err(
                self.mistake("expected the end; quote a value that has spaces, and give each condition on its own")
            );
        }
        Ok(Condition { quantifier, path, test })
    }

    fn count(&mut self) -> Result<(Path, Test), Mistake> {
        let path = self.path()?;
        if !self.eat(")") {
            return Err(self.mistake("expected `)`"));
        }
        let not_an_operator = self.mistake("expected one of == != > >= < <=");
        let operator = self.operator().filter(|operator| !operator.needs_text()).ok_or(not_an_operator)?;
        let not_a_number = self.mistake("expected a number");
        let number = compare::number(self.take_until(char::is_whitespace)).and_then(|number| number.as_f64());
        Ok((path, Test::Count(operator, number.ok_or(not_a_number)?)))
    }

    fn test(&mut self) -> Result<Test, Mistake> {
        if self.eat("exists") {
            return Ok(Test::Exists);
        }
        if self.eat("absent") {
            return Ok(Test::Absent);
        }
        if self.eat("in") {
            return self.list().map(Test::In);
        }
        let operator = self
            .operator()
            .ok_or_else(|| self.mistake("expected one of == != > >= < <= contains startsWith in exists absent"))?;
        let unordered =
            self.mistake(format!("`{}` takes a number or an instant such as 2026-01-02T03:04:05Z", operator.symbol()));
        match self.operand("")? {
            Operand::Literal(text) if operator.is_ordering() && !compare::can_be_ordered(&text) => Err(unordered),
            operand => Ok(Test::Compare(operator, operand)),
        }
    }

    fn list(&mut self) -> Result<Vec<Operand>, Mistake> {
        if !self.eat("[") {
            return Err(self.mistake("expected a list such as [A, B]"));
        }
        let mut operands = vec![self.operand(",]")?];
        while !self.eat("]") {
            if !self.eat(",") {
                return Err(self.mistake("expected `,` or `]`"));
            }
            operands.push(self.operand(",]")?);
        }
        Ok(operands)
    }

    fn operator(&mut self) -> Option<Operator> {
        Operator::ALL.into_iter().find(|operator| self.eat(operator.symbol()))
    }

    fn operand(&mut self, terminators: &str) -> Result<Operand, Mistake> {
        match self.rest.chars().next() {
            Some('$') => self.path().map(Operand::Path),
            Some(quote @ ('\'' | '"')) => self.string(quote).map(Operand::Literal),
            // Otherwise these characters would become part of the value, which would make `!=` always true.
            Some('‘' | '’' | '“' | '”' | '„' | '`' | '\\') => {
                Err(self.mistake("quote a value with plain ' or \""))
            }
            Some('[') => Err(self.mistake("a list goes after `in`")),
            Some(first) if !"=<>".contains(first) && !terminators.contains(first) => {
                let start = self.offset();
                let word = self.take_until(|c| c.is_whitespace() || terminators.contains(c));
                match word.find(['\'', '"', '&', '|']) {
                    Some(at) => Err(Mistake::new(
                        start + at,
                        "quote a value that has this character, and give each condition on its own",
                    )),
                    None => Ok(Operand::Literal(word.to_owned())),
                }
            }
            _ => Err(self.mistake("expected a value")),
        }
    }

    fn string(&mut self, quote: char) -> Result<String, Mistake> {
        let mut value = String::new();
        let mut characters = self.rest.char_indices().skip(1).peekable();
        while let Some((at, character)) = characters.next() {
            if character == quote {
                self.advance(at + 1);
                return Ok(value);
            }
            let escaped = characters.next_if(|(_, next)| character == '\\' && [quote, '\\'].contains(next));
            value.push(escaped.map_or(character, |(_, next)| next));
        }
        Err(self.mistake("this quote is never closed"))
    }

    /// A path runs to the first space or operator that is outside its brackets.
    fn path(&mut self) -> Result<Path, Mistake> {
        let start = self.offset();
        let (mut depth, mut quote, mut escaped) = (0_usize, None, false);
        let text = self.take_until(|character| {
            match (quote, character) {
                (Some(_), _) if escaped => escaped = false,
                (Some(_), '\\') => escaped = true,
                (Some(open), _) => quote = (character != open).then_some(open),
                (None, '\'' | '"') if depth > 0 => quote = Some(character),
                (None, '[') => depth += 1,
                (None, ']') if depth > 0 => depth -= 1,
                (None, _) => return depth == 0 && (character.is_whitespace() || "=!<>),]".contains(character)),
            }
            false
        });
        Path::compile(text).map_err(|mistake| Mistake { at: start + mistake.at, ..mistake })
    }

    fn take_until(&mut self, ends: impl FnMut(char) -> bool) -> &'a str {
        let taken = &self.rest[..self.rest.find(ends).unwrap_or(self.rest.len())];
        self.advance(taken.len());
        taken
    }

    /// Consumes `token` if it comes next, ignoring case. A keyword matches only as a whole word.
    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest.split_at_checked(token.len()).is_some_and(|(head, tail)| {
            head.eq_ignore_ascii_case(token)
                && !(token.ends_with(char::is_alphabetic) && tail.starts_with(char::is_alphanumeric))
        });
        if is_next {
            self.advance(token.len());
        }
        is_next
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake::new(self.offset(), message)
    }
}
