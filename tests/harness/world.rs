//! One host, with its own copy of the test project and its own systems.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use axum::Router;
use ontact_ontologies::samples;
use ontact_samples::{Ports, Systems};
use parking_lot::Mutex;
use serde_json::Value;
use tempfile::TempDir;
use tokio::net::{TcpListener, TcpSocket};

use super::{
    CLIENT, RUNTIME,
    aws::Stack,
    embedded::Server,
    lab::Lab,
    model::{self, MODEL_KEY},
    proxy::Proxy,
    within,
};

/// The systems of `project/ontact.toml` that the mock serves.
const MOCKED: [&str; 10] =
    ["lab", "keyed", "hasty", "chatty", "guarded", "metered", "narrow", "anthropic", "openai", "acme"];
pub const LAB_KEY: &str = "the-lab's key&more";

pub enum Host {
    Embedded(Server),
    Aws(Stack),
}

/// Where a host's files are, and the variables that it is given.
#[derive(Clone)]
pub struct Site {
    pub root: PathBuf,
    pub variables: Vec<(String, String)>,
}

pub struct World {
    pub host: Host,
    pub proxy: Proxy,
    pub lab: Lab,
    pub samples: Systems,
    pub site: Site,
    edited: AtomicBool,
    tokens: Mutex<HashMap<Vec<String>, String>>,
    /// It is bound, so nobody else gets its port, and never listens.
    _closed: TcpSocket,
    _folder: TempDir,
}

/// In a file of the test project, or of a sample such as `facilities/ontact.toml`, this text is replaced by that.
pub type Edit<'a> = (&'a str, &'a str, &'a str);

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// What a command prints, if it succeeds.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let (printed, errors) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(
        output.status.success(),
        "{:?} ended with {}:\n{printed}{errors}",
        command.get_program(),
        output.status
    );
    printed.trim().to_owned()
}

impl Site {
    pub fn project(&self) -> PathBuf {
        self.root.join("tests/project")
    }

    /// The `ontact` binary, deaf to any `ONTACT_*` variable of the person who runs the tests.
    pub fn ontact(&self, subcommand: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ontact"));
        command.env_clear().arg(subcommand).arg("--project").arg(self.project());
        command
    }

    fn write(&self, edits: &[Edit<'_>]) {
        for sample in &samples::ALL {
            sample.write_to(&self.samples().join(sample.name)).unwrap();
        }
        self.copy_project(Path::new(""));
        for (file, old, new) in edits {
            let of_sample = samples::ALL.iter().any(|sample| file.starts_with(sample.name));
            let path = if of_sample { self.samples() } else { self.project() }.join(file);
            let text = fs::read_to_string(&path).unwrap();
            assert!(text.contains(old), "{file} doesn't have `{old}`");
            fs::write(path, text.replace(old, new)).unwrap();
        }
    }

    fn samples(&self) -> PathBuf {
        self.root.join("ontologies/samples")
    }

    fn copy_project(&self, folder: &Path) {
        fs::create_dir_all(self.project().join(folder)).unwrap();
        for entry in
            fs::read_dir(repository().join("tests/project").join(folder)).unwrap().map(Result::unwrap)
        {
            let path = folder.join(entry.file_name());
            if entry.path().is_dir() {
                self.copy_project(&path);
            } else {
                fs::copy(entry.path(), self.project().join(path)).unwrap();
            }
        }
    }
}

impl World {
    pub fn embedded(routes: Router) -> Self {
        // Every scenario thereby shows that such a path works like any other.
        Self::start(routes, "ontact é 日本 ", |site| Host::Embedded(Server::start(site)))
    }

    pub fn aws(routes: Router) -> Self {
        Self::start(routes, "ontact", |site| Host::Aws(Stack::up(site)))
    }

