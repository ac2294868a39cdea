//! Draws the resources of one run, how each will answer, and the run's options.
//!
//! All times are seconds from the start of the run, so a timestamp from before it is negative.

use fastrand::Rng;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::wait::tests::{id, saved};

pub const CALLER: &str = "11111111-1111-1111-1111-111111111111";
pub const TIMEOUT: f64 = 1200.0;
pub const ACCESS_GRACE: f64 = 200.0;
/// The values of `usually` and `inARow` in the user's rules, for `Kind::TimedUserRule` and `Kind::UserRule` in turn.
pub const USUALLY: f64 = 90.0;
pub const USERS_CONSECUTIVE_POLLS: u32 = 7;
const DAY: f64 = 86_400.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Registry,
    Site,
    Project,
    /// Its probe reads the account, and then the account's endpoint.
    Model,
    ApiManagement,
    Identity,
    /// The caller's own role. Its probe reads the vault, and then the vault's endpoint.
    VaultRole,
    UserRule,
    /// Its rule also has `faults` and `usually`.
    TimedUserRule,
    /// An Entra object, with its Terraform type and its collection in Microsoft Graph.
    Entra(&'static str, &'static str),
}

const KINDS: [Kind; 11] = [
    Kind::Registry,
    Kind::Site,
    Kind::Project,
    Kind::Model,
    Kind::ApiManagement,
    Kind::Identity,
    Kind::VaultRole,
    Kind::UserRule,
    Kind::Entra("azuread_application", "applications"),
    Kind::Entra("azuread_group", "groups"),
    Kind::Entra("azuread_service_principal", "servicePrincipals"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Good,
    /// For a probe, an answer that its rule lists under `notYet`. For a resource, an unfinished state.
    NotYet,
    /// A 404 for the resource itself.
    Missing,
    ServerError,
    Throttled,
    /// A fault that the probe's rule names.
    RuleFault,
    Reset,
    Silence,
    Firewall,
    CallerRefused,
    Unknown,
}

use Answer::*;

/// The bad answers that a probe's first step can get. Resource Manager has no firewall, and no rule gives it a "not
/// yet".
pub const FIRST_STEP_TROUBLES: [Answer; 6] = [ServerError, Throttled, Reset, Silence, CallerRefused, Unknown];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Named,
    Deployment,
    TerraformState,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Written {
    Unknown,
    At(f64),
    /// Each answer says that the resource was written just now.
    Constantly,
}

/// Each answer, and the time until which it is given. The last answer is given for ever.
#[derive(Debug)]
pub struct Phases(Vec<(Answer, f64)>);

#[derive(Debug)]
pub struct Resource {
    pub number: usize,
    pub kind: Kind,
    pub id: String,
    pub source: Source,
    pub written: Written,
    /// The `createdTime` that the resource group's list gives for the resource.
    pub created: Option<f64>,
    /// Public access is blocked. For a model or a role, that applies to the account or the vault.
    pub is_closed: bool,
    pub own: Phases,
    pub first_step: Phases,
    pub probe: Phases,
}

#[derive(Debug)]
pub struct Scenario {
    pub resources: Vec<Resource>,
    pub deployment_started: f64,
    pub deployment_ended: f64,
    /// Azure's Unix time at the start. It is years ahead of this machine's clock, or years behind it.
    pub azure_start: i64,
    /// The share of answers that are random glitches.
    pub glitch_rate: f64,
    pub latency: f64,
    pub is_deep: bool,
    /// Zero stands for `off`.
    pub settle: Option<f64>,
    pub interval: Option<f64>,
    pub rechecks: bool,
    pub keeps_going: bool,
}

pub fn one_of<T: Clone>(choices: &[T], random: &mut Rng) -> T {
    choices[random.usize(..choices.len())].clone()
}

impl Kind {
    pub fn is_in_entra(self) -> bool {
        matches!(self, Self::Entra(..))
    }

    /// Whether its probe goes to the service's own URL, and not to Resource Manager or Microsoft Graph.
    pub fn has_own_url(self) -> bool {
        !matches!(self, Self::ApiManagement | Self::Identity | Self::Entra(..))
    }

    /// The answers other than a good one that its probe can get. For an Entra object, they are those of its own read.
    pub fn troubles(self) -> Vec<Answer> {
        let particular: &[Answer] = match self {
            Self::Registry | Self::Site => &[Throttled, Firewall, Unknown],
            Self::Identity => &[Throttled, NotYet, NotYet, CallerRefused, Unknown],
            // A 429 is a good answer from a model.
            Self::Model => &[NotYet, NotYet, Firewall, CallerRefused, Unknown],
            Self::ApiManagement => &[Throttled, RuleFault, RuleFault, CallerRefused, Unknown],
            Self::VaultRole => &[Throttled, NotYet, NotYet, Firewall, Unknown],
            Self::Project | Self::UserRule => &[Throttled, NotYet, NotYet, Firewall, CallerRefused, Unknown],
            Self::TimedUserRule => &[Throttled, NotYet, RuleFault, RuleFault, Firewall, CallerRefused, Unknown],
            Self::Entra(..) => &[Throttled, Missing, Missing, Missing, CallerRefused, CallerRefused],
        };
        [&[ServerError, Reset, Silence], particular].concat()
    }

    fn id(self, number: usize) -> String {
        match self {
            Self::Registry => id(&format!("ContainerRegistry/registries/r{number}")),
            Self::Site => id(&format!("Web/sites/r{number}")),
            Self::Project => id(&format!("CognitiveServices/accounts/a{number}/projects/r{number}")),
            Self::Model => id(&format!("CognitiveServices/accounts/a{number}/deployments/r{number}")),
            Self::ApiManagement => id(&format!("ApiManagement/service/r{number}")),
            Self::Identity => id(&format!("ManagedIdentity/userAssignedIdentities/r{number}")),
            Self::VaultRole => id(&format!("Authorization/roleAssignments/r{number}")),
            Self::UserRule => id(&format!("Things/widgets/r{number}")),
            Self::TimedUserRule => id(&format!("Things/gadgets/r{number}")),
            Self::Entra(_, list) => format!("/{list}/{}", object_id(number)),
        }
    }
}

pub fn object_id(number: usize) -> String {
    format!("33333333-3333-3333-3333-{number:012}")
}

pub fn deployment_id() -> String {
    id("Resources/deployments/main")
}

impl Phases {
    pub fn at(&self, now: f64) -> Answer {
        self.0.iter().find(|(_, until)| now < *until).unwrap().0
    }

    fn always_good() -> Self {
        Self(vec![(Good, f64::INFINITY)])
    }

    fn draw(troubles: &[Answer], random: &mut Rng) -> Self {
        let (mut phases, mut until) = (Vec::new(), 0.0);
        for _ in 0..random.u8(..4) {
            until += one_of(&[3.0, 30.0, 30.0, 150.0, 700.0], random) * random.f64();
            phases.push((if random.u8(..5) == 0 { Good } else { one_of(troubles, random) }, until));
        }
        phases.push((if random.u8(..3) > 0 { Good } else { one_of(troubles, random) }, f64::INFINITY));
        Self(phases)
    }

    /// Draws Resource Manager's answers for a resource that ends healthy. Any 404s end within their grace period.
    fn draw_own(random: &mut Rng) -> Self {
        let (short, long) = (90.0 * random.f64(), 400.0 * random.f64());
        let mut phases = match random.u8(..10) {
            0 => vec![(Missing, short)],
            1 => vec![(NotYet, long)],
            2 => vec![(Missing, short), (NotYet, short + long)],
            3 => vec![(Good, short), (NotYet, short + 40.0)],
            _ => Vec::new(),
        };
        phases.push((Good, f64::INFINITY));
        Self(phases)
    }
}

impl Resource {
    fn draw(number: usize, kind: Kind, random: &mut Rng) -> Self {
        let time_in_the_past = |random: &mut Rng| {
            let ages = [random.u16(..30).into(), random.u16(..700).into(), 2400.0, 2.0 * DAY];
            -one_of(&ages, random)
        };
        let is_dated_by_creation = kind == Kind::VaultRole || kind.is_in_entra();
        let written = match random.u8(..16) {
            0..4 => Written::Unknown,
            4 if !is_dated_by_creation => Written::Constantly,
            _ => Written::At(time_in_the_past(random)),
        };
        let needs_a_date = written == Written::Unknown && matches!(kind, Kind::Identity | Kind::TimedUserRule);
        let has_troubled_first_step = matches!(kind, Kind::Model | Kind::VaultRole) && random.u8(..3) == 0;
        let mut resource = Self {
            number,
            kind,
            id: kind.id(number),
            source: one_of(&[Source::Named, Source::Deployment, Source::TerraformState], random),
            written,
            created: (needs_a_date && random.bool()).then(|| time_in_the_past(random)),
            is_closed: random.u8(..4) == 0,
            own: Phases::draw_own(random),
            first_step: Phases::always_good(),
            probe: Phases::draw(&kind.troubles(), random),
        };
        if has_troubled_first_step {
            resource.first_step = Phases::draw(&FIRST_STEP_TROUBLES, random);
        }
        if kind.is_in_entra() {
            resource.source = Source::TerraformState;
            resource.own = std::mem::replace(&mut resource.probe, Phases::always_good());
        }
        resource
    }
}

impl Scenario {
    pub fn draw(seed: u64, first_kind: Option<Kind>) -> Self {
        let random = &mut Rng::with_seed(seed);
        let mut kinds: Vec<Kind> = (0..one_of(&[1, 1, 1, 2, 2, 3], random)).map(|_| one_of(&KINDS, random)).collect();
        kinds[0] = first_kind.unwrap_or(kinds[0]);
        let deployment_ended = one_of(&[random.u8(1..100).into(), -2.0, -2.0, -400.0, -DAY], random);
        Self {
            resources: kinds.iter().enumerate().map(|(number, kind)| Resource::draw(number, *kind, random)).collect(),
            deployment_started: deployment_ended - one_of(&[120.0, 3000.0], random),
            deployment_ended,
            azure_start: one_of(&[1_500_000_000, 2_500_000_000], random),
            glitch_rate: one_of(&[0.0, 0.0, 0.05, 0.3], random),
            latency: one_of(&[0.0, 0.2], random),
            is_deep: random.u8(..6) == 0,
            settle: one_of(&[None, None, None, None, Some(0.0), Some(45.0), Some(200.0), Some(800.0)], random),
            // Most runs poll slowly, since the time that a seed takes depends on its number of polls.
            interval: (random.u8(..5) > 0).then(|| random.u8(8..40).into()),
            rechecks: random.u8(..4) == 0,
            keeps_going: random.u8(..4) > 0,
        }
    }

    pub fn given_by(&self, source: Source) -> impl Iterator<Item = &Resource> {
        self.resources.iter().filter(move |resource| resource.source == source)
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.resources.iter().any(|resource| resource.kind == kind)
    }

    pub fn spec(&self, folder: &TempDir) -> Value {
        let mut spec = json!({
            "timeout": TIMEOUT, "accessGrace": ACCESS_GRACE, "requestTimeout": 10, "interval": self.interval,
            "keepGoing": self.keeps_going, "depth": self.is_deep.then_some("deep"), "rules": self.user_rules(),
            "recheckAfter": if self.rechecks { "30s" } else { "off" },
            "settle": if self.settle == Some(0.0) { json!("off") } else { json!(self.settle) },
        });
        let named: Vec<&str> = self.given_by(Source::Named).map(|resource| resource.id.as_str()).collect();
        if !named.is_empty() {
            spec["ids"] = named.into();
        }
        if self.given_by(Source::Deployment).next().is_some() {
            spec["deployment"] = deployment_id().into();
        }
        let in_state: Vec<Value> = self.given_by(Source::TerraformState).map(state_entry).collect();
        if !in_state.is_empty() {
            let state = json!({"format_version": "1.0", "values": {"root_module": {"resources": in_state}}});
            spec["terraformState"] = saved(folder, "state.json", &state).into();
        }
        spec
    }

    fn user_rules(&self) -> Vec<Value> {
        let rule = |name: &str, probe_rule: Value| {
            let link = json!({"called": "endpoint", "try": true, "probe": "https://{host}/ping", "rule": probe_rule});
            json!({"type": format!("Microsoft.Things/{name}"), "apiVersion": "1", "base": "provisioning", "links": [link]})
        };
        let plain = json!({"ready": ["status == 200"], "notYet": ["status == 404"], "shutOut": ["status == 403"]});
        let mut rules = Vec::new();
        if self.has(Kind::UserRule) {
            let mut counted = plain.clone();
            counted["inARow"] = USERS_CONSECUTIVE_POLLS.into();
            rules.push(rule("widgets", counted));
        }
        if self.has(Kind::TimedUserRule) {
            let mut timed = plain;
            timed["faults"] = json!(["status == 422"]);
            timed["usually"] = format!("{USUALLY}s").into();
            rules.push(rule("gadgets", timed));
        }
        rules
    }
}

fn state_entry(resource: &Resource) -> Value {
    let terraform_type = match resource.kind {
        Kind::Entra(terraform_type, _) => terraform_type,
        _ => "azurerm_thing",
    };
    json!({"mode": "managed", "type": terraform_type, "values": {"id": resource.id}})
}
