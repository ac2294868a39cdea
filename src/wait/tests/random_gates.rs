//! Runs random gates whose members are late, denied, missing or stopped, and checks each result against the responses
//! that the simulator really sent.

use fastrand::Rng;
use tempfile::TempDir;
use tokio::time::Instant;

use super::*;
use crate::model::outcome::Status;

/// A healthy member gives no more bad answers after this time, which is within every grace period.
const SETTLED_AT: f64 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sent {
    Ready,
    Dormant,
    Working,
    SwitchedOff,
    Awaiting,
    Broken,
    Failed,
    Absent,
    Denied,
    /// A 204, 400 or 409.
    Refused,
    NotOffered,
    Fault,
}

use Sent::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Gate {
    Deployment,
    WhatIf,
    Terraform,
    Scope,
}

#[derive(Debug)]
struct Member {
    id: String,
    gates: Vec<Gate>,
    /// Each answer, and the time until which it is given. The last answer is given for ever.
    phases: Vec<(Sent, f64)>,
    /// When the member disappears from the scope's list.
    unlisted_at: f64,
}

#[derive(Debug)]
struct Exchange {
    path: String,
    sent: Sent,
    at: f64,
}

/// A deployment in the scope's resource group, which the user has not named. It lists the same resources as the scope.
#[derive(Debug)]
struct GroupDeployment {
    id: String,
    /// Seconds from the run's start, and negative for an earlier time.
    started_at: f64,
    ended_at: f64,
    fails: bool,
}

/// A simulated Azure whose answers are drawn from a seed.
struct RandomAzure {
    members: Vec<Member>,
    deployed_at: f64,
    group_deployment: Option<GroupDeployment>,
    /// The share of answers that are random glitches.
    glitch_rate: f64,
    start: Instant,
    random: AtomicRefCell<Rng>,
    log: AtomicRefCell<Vec<Exchange>>,
}

impl Sent {
    fn returns_the_resource(self) -> bool {
        matches!(self, Ready | Dormant | Working | SwitchedOff | Awaiting | Broken | Failed)
    }

    fn reply(self, random: &mut Rng) -> Value {
        let one_of = |replies: &[Value], random: &mut Rng| replies[random.usize(..replies.len())].clone();
        match self {
            Absent => error(404, "ResourceNotFound"),
            Denied => one_of(&[error(403, "AuthorizationFailed"), error(404, "SubscriptionNotFound")], random),
            Refused => one_of(&[json!({"status": 204}), error(400, "NotReady"), error(409, "Conflict")], random),
            NotOffered => one_of(&[error(405, "No"), error(501, "No"), error(400, "InvalidResourceType")], random),
            Fault => one_of(&[error(500, "Down"), json!({"fault": "reset"}), json!({"fault": "hang"})], random),
            Working => properties(json!({"provisioningState": "Updating"})),
            Failed => properties(json!({"provisioningState": "Failed"})),
            phase => properties(json!({"provisioningState": "Succeeded", "phase": format!("{phase:?}")})),
        }
    }
}

impl Member {
    fn is_a_script(&self) -> bool {
        self.id.contains("/deploymentScripts/")
    }

    fn is_unreadable(&self) -> bool {
        self.id.contains("/accessPolicies/")
    }

    /// Whether the member will pass once any lag is over.
    fn is_healthy(&self, may_be_absent: bool) -> bool {
        let is_only = |sent| self.phases.iter().all(|(phase, _)| *phase == sent);
        let is_only_listed = may_be_absent && self.gates == [Gate::Scope] && is_only(Absent);
        let is_expired = self.is_a_script() && is_only(Absent);
        let settles = self.phases.iter().rev().skip(1).all(|(sent, until)| *sent != Failed && *until <= SETTLED_AT);
        let ends_well = settles && matches!(self.phases.last(), Some((Ready | Dormant, _)));
        ends_well || is_only(NotOffered) || is_only_listed || is_expired || self.is_unreadable()
    }
}

impl GroupDeployment {
    fn random(random: &mut Rng) -> Self {
        let name = if random.u8(..4) == 0 { "PolicyDeployment_1" } else { "other" };
        let (started_at, ended_at) =
            [(-900.0, -600.0), (-900.0, -60.0), (-900.0, 70.0), (20.0, 70.0)][random.usize(..4)];
        Self { id: id(&format!("Resources/deployments/{name}")), started_at, ended_at, fails: random.u8(..3) == 0 }
    }

