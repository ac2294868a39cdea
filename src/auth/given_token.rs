//! Uses a token that the user fetched.

use async_trait::async_trait;

use super::{Auth, Context, Credential, Grant, Way};
use crate::model::observation::Fault;
use crate::text::{Problem, duration};

const VARIABLE: &str = "STATECHECK_ACCESS_TOKEN";

pub const WAY: Way =
    Way { auth: Auth::Token, name: "token", is_offered: |environment, _| environment.get(VARIABLE).is_some(), build };

struct GivenToken(String);

fn build(context: &Context<'_>) -> Result<Box<dyn Credential>, Problem> {
    let [pasted] = context.variables("a token", [VARIABLE])?;
    Ok(Box::new(GivenToken(pasted.trim_start_matches("Bearer ").trim_matches('"').to_owned())))
}

#[async_trait(?Send)]
impl Credential for GivenToken {
    async fn fetch(&self, _: &str, _: Option<&str>) -> Result<Grant, Fault> {
        tracing::info!("signing in with the token in {VARIABLE}");
        Ok(Grant { secret: self.0.clone(), lifetime: duration::LONGEST, with: VARIABLE, way: None })
    }

    fn serves_data_planes(&self) -> bool {
        false
    }
}
