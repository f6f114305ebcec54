//! The data folder's signing key, and the commands that use it.

use std::{collections::BTreeSet, io::Write, path::Path};

use anyhow::{Context, anyhow};
use axum::{Json, Router, routing::get};
use clap::Args;
use ontact_api::SigningKey;
use ontact_model::Snapshot;
use ontact_ports::Clock;
use ontact_remote::SystemClock;
use serde_json::{Map, Value, json};

use crate::{Outcome, output::Format, project::Folders, serve};

pub const KEY_FILE: &str = "token.key";
/// In seconds.
const LASTS: i64 = 12 * 3600;

/// Made on first use. Whoever can read it can act as anyone, so only its owner can.
pub fn key(data: &Path) -> anyhow::Result<SigningKey> {
    let path = data.join(KEY_FILE);
    let read = || {
        if !path.exists() {
            let mut folder = std::fs::DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
            if !data.exists() {
                folder.recursive(true).create(data)?;
                keep_out_of_git(data)?;
            }
            let mut file = tempfile::NamedTempFile::new_in(data)?;
            file.write_all(&SigningKey::generate().map_err(|message| anyhow!(message))?)?;
            file.as_file().sync_all()?;
            // If another process got there first, its key is the one.
            drop(file.persist_noclobber(&path));
        }
        SigningKey::from_pkcs8(&std::fs::read(&path)?).map_err(|message| anyhow!(message))
    };
    read().with_context(|| format!("the signing key {} can't be used", path.display()))
}

/// A data folder usually lies in a project's repository.
pub fn keep_out_of_git(data: &Path) -> std::io::Result<()> {
    std::fs::write(data.join(".gitignore"), "*\n")
}

/// Signs `claims` for so many seconds.
pub fn mint(data: &Path, mut claims: Map<String, Value>, seconds: i64) -> anyhow::Result<String> {
    let now = SystemClock.now().seconds();
    for (name, value) in [
        ("iss", json!("ontact")),
        ("aud", json!("ontact")),
        ("iat", json!(now)),
        ("exp", json!(now.saturating_add(seconds))),
    ] {
        claims.entry(name).or_insert(value);
    }
    key(data)?.sign(&claims).map_err(|message| anyhow!(message))
}

/// For whoever started the host, who could make any token anyway: every role that the project names.
pub fn for_owner(data: &Path, snapshot: &Snapshot) -> anyhow::Result<String> {
    let access = &snapshot.project().access;
    let mut roles: BTreeSet<&String> =
        [&access.read_graph, &access.operate, &access.author].into_iter().flatten().collect();
    for action in snapshot.actions() {
        roles.extend(action.policy.iter().flat_map(|rule| &rule.roles).chain(action.answering_roles()));
    }
    mint(data, Map::from_iter([("sub".into(), json!("owner")), ("roles".into(), json!(roles))]), LASTS)
}

/// Signs in to the console at `url`. A browser sends no fragment to any server.
pub fn link(url: &str, token: &str) -> String {
    format!("{}/#token={token}", url.trim_end_matches('/'))
}

/// `NAME=VALUE`. A value that reads back the same as a JSON number, boolean, array, object or string is one.
pub fn assignment(written: &str) -> Result<(String, Value), String> {
    let (name, value) =
        written.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}

#[derive(Args)]
pub struct Token {
    /// Who it is for
    #[arg(long)]
    sub: String,
    #[arg(long = "role", value_name = "ROLE", num_args = 1..)]
    roles: Vec<String>,
    /// Read as `actor.NAME`. The value is JSON if it can be, and otherwise text
    #[arg(long = "claim", value_name = "NAME=VALUE", value_parser = assignment, num_args = 1..)]
    claims: Vec<(String, Value)>,
    /// Make it the token of this agent, acting for SUB
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[arg(long = "agent-role", value_name = "ROLE", requires = "agent", num_args = 1..)]
    agent_roles: Vec<String>,
    /// How long it lasts
    #[arg(long, value_name = "SECONDS", default_value_t = LASTS, allow_negative_numbers = true)]
    expires_in: i64,
    /// The URL of an `ontact issuer` for the same data folder
    #[arg(long, value_name = "URL")]
    issuer: Option<String>,
    /// Print a link that signs in to the console at this URL
    #[arg(long, value_name = "URL", num_args = 0..=1, default_missing_value = "http://127.0.0.1:7878")]
    link: Option<String>,
    #[command(flatten)]
    folders: Folders,
    #[command(flatten)]
    format: Format,
}

impl Token {
    pub fn run(self) -> Outcome {
        let mut claims: Map<String, Value> = self.claims.into_iter().collect();
        claims.extend([("sub".into(), json!(self.sub)), ("roles".into(), json!(self.roles))]);
        claims
            .extend(self.agent.map(|agent| ("act".into(), json!({"sub": agent, "roles": self.agent_roles}))));
        claims.extend(self.issuer.map(|url| ("iss".into(), json!(url))));
        let token = mint(&self.folders.data(), claims, self.expires_in)?;
        let link = self.link.map(|url| link(&url, &token));
        let made = json!({"token": token, "link": link});
        self.format.print(&made, |_| link.clone().unwrap_or_else(|| token.clone()))?;
        Ok(true)
    }
}

#[derive(Args)]
pub struct Issuer {
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7871")]
    listen: String,
    #[command(flatten)]
    folders: Folders,
}

impl Issuer {
    pub async fn run(self) -> Outcome {
        let (keys, listener) = (key(&self.folders.data())?.public_keys(), serve::bind(&self.listen).await?);
        let url = format!("http://{}", listener.local_addr()?);
        let discovery = json!({"issuer": url, "jwks_uri": format!("{url}/keys"), "id_token_signing_alg_values_supported": ["ES256"]});
        let router = Router::new()
            .route("/.well-known/openid-configuration", get(Json(discovery)))
            .route("/keys", get(Json(keys)));
        crate::output::say(format!("listening on {url}"))?;
        axum::serve(listener, router).await?;
        Ok(true)
    }
}
