//! Who is calling.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Claims about the token itself. They differ from one token to the next, and say nothing of the caller.
const TOKEN_CLAIMS: [&str; 9] = ["exp", "iat", "nbf", "jti", "aud", "act", "nonce", "at_hash", "c_hash"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Actor {
    /// For an agent, its origin user.
    pub sub: String,
    /// For an agent, its origin user's.
    pub roles: Vec<String>,
    pub kind: ActorKind,
    /// What `actor.…` and `$actor.…` read, `sub` and `roles` included.
    pub claims: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActorKind {
    Person,
    Service,
    Agent { name: String, roles: Vec<String> },
}

/// A list of names, or one name.
fn names(claim: Option<&Value>) -> Vec<String> {
    match claim {
        Some(Value::Array(names)) => names.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
        Some(Value::String(name)) => vec![name.clone()],
        _ => Vec::new(),
    }
}

impl Actor {
    /// The actor of a verified token, or `None` if it has no `sub`.
    pub fn from_claims(mut claims: Map<String, Value>, roles_claim: &str) -> Option<Self> {
        let sub = claims.get("sub")?.as_str().filter(|sub| !sub.is_empty())?.to_owned();
        let nested = || {
            let (first, rest) = roles_claim.split_once('.')?;
            rest.split('.').try_fold(claims.get(first)?, |value, name| value.get(name))
        };
        let roles = names(claims.get(roles_claim).or_else(nested));
        let kind = match claims.get("act") {
            Some(act) => ActorKind::Agent {
                name: act.get("sub").and_then(Value::as_str).unwrap_or("agent").to_owned(),
                roles: names(act.get("roles")),
            },
            None if claims.get("client_id").and_then(Value::as_str) == Some(&sub) => ActorKind::Service,
            None => ActorKind::Person,
        };
        claims.retain(|name, _| name != "agent" && !TOKEN_CLAIMS.contains(&name.as_str()));
        claims.insert("roles".into(), roles.clone().into());
        if let ActorKind::Agent { name, .. } = &kind {
            claims.insert("agent".into(), name.as_str().into());
        }
        Some(Self { sub, roles, kind, claims })
    }

    /// An agent that works for this caller's origin user, with roles of its own.
    #[must_use]
    pub fn as_agent(&self, name: &str, roles: &[String]) -> Self {
        let mut agent =
            Self { kind: ActorKind::Agent { name: name.into(), roles: roles.to_vec() }, ..self.clone() };
        agent.claims.insert("agent".into(), name.into());
        agent
    }

    pub fn is_person(&self) -> bool {
        self.kind == ActorKind::Person
    }

    pub fn agent(&self) -> Option<&str> {
        if let ActorKind::Agent { name, .. } = &self.kind { Some(name) } else { None }
    }

    /// The roles that it may act on without asking anyone.
    pub fn own_roles(&self) -> &[String] {
        if let ActorKind::Agent { roles, .. } = &self.kind { roles } else { &self.roles }
    }

    /// Whether it may change things as one of `roles`.
    pub fn holds(&self, roles: &[String]) -> bool {
        self.own_roles().iter().any(|role| roles.contains(role))
    }

    /// Whether it may read as one of `roles`. An agent reads on its origin user's authority too.
    pub fn reads_as(&self, roles: &[String]) -> bool {
        self.holds(roles) || self.roles.iter().any(|role| roles.contains(role))
    }
}
