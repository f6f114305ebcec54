//! The AWS host: `template.yaml` on local emulators, run by `localstack/stack.sh` on ports of its own.

use std::{
    fs::{self, File},
    net::{SocketAddr, TcpListener},
    path::PathBuf,
    process::Command,
};

use serde_json::{Value, json};

use super::{
    CLIENT, RUNTIME,
    cloud::Cloud,
    world::{Site, output, repository},
};

pub struct Stack {
    site: Site,
    /// Always the same folder, so that `up` stops what an interrupted run left, and the logs outlast a failure.
    state: PathBuf,
    url: String,
    pub cloud: Cloud,
    /// A second run of the tests waits for the folder.
    _lock: File,
}

impl Stack {
    pub fn up(site: Site) -> Self {
        let state = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("stack");
        fs::create_dir_all(&state).unwrap();
        let lock = File::create(state.join("lock")).unwrap();
        lock.lock().unwrap();
        let listeners =
            ["AWS", "GRAPH", "ISSUER"].map(|name| (name, TcpListener::bind("127.0.0.1:0").unwrap()));
        let url = |at: usize| format!("http://{}", listeners[at].1.local_addr().unwrap());
        let cloud = RUNTIME.block_on(Cloud::start(url(0), url(1)));
        let mut stack = Self { site, state, url: String::new(), cloud, _lock: lock };
        let ports = listeners.map(|(name, free)| {
            (format!("ONTACT_STACK_{name}_PORT"), free.local_addr().unwrap().port().to_string())
        });
        eprintln!("starting the emulated stack; its logs are in {}", stack.state.display());
        output(stack.script("up").arg(stack.site.project()).envs(ports));
        stack.url = stack.recorded("ONTACT_URL");
        assert!(stack.url.starts_with("http://127.0.0.1:"), "the stack isn't on loopback: {}", stack.url);
        stack
    }

    fn script(&self, verb: &str) -> Command {
        let mut command = Command::new(repository().join("localstack/stack.sh"));
        // Cargo's variables for this package would make the functions' build scripts run again.
        for (name, _) in std::env::vars_os() {
            let foreign = ["ONTACT_", "CARGO_PKG_", "CARGO_MANIFEST_"]
                .iter()
                .any(|start| name.to_string_lossy().starts_with(start));
            if foreign && name != "ONTACT_STACK_PROFILE" {
                command.env_remove(name);
            }
        }
        command.arg(verb).envs(self.site.variables.clone());
        command.env("ONTACT_STACK_AWS_VIA", &self.cloud.url).env("ONTACT_EVENT_SOURCES", "lab.sensors");
        command.env("ONTACT_STACK_GRAPH_VIA", format!("{}/graph", self.cloud.url));
        command.env("ONTACT_STACK_STATE", &self.state).env("ONTACT_BIN", env!("CARGO_BIN_EXE_ontact"));
        command
    }

    /// A variable that the script wrote down.
    fn recorded(&self, name: &str) -> String {
        output(
            Command::new("bash")
                .args(["-c", r#"source "$0" && printenv "$1""#])
                .arg(self.state.join("env"))
                .arg(name),
        )
    }

    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// What makes `ontact token` sign as this stack's issuer.
    pub fn token_arguments(&self) -> Vec<String> {
        vec![
            "--data".into(),
            self.recorded("ONTACT_ISSUER_DATA"),
            "--issuer".into(),
            self.recorded("ONTACT_AUTH_ISSUER"),
        ]
    }

    pub fn deploy(&self) {
        output(self.script("deploy").arg(self.site.project()));
    }

    /// Runs `account.py` against the emulator.
    pub fn account(&self, arguments: &[&str]) -> Value {
        let mut command = Command::new("bash");
        command
            .env_clear()
            .args(["-c", r#"source "$0" && "$ONTACT_STACK_PYTHON" "$@""#])
            .arg(self.state.join("env"));
        serde_json::from_str(&output(
            command.arg(repository().join("tests/harness/account.py")).args(arguments),
        ))
        .unwrap()
    }

    /// Sweeps now, as the schedule does each minute.
    pub fn sweep(&self) {
        let answer = self.account(&["dispatch", r#"{"sweep": true}"#]);
        assert!(answer["overdue_seconds"].is_u64(), "{answer}");
    }

    /// The functions' log group.
    pub fn log(&self) -> String {
        let request = CLIENT
            .post(self.recorded("AWS_ENDPOINT_URL"))
            .header("x-amz-target", "Logs_20140328.FilterLogEvents")
            .header("content-type", "application/x-amz-json-1.1")
            .body(json!({"logGroupName": self.recorded("ONTACT_LOG_GROUP")}).to_string());
        RUNTIME.block_on(async { request.send().await?.error_for_status()?.text().await }).unwrap()
    }

    /// Signals the process at that end of a connection, once it is known to descend from our own emulator.
    pub fn signal_function_calling_from(&self, address: SocketAddr, signal: &str) {
        let socket =
            output(Command::new("ss").args(["-Htnp", "state", "established", "src", &address.to_string()]));
        let pid = socket.split_once("pid=").and_then(|(_, rest)| rest.split(',').next());
        let pid = pid.unwrap_or_else(|| panic!("no process is connected from {address}: {socket}"));
        let emulator = fs::read_to_string(self.state.join("ministack.pid")).unwrap();
        let mut ancestors = std::iter::successors(parent(pid), |pid| parent(pid));
        assert!(
            ancestors.any(|ancestor| emulator.split(' ').next() == Some(&ancestor)),
            "{pid} is not one of our functions"
        );
        output(Command::new("bash").args(["-c", r#"kill -s "$0" "$1""#, signal, pid]));
    }
}

fn parent(pid: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| Some(line.strip_prefix("PPid:")?.trim().to_owned()))
}

impl Drop for Stack {
    fn drop(&mut self) {
        let stopped = self.script("down").status().is_ok_and(|status| status.success());
        assert!(stopped || std::thread::panicking(), "the emulated stack could not be stopped");
    }
}
