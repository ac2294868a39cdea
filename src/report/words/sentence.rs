//! A sentence whose subject may be left open, so that the caller can name the resource as "it" or as "its revision".

use crate::text::{Message, Problem, message};

pub struct Sentence {
    /// Whether the problem's reason lacks its subject, as "still exists" does.
    needs_subject: bool,
    pub problem: Problem,
}

impl Sentence {
    pub fn without_subject(problem: Problem) -> Self {
        Self { needs_subject: true, problem }
    }

    pub fn hint(self, hint: impl Into<Message>) -> Self {
        Self { problem: self.problem.hint(hint), ..self }
    }

    /// Completes the sentence, with "it" as the subject if the subject is missing.
    pub fn whole(self) -> Problem {
        self.with_subject("it", |problem| problem)
    }

    /// Completes the sentence with `subject`. A sentence that already has a subject is passed to `otherwise` instead.
    pub fn with_subject(self, subject: &str, otherwise: impl FnOnce(Problem) -> Problem) -> Problem {
        if !self.needs_subject {
            return otherwise(self.problem);
        }
        Problem { reason: message!("{} {}", subject, self.problem.reason), ..self.problem }
    }
}

impl From<Problem> for Sentence {
    fn from(problem: Problem) -> Self {
        Self { needs_subject: false, problem }
    }
}

/// Makes a sentence about the resource that has no subject yet, such as `it("still exists")`.
pub fn it(predicate: impl Into<Message>) -> Sentence {
    Sentence::without_subject(Problem::new(predicate))
}

/// Makes a sentence that is already complete.
pub fn plain(reason: impl Into<Message>) -> Sentence {
    Problem::new(reason).into()
}
