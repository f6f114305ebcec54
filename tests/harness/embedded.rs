//! The embedded host: a real `ontact serve` process.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use parking_lot::Mutex;

use super::world::Site;

pub struct Server {
    site: Site,
    process: Mutex<Process>,
}

struct Process {
    child: Killed,
    url: String,
}

/// `setup` is shell, such as `ulimit` and `export`, for the process that then becomes the host.
fn serve(site: &Site, setup: &str) -> Command {
    let (ontact, mut command) = (site.ontact("serve"), Command::new("/bin/sh"));
    command.env_clear().args(["-ec", &format!("{setup}\nexec \"$@\""), "sh"]);
    command.arg(ontact.get_program()).args(ontact.get_args());
    command.args(["--listen", "127.0.0.1:0", "--data"]).arg(site.root.join("data"));
    command
}

impl Process {
    fn spawn(site: &Site, setup: &str) -> Self {
        let log = File::options().create(true).append(true).open(site.root.join("log")).unwrap();
        let mut command = serve(site, setup);
        command.env("ONTACT_PUBLIC_URL", "https://ontact.example.org/");
        let child = command.envs(site.variables.clone()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut process = Self { child: Killed(child), url: String::new() };
        let mut lines = BufReader::new(process.child.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        process.url =
            lines.find_map(|line| Some(line.strip_prefix("listening on ")?.to_owned())).unwrap_or_default();
        assert!(
            process.url.starts_with("http://127.0.0.1:"),
            "`ontact serve` isn't on loopback:\n{}",
            log_of(site)
        );
        // The pipe stays open, so that the server can go on printing.
        std::thread::spawn(|| lines.count());
        process
    }
}

/// A process that ends with its owner.
pub struct Killed(pub Child);

impl Killed {
    /// SIGKILL: nothing in the process runs after it.
    fn kill(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

impl Drop for Killed {
    fn drop(&mut self) {
        self.kill();
    }
}

fn log_of(site: &Site) -> String {
    fs::read_to_string(site.root.join("log")).unwrap_or_default()
}

impl Server {
    pub fn start(site: Site) -> Self {
        Self { process: Mutex::new(Process::spawn(&site, "")), site }
    }

    pub fn url(&self) -> String {
        self.process.lock().url.clone()
    }

    /// What makes `ontact token` sign for this host.
    pub fn token_arguments(&self) -> Vec<String> {
        vec!["--data".into(), self.data().display().to_string()]
    }

    pub fn log(&self) -> String {
        log_of(&self.site)
    }

    /// Kills the process, does `meanwhile`, and starts another on the same data folder.
    pub fn crash(&self, meanwhile: impl FnOnce()) {
        self.restart("", meanwhile);
    }

    /// The same, and the new process starts after the shell commands `setup`.
    pub fn restart(&self, setup: &str, meanwhile: impl FnOnce()) {
        let mut process = self.process.lock();
        process.child.kill();
        meanwhile();
        *process = Process::spawn(&self.site, setup);
    }

    pub fn data(&self) -> PathBuf {
        self.site.root.join("data")
    }

    pub fn project(&self) -> PathBuf {
        self.site.project()
    }

    /// Runs `ontact` on this host's project and data folder. It gives what was printed, as an error on exit status 1.
    pub fn command(&self, subcommand: &str, arguments: &[&str]) -> Result<String, String> {
        outcome(self.site.ontact(subcommand).args(self.token_arguments()).args(arguments))
    }

    /// Why another host on the same data folder doesn't start.
    pub fn refusal_to_start(&self, setup: &str) -> String {
        outcome(&mut serve(&self.site, setup)).unwrap_err()
    }

    pub fn terminate(&self) {
        let id = self.process.lock().child.0.id();
        outcome(Command::new("/bin/sh").args(["-c", &format!("kill -TERM {id}")])).unwrap();
    }

    /// An error while it runs, and `None` if a signal ended it.
    pub fn exit_status(&self) -> Result<Option<i32>, String> {
        let ended = self.process.lock().child.0.try_wait().unwrap();
        ended.map(|status| status.code()).ok_or("the host still runs".into())
    }

    /// The process has never held more than this many MiB. Only Linux tells.
    #[track_caller]
    pub fn has_stayed_under(&self, most: usize) {
        if cfg!(target_os = "linux") {
            let status =
                fs::read_to_string(format!("/proc/{}/status", self.process.lock().child.0.id())).unwrap();
            let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
            assert!(peak.parse::<usize>().unwrap() < most << 10, "the host has held {peak} KiB");
        }
    }
}

fn outcome(command: &mut Command) -> Result<String, String> {
    let output = command.output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}: {printed:.2000}", output.status);
    if output.status.success() { Ok(printed) } else { Err(printed) }
}