    fn is_started_by_azure(&self) -> bool {
        self.id.contains("Policy")
    }

    fn is_awaited(&self) -> bool {
        self.started_at < 0.0 && self.ended_at > 0.0
    }

    fn is_judged_strictly(&self) -> bool {
        self.ended_at > -120.0 && !self.is_started_by_azure()
    }

    fn fails_the_group(&self) -> bool {
        self.fails && self.started_at < 0.0 && self.is_judged_strictly()
    }

    /// Whether the resources that the deployment lists must exist.
    fn requires_its_resources(&self) -> bool {
        !self.fails && self.is_judged_strictly()
    }

    fn document<'a>(&self, now: f64, members: impl Iterator<Item = &'a Member>) -> Value {
        let mut properties = match (now < self.ended_at, self.fails) {
            (true, _) => json!({"provisioningState": "Running"}),
            (false, true) => json!({"provisioningState": "Failed"}),
            (false, false) => {
                let resources: Vec<Value> = members.map(|member| json!({"id": member.id})).collect();
                json!({"provisioningState": "Succeeded", "outputResources": resources})
            }
        };
        properties["timestamp"] = azure_time(now.min(self.ended_at)).to_string().into();
        json!({"id": self.id, "properties": properties})
    }
}

fn azure_time(seconds: f64) -> jiff::Timestamp {
    jiff::Timestamp::UNIX_EPOCH + START + jiff::SignedDuration::from_secs_f64(seconds)
}

impl RandomAzure {
    fn listed_by(&self, gate: Gate) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(move |member| member.gates.contains(&gate))
    }

    fn reply(&self, path: &str, now: f64) -> Value {
        let random = &mut *self.random.borrow_mut();
        let started = self.group_deployment.as_ref().filter(|deployment| now >= deployment.started_at);
        let group_deployment_document =
            || started.map(|deployment| deployment.document(now, self.listed_by(Gate::Scope)));
        if let Some(member) = self.members.iter().find(|member| member.id == path) {
            let (mut sent, _) = *member.phases.iter().find(|(_, until)| now < *until).unwrap();
            if random.f64() < self.glitch_rate {
                sent = [Absent, Denied, Refused, NotOffered, Fault][random.usize(..5)];
            }
            self.log.borrow_mut().push(Exchange { path: path.to_owned(), sent, at: now });
            sent.reply(random)
        } else if path.ends_with("/resources") {
            let listed = self.listed_by(Gate::Scope).filter(|member| now < member.unlisted_at);
            json!({"body": {"value": listed.map(|member| json!({"id": member.id})).collect::<Vec<_>>()}})
        } else if path.ends_with("/deployments") {
            json!({"body": {"value": Vec::from_iter(group_deployment_document())}})
        } else if started.is_some_and(|deployment| deployment.id == path) {
            json!({"body": group_deployment_document()})
        } else if path.ends_with("/main") && now >= self.deployed_at {
            deployed(&self.listed_by(Gate::Deployment).map(|member| member.id.as_str()).collect::<Vec<_>>())
        } else {
            json!({"body": {"properties": {"provisioningState": "Running"}, "value": []}})
        }
    }
}

#[async_trait]
impl Transport for RandomAzure {
    async fn send(&self, request: http::Request) -> Result<Response, observation::Fault> {
        let now = self.start.elapsed().as_secs_f64();
        let mut reply = self.reply(request.url.expose().path(), now);
        reply["headers"] = json!({"date": azure_time(now).strftime("%a, %d %b %Y %T GMT").to_string()});
        deliver(serde_json::from_value(reply).unwrap(), Duration::ZERO).await
    }
}

