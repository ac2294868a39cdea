//! Text with placeholders in braces, such as `{id}/revisions/{latestRevisionName}`.

use std::fmt;

use crate::condition::Path;
use crate::text::{Problem, quoted};

pub struct Template {
    source: String,
    pub pieces: Vec<Piece>,
}

pub enum Piece {
    /// The leading "it " of a template whose subject is the resource.
    It,
    Text(String),
    Value(Placeholder, Option<Filter>),
}

/// Transforms a placeholder's value, as in `{id|top}`.
#[derive(Clone, Copy)]
pub enum Filter {
    /// The id of the top-level resource. For a container, that is its storage account's id.
    Top,
    /// The last segment of an id.
    Name,
    /// A URL's whole path, which keeps its slashes.
    Path,
    /// A name, without the hyphen and GUID that Azure has added to its end.
    WithoutGuid,
}

/// The source of a placeholder's value. All but the last two variants come from the resource's id.
pub enum Placeholder {
    Id,
    Name,
    ParentId,
    ParentName,
    ResourceGroup,
    Subscription,
    /// A value that a link has passed on.
    Given(String),
    /// A value in the answer.
    Path(Path),
}

impl Template {
    /// `{{` and `}}` stand for the braces themselves.
    pub fn parse(source: &str) -> Result<Self, Problem> {
        let (mut pieces, mut text, mut rest) = (Vec::new(), String::new(), source);
        if let Some(predicate) = source.strip_prefix("it ") {
            pieces.push(Piece::It);
            rest = predicate;
        }
        while let Some(at) = rest.find(['{', '}']) {
            let (before, from_brace) = rest.split_at(at);
            text.push_str(before);
            if let Some((braces @ ("{{" | "}}"), after)) = from_brace.split_at_checked(2) {
                text.push_str(&braces[..1]);
                rest = after;
                continue;
            }
            let Some((name, after)) = from_brace.strip_prefix('{').and_then(|inside| inside.split_once('}')) else {
                return Err(Problem::new(format!("{} has a lone brace: write it twice to keep it", quoted(source))));
            };
            if !text.is_empty() {
                pieces.push(Piece::Text(std::mem::take(&mut text)));
            }
            let (name, filter) = match name.rsplit_once('|') {
                Some((name, "top")) => (name, Some(Filter::Top)),
                Some((name, "name")) => (name, Some(Filter::Name)),
                Some((name, "path")) => (name, Some(Filter::Path)),
                Some((name, "withoutGuid")) => (name, Some(Filter::WithoutGuid)),
                Some((_, unknown)) if unknown.chars().all(char::is_alphabetic) => {
                    return Err(Problem::new(format!(
                        "the filter {} is not one of top, name, path, withoutGuid",
                        quoted(unknown)
                    )));
                }
                _ => (name, None),
            };
            pieces.push(Piece::Value(Placeholder::parse(name)?, filter));
            rest = after;
        }
        text.push_str(rest);
        if !text.is_empty() {
            pieces.push(Piece::Text(text));
        }
        Ok(Self { source: source.to_owned(), pieces })
    }
}

impl Placeholder {
    fn parse(name: &str) -> Result<Self, Problem> {
        Ok(match name.trim() {
            "id" => Self::Id,
            "name" => Self::Name,
            "parentId" => Self::ParentId,
            "parentName" => Self::ParentName,
            "resourceGroup" => Self::ResourceGroup,
            "subscription" => Self::Subscription,
            other => match other.strip_prefix('@') {
                Some(name) => Self::Given(name.to_owned()),
                None => Self::Path(Path::parse(other)?),
            },
        })
    }
}

impl fmt::Display for Template {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.source)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(source: &str) -> Result<String, String> {
        let piece = |piece: &Piece| match piece {
            Piece::It => "<it>".to_owned(),
            Piece::Text(text) => text.clone(),
            Piece::Value(Placeholder::Path(path), _) => format!("<{}>", path.text()),
            Piece::Value(..) => "<own>".to_owned(),
        };
        Ok(Template::parse(source).map_err(|problem| problem.reason.with_flags())?.pieces.iter().map(piece).collect())
    }

    #[test]
    fn placeholders_and_doubled_braces() {
        assert_eq!(shape("{id}/é/{a[0].b} {{x}}").unwrap(), "<own>/é/<a[0].b> {x}");
    }

    #[test]
    fn only_a_leading_it_is_the_subject() {
        assert_eq!(shape("it is {name}, and it waits").unwrap(), "<it>is <own>, and it waits");
        assert_eq!(shape("its {name}it ").unwrap(), "its <own>it ");
    }

    #[test]
    fn a_broken_template_says_why() {
        for (source, why) in
            [("{id", "lone brace"), ("a}é", "lone brace"), ("{id|tpo}", "filter"), ("{}", "expected a property name")]
        {
            assert!(shape(source).unwrap_err().contains(why), "{source}");
        }
    }
}
