//! The embedded host: a real `ontact serve` process.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    process::{Child, Stdio},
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

impl Process {
    fn spawn(site: &Site) -> Self {
        let log = File::options().create(true).append(true).open(site.root.join("log")).unwrap();
        let mut command = site.ontact("serve");
        command.args(["--listen", "127.0.0.1:0", "--data"]).arg(site.root.join("data"));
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
        Self { process: Mutex::new(Process::spawn(&site)), site }
    }

    pub fn url(&self) -> String {
        self.process.lock().url.clone()
    }

    /// What makes `ontact token` sign for this host.
    pub fn token_arguments(&self) -> Vec<String> {
        vec!["--data".into(), self.site.root.join("data").display().to_string()]
    }

    pub fn log(&self) -> String {
        log_of(&self.site)
    }

    /// Kills the process, does `meanwhile`, and starts another on the same data folder.
    pub fn crash(&self, meanwhile: impl FnOnce()) {
        let mut process = self.process.lock();
        process.child.kill();
        meanwhile();
        *process = Process::spawn(&self.site);
    }
}