fn member(number: usize, gates: &[Gate], random: &mut Rng) -> Member {
    let id = match random.u8(..12) {
        0 => id(&format!("Resources/deploymentScripts/s{number}")),
        1 => id(&format!("KeyVault/vaults/v{number}/accessPolicies/add")),
        _ => id(&format!("Things/widgets/w{number}")),
    };
    // The rule for a deployment script has no conditions on `phase`.
    let is_possible =
        |sent: &Sent| id.contains("/widgets/") || !matches!(sent, Dormant | SwitchedOff | Awaiting | Broken);
    let all =
        [Ready, Dormant, Working, SwitchedOff, Awaiting, Broken, Failed, Absent, Denied, Refused, NotOffered, Fault];
    let possible: Vec<Sent> = all.into_iter().filter(is_possible).collect();
    let (mut phases, mut until) = (Vec::new(), 0.0);
    for _ in 0..random.u8(..3) {
        until += [2.0, 45.0, 400.0][random.usize(..3)] * random.f64();
        phases.push((possible[random.usize(..possible.len())], until));
    }
    phases.push((if random.u8(..3) > 0 { Ready } else { possible[random.usize(..possible.len())] }, f64::MAX));
    let mut own_gates: Vec<Gate> = gates.iter().copied().filter(|_| random.bool()).collect();
    // Every gate lists the first member, so that no gate is empty.
    if number == 0 || own_gates.is_empty() {
        own_gates = gates.to_vec();
    }
    let is_deleted = number > 0 && phases.last() == Some(&(Absent, f64::MAX)) && random.bool();
    Member { id, gates: own_gates, phases, unlisted_at: if is_deleted { 1.0 + until } else { f64::MAX } }
}

fn simulation(seed: u64, folder: &TempDir) -> (RandomAzure, Value) {
    let mut random = Rng::with_seed(seed);
    let mut gates = vec![Gate::Deployment, Gate::WhatIf, Gate::Terraform, Gate::Scope];
    random.shuffle(&mut gates);
    gates.truncate(random.usize(1..3));
    let simulation = RandomAzure {
        members: (0..random.usize(1..5)).map(|number| member(number, &gates, &mut random)).collect(),
        deployed_at: if random.bool() { 0.0 } else { 200.0 * random.f64() },
        glitch_rate: if random.bool() { 0.0 } else { 0.1 },
        start: Instant::now(),
        random: AtomicRefCell::new(random.fork()),
        log: AtomicRefCell::default(),
        group_deployment: (gates.contains(&Gate::Scope) && random.bool()).then(|| GroupDeployment::random(&mut random)),
    };
    let stopped_line = |phase: &str, kind: &str| json!({"when": format!("phase == {phase}"), "kind": kind});
    let rule = json!({
        "type": "Microsoft.Things/widgets", "apiVersion": "1", "base": "provisioning", "ready": ["phase == Ready"],
        "heals": ["phase == Broken"],
        "stopped": [
            stopped_line("Dormant", "dormant"),
            stopped_line("SwitchedOff", "switchedOff"),
            stopped_line("Awaiting", "awaiting"),
        ],
    });
    let mut spec = json!({
        "rules": [rule], "timeout": 900, "accessGrace": 200, "requestTimeout": 10, "keepGoing": random.bool(),
        "interval": random.bool().then(|| random.u8(5..30)), "recheckAfter": random.u8(..90),
    });
    for gate in gates {
        let ids: Vec<&str> = simulation.listed_by(gate).map(|member| member.id.as_str()).collect();
        match gate {
            Gate::Deployment => spec["deployment"] = id("Resources/deployments/main").into(),
            Gate::WhatIf => spec["whatIf"] = what_if_file(folder, "Create", &ids).into(),
            Gate::Terraform => spec["terraformState"] = state_file(folder, &ids).into(),
            Gate::Scope => spec["scope"] = GROUP.into(),
        }
    }
    (simulation, spec)
}

