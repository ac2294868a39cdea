//! Words that may have the resource as their subject, so that they can be said of it under any name.

use crate::text::{Message, Problem, message};

pub struct Sentence {
    /// Its reason lacks the subject, as in "still exists".
    is_about_it: bool,
    pub problem: Problem,
}

impl Sentence {
    pub fn about_it(problem: Problem) -> Self {
        Self { is_about_it: true, problem }
    }

    pub fn hint(self, hint: impl Into<Message>) -> Self {
        Self { problem: self.problem.hint(hint), ..self }
    }

    /// With "it" as any subject.
    pub fn whole(self) -> Problem {
        self.said_of("it", |problem| problem)
    }

    /// `otherwise` gets a sentence that has a subject of its own.
    pub fn said_of(self, subject: &str, otherwise: impl FnOnce(Problem) -> Problem) -> Problem {
        if !self.is_about_it {
            return otherwise(self.problem);
        }
        Problem { reason: message!("{} {}", subject, self.problem.reason), ..self.problem }
    }
}

impl From<Problem> for Sentence {
    fn from(problem: Problem) -> Self {
        Self { is_about_it: false, problem }
    }
}

/// Such as `it("still exists")`.
pub fn it(predicate: impl Into<Message>) -> Sentence {
    Sentence::about_it(Problem::new(predicate))
}

pub fn plain(reason: impl Into<Message>) -> Sentence {
    Problem::new(reason).into()
}