    fn start(routes: Router, folder: &str, host: impl FnOnce(Site) -> Host) -> Self {
        let (lab, folder) = (Lab::default(), TempDir::with_prefix(folder).unwrap());
        let (samples, proxy, closed, variables) =
            RUNTIME.block_on(start_systems(lab.routes().merge(model::routes()).merge(routes)));
        let site = Site { root: folder.path().into(), variables };
        site.write(&[]);
        let (host, edited, tokens) = (host(site.clone()), AtomicBool::new(false), Mutex::default());
        Self { host, proxy, lab, samples, site, edited, tokens, _closed: closed, _folder: folder }
    }

    pub fn url(&self) -> String {
        match &self.host {
            Host::Embedded(server) => server.url(),
            Host::Aws(stack) => stack.url(),
        }
    }

    /// How long anything may take before a scenario fails. On AWS, that includes a lease and a sweep.
    /// Embedded, it is less than a lease, which nothing should have to wait out.
    pub fn patience(&self) -> Duration {
        Duration::from_secs(if matches!(self.host, Host::Aws(_)) { 240 } else { 20 })
    }

    /// `arguments` are those of `ontact token`.
    pub fn token(&self, arguments: &[String]) -> String {
        let known = self.tokens.lock().get(arguments).cloned();
        known.unwrap_or_else(|| {
            let signer = match &self.host {
                Host::Embedded(server) => server.token_arguments(),
                Host::Aws(stack) => stack.token_arguments(),
            };
            let token = output(self.site.ontact("token").args(signer).args(arguments));
            self.tokens.lock().insert(arguments.to_vec(), token.clone());
            token
        })
    }

    /// Deploys the project with these edits and no others, and waits until the host serves it.
    pub fn deploy(&self, edits: &[Edit<'_>]) {
        self.edited.store(!edits.is_empty(), Ordering::SeqCst);
        self.site.write(edits);
        let compiled = output(
            self.site.ontact("compile").arg("--json").arg("--out").arg(self.site.root.join("snapshot")),
        );
        let wanted = serde_json::from_str::<Value>(&compiled).unwrap()["snapshot"].take();
        if let Host::Aws(stack) = &self.host {
            stack.deploy();
        }
        within(self.patience(), || {
            let health =
                async { CLIENT.get(format!("{}/healthz", self.url())).send().await?.json::<Value>().await };
            match RUNTIME.block_on(health) {
                Ok(health) if health["snapshot"] == wanted => Ok(()),
                other => Err(format!("the host doesn't serve the snapshot {wanted}: {other:?}")),
            }
        });
    }

    /// Takes back an earlier scenario's edits.
    pub fn deploy_as_written(&self) {
        if self.edited.load(Ordering::SeqCst) {
            self.deploy(&[]);
        }
    }
}

/// The variables lead a host to every system by way of the proxy.
async fn start_systems(mock: Router) -> (Systems, Proxy, TcpSocket, Vec<(String, String)>) {
    let samples = Systems::start(Ports::default()).await.unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mock_url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, mock).into_future());
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();

    let mut upstreams: HashMap<String, String> = MOCKED.map(|name| (name.into(), mock_url.clone())).into();
    let mut variables = vec![
        ("ONTACT_SECRET_LAB_KEY".into(), LAB_KEY.into()),
        ("ONTACT_SECRET_ANTHROPIC_API_KEY".into(), MODEL_KEY.into()),
        ("ONTACT_SECRET_OPENAI_API_KEY".into(), MODEL_KEY.into()),
        ("ONTACT_SYSTEM_CLOSED_URL".into(), format!("http://{}", closed.local_addr().unwrap())),
    ];
    for (name, value) in samples.variables() {
        match name.strip_prefix("ONTACT_SYSTEM_").and_then(|name| name.strip_suffix("_URL")) {
            Some(system) => drop(upstreams.insert(system.to_lowercase(), value)),
            None => variables.push((name, value)),
        }
    }
    let proxy = Proxy::start(upstreams.clone()).await;
    let proxied = |name: &String| {
        (format!("ONTACT_SYSTEM_{}_URL", name.to_uppercase()), format!("{}/{name}", proxy.url))
    };
    variables.extend(upstreams.keys().map(proxied));
    (samples, proxy, closed, variables)
}