/// Whether the answers allow the member to pass: it was ready when last returned, or was skipped for a valid reason.
fn may_pass(member: &Member, simulation: &RandomAzure, log: &[Exchange]) -> bool {
    let own: Vec<&Exchange> = log.iter().filter(|exchange| exchange.path == member.id).collect();
    let last_shown = own.iter().rposition(|exchange| exchange.sent.returns_the_resource());
    let (shown, since) = (last_shown.map(|index| own[index]), &own[last_shown.map_or(0, |index| index + 1)..]);
    let runs = |sent| since.chunk_by(|one, next| one.sent == next.sent).filter(move |run| run[0].sent == sent);
    let group_deployment_of_member = simulation.group_deployment.as_ref().filter(|_| member.gates == [Gate::Scope]);
    let is_after_its_deployment = |at: f64| {
        (!member.gates.contains(&Gate::Deployment) || at >= simulation.deployed_at)
            && group_deployment_of_member.is_none_or(|deployment| !deployment.is_awaited() || at >= deployment.ended_at)
    };
    // A deployment that starts after the run's start requires nothing, since the run may be over before then.
    let is_required = group_deployment_of_member
        .is_some_and(|deployment| deployment.requires_its_resources() && deployment.started_at < 0.0);
    // After the answer that let the member pass, there may only be rechecks that got no usable answer.
    let has_passed = shown
        .is_some_and(|shown| matches!(shown.sent, Ready | Dormant) && is_after_its_deployment(shown.at))
        && since.iter().all(|exchange| matches!(exchange.sent, Fault | Denied));
    let is_not_offered = shown.is_none() && runs(NotOffered).any(|run| run.len() >= 3);
    let is_expired =
        member.is_a_script() && runs(Absent).next().is_some() && shown.is_none_or(|shown| shown.sent == Ready);
    let is_only_listed = member.gates == [Gate::Scope]
        && !is_required
        && runs(Absent).any(|run| {
            let (first, last) = (run[0].at, run[run.len() - 1].at);
            (run.len() >= 3 && (shown.is_none() || last >= member.unlisted_at)) || last - first >= 119.999
        });
    has_passed || is_not_offered || is_expired || is_only_listed || member.is_unreadable()
}

/// A scope takes its members from the list that it reads after the awaited deployment has ended. A failed deployment
/// adds none, so a resource that has left the list by then never becomes a member.
fn is_gone_before_listing(member: &Member, deployment: Option<&GroupDeployment>) -> bool {
    member.gates == [Gate::Scope]
        && deployment.is_some_and(|each| each.is_awaited() && each.fails && member.unlisted_at <= each.ended_at)
}

fn check_run(outcome: &Outcome, simulation: &RandomAzure, log: &[Exchange]) -> Result<(), &'static str> {
    let deployment = simulation.group_deployment.as_ref();
    if deployment.is_some_and(GroupDeployment::fails_the_group) {
        return if outcome.exit_code() == 0 { Err("exit 0, though the group's deployment failed") } else { Ok(()) };
    }
    if outcome.exit_code() != 0 {
        let may_be_absent = !deployment.is_some_and(GroupDeployment::requires_its_resources);
        let is_healthy = simulation.members.iter().all(|member| member.is_healthy(may_be_absent));
        return if is_healthy { Err("every member was healthy, and the run did not exit 0") } else { Ok(()) };
    }
    if deployment.is_some_and(|each| each.is_awaited() && outcome.elapsed.as_secs_f64() < each.ended_at) {
        return Err("exit 0, while the group's deployment was running");
    }
    for member in simulation.members.iter().filter(|member| !is_gone_before_listing(member, deployment)) {
        if !may_pass(member, simulation, log) {
            return Err("exit 0, with neither a ready answer from a member nor a reason to leave it out");
        }
        let is_ready = outcome.with_status(Status::Ready).any(|state| state.check.read.target() == member.id);
        if is_ready == outcome.skipped.iter().any(|skipped| skipped.target() == member.id) {
            return Err("a member is not reported as exactly one of ready and skipped");
        }
    }
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn random_gates_pass_only_members_that_were_seen_ready_or_validly_skipped() {
    let (folder, mut endings) = (TempDir::new().unwrap(), std::collections::BTreeMap::new());
    for seed in seeds() {
        let (simulation, spec) = simulation(seed, &folder);
        let simulation = Arc::new(simulation);
        let outcome = run(&spec, simulation.clone(), Simulated::new(json!({})), seed).await;
        let log = simulation.log.borrow();
        if let Err(violation) = check_run(&outcome, &simulation, &log) {
            let log: Vec<String> = log.iter().map(|exchange| format!("{exchange:?}")).collect();
            let (members, deployment, result) = (&simulation.members, &simulation.group_deployment, rendered(&outcome));
            panic!("seed {seed}: {violation}\n{spec}\n{members:#?}\n{deployment:?}\n{result}\n{}", log.join("\n"));
        }
        *endings.entry((outcome.exit_code(), !outcome.skipped.is_empty())).or_insert(0) += 1;
    }
    println!("by exit code, and whether anything was skipped: {endings:?}");
    assert_eq!(endings.len(), 8, "the runs are too alike: {endings:?}");
}
