//! What one scenario works with: callers and subjects that no other scenario knows, on some host.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use ontact_samples::{Running, System, Systems};
use serde_json::Value;

use super::{
    Caller, Gate, RUNTIME, Subject,
    aws::Stack,
    embedded::Server,
    proxy::Seen,
    within,
    world::{Edit, Host, LAB_KEY, World},
};

const PREFIXES: &str =
    "PREFIX lab: <https://example.org/lab#> PREFIX scm: <https://example.org/supply-chain#>
    PREFIX wo: <https://example.org/facilities#> PREFIX electrical: <https://example.org/electrical#>
    PREFIX tasks: <https://example.org/tasks#> PREFIX refunds: <https://example.org/refunds#>";

/// What a new item is like, unless a scenario says otherwise.
const ITEM: &str = "lab:state 'OPEN' ; lab:level 'LOW' ; lab:size 1";

#[derive(Clone)]
pub struct Scene {
    pub(super) world: Arc<World>,
    /// Starts the key of each of its subjects, and ends the name of each of its callers.
    pub id: String,
    subjects: Arc<AtomicUsize>,
}

impl Scene {
    pub(super) fn new(world: Arc<World>) -> Self {
        static SCENES: AtomicUsize = AtomicUsize::new(0);
        Self {
            world,
            id: format!("K{:04}", SCENES.fetch_add(1, Ordering::Relaxed)),
            subjects: Arc::default(),
        }
    }

    pub fn person(&self, name: &str, roles: &[&str]) -> Caller {
        Caller::new(self.clone(), format!("{name}-{}", self.id), roles)
    }

    /// May use the test project's own actions, and can't read the graph.
    pub fn worker(&self) -> Caller {
        self.person("worker", &["worker"])
    }

    /// Sees every run, answers calls for attention, and reads and writes the graph.
    pub fn operator(&self) -> Caller {
        Caller::new(self.clone(), "operator".into(), &["admin"])
    }

    /// Adds Turtle to the graph. The samples' and the test project's prefixes are declared.
    pub fn load(&self, turtle: &str) {
        self.operator().post_text("/v1/data", "text/turtle", &format!("{PREFIXES}\n{turtle}")).ok();
    }

    /// A subject under `https://example.org/KIND/` that the graph doesn't have yet.
    pub fn name(&self, kind: &str) -> Subject {
        self.existing(kind, &format!("{}-{:04}", self.id, self.subjects.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn existing(&self, kind: &str, key: &str) -> Subject {
        Subject { scene: self.clone(), iri: format!("https://example.org/{kind}/{key}"), key: key.into() }
    }

    pub fn item(&self) -> Subject {
        self.item_of("lab:Item")
    }

    pub fn item_of(&self, classes: &str) -> Subject {
        self.make(1, classes, ITEM).remove(0)
    }

    /// An item that has only its key and these facts.
    pub fn bare_item(&self, facts: &str) -> Subject {
        self.make(1, "lab:Item", facts).remove(0)
    }

    pub fn items<const N: usize>(&self) -> [Subject; N] {
        self.many_items(N).try_into().ok().unwrap()
    }

    pub fn many_items(&self, count: usize) -> Vec<Subject> {
        self.make(count, "lab:Item", ITEM)
    }

    fn make(&self, count: usize, classes: &str, facts: &str) -> Vec<Subject> {
        let items: Vec<Subject> = (0..count).map(|_| self.name("item")).collect();
        let describe =
            |item: &Subject| format!("<{}> a {classes} ; lab:code '{}' ; {facts} .\n", item.iri, item.key);
        items.chunks(500).for_each(|items| self.load(&items.iter().map(describe).collect::<String>()));
        items
    }

    /// A shipment that is on time, and an open order with the same key, in the graph, the WMS and the ERP.
    pub fn shipment(&self) -> (Subject, Subject) {
        let shipment = self.name("shipment");
        let (key, order) = (&shipment.key, self.existing("order", &shipment.key));
        self.samples().add_shipment(key, key, 0);
        self.load(&format!(
            "<{0}> a scm:PurchaseOrder ; scm:po_no '{key}' ; scm:status 'OPEN' ; scm:amount 100.5 .
             <{1}> a scm:Shipment ; scm:shipment_no '{key}' ; scm:order <{0}> ;
                 scm:ship_status 'IN_TRANSIT' ; scm:priority 'NORMAL' ; scm:delay_days 0 .",
            order.iri, shipment.iri
        ));
        (shipment, order)
    }

    pub fn customer(&self) -> Subject {
        let customer = self.name("customer");
        self.samples().crm.state().add_customer(&customer.key);
        customer.set(&format!(
            "a scm:Customer ; scm:customer_no '{}' ; scm:name 'A customer' ; scm:accepts_notices true",
            customer.key
        ));
        customer
    }

    pub fn samples(&self) -> &Systems {
        &self.world.samples
    }

    /// Asks a sample system itself, not by way of the proxy.
    pub fn read<S: System>(&self, system: &Running<S>, path: &str) -> Value {
        RUNTIME.block_on(system.get(path)).unwrap()
    }

    /// The members of a sample system's list that mention `subject`.
    pub fn listed<S: System>(&self, system: &Running<S>, path: &str, subject: &Subject) -> Vec<Value> {
        let all = self.read(system, path);
        all.as_array()
            .unwrap()
            .iter()
            .filter(|record| record.to_string().contains(&subject.key))
            .cloned()
            .collect()
    }

    /// The requests to any system about any of this scene's subjects.
    pub fn seen(&self) -> Vec<Seen> {
        self.world.proxy.seen(&self.id)
    }

    /// The secret of the system `guarded`.
    pub fn lab_key(&self) -> &'static str {
        LAB_KEY
    }

    /// Waits for a condition. Its error says what was found instead.
    #[track_caller]
    pub fn eventually<T>(&self, look: impl FnMut() -> Result<T, String>) -> T {
        within(self.world.patience(), look)
    }

    /// The host's own.
    pub fn url(&self) -> String {
        self.world.url()
    }

    /// Whether any file of the data folder, or any row of the table, has this text.
    pub fn has_stored(&self, text: &str) -> bool {
        if self.is_on_aws() {
            return self.stack().account(&["stored", text]) == true;
        }
        let files = std::fs::read_dir(self.world.site.root.join("data")).unwrap();
        let mut contents = files.filter_map(|file| std::fs::read(file.unwrap().path()).ok());
        contents.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }

    pub fn is_on_aws(&self) -> bool {
        matches!(self.world.host, Host::Aws(_))
    }

    /// Only for a scenario on AWS.
    pub fn stack(&self) -> &Stack {
        let Host::Aws(stack) = &self.world.host else { panic!("the embedded host has no stack") };
        stack
    }

    /// Only for a scenario that runs alone. Each edit is a file of the project, some text, and its replacement.
    pub fn deploy(&self, edits: &[Edit<'_>]) {
        self.world.deploy(edits);
    }

    /// Only for a scenario that has an embedded host to itself: `kill -9`, and a new process.
    pub fn crash(&self) {
        self.server().crash(|| ());
    }

    /// Only for a scenario that has an embedded host to itself.
    pub fn server(&self) -> &Server {
        let Host::Embedded(server) = &self.world.host else { panic!("the stack is not one process") };
        server
    }

    /// Only for a scenario that runs alone: no call times out, so a gate can hold it for as long as it takes.
    pub fn be_patient(&self) {
        self.deploy(&[("ontact.toml", "\"8s\"", "\"170s\"")]);
    }

    /// Only for a scenario that runs alone, and so long that searching all its requests would be slow.
    pub fn forget_requests(&self) {
        self.world.proxy.forget();
    }

    /// A connection to the embedded host, for what no HTTP client would send.
    pub fn connect(&self) -> std::net::TcpStream {
        let stream = std::net::TcpStream::connect(self.url().trim_start_matches("http://")).unwrap();
        stream.set_read_timeout(Some(self.world.patience() * 3)).unwrap();
        stream
    }

    /// Only for a scenario that runs alone: `kill -9` of the process whose call the gate holds, which is then lost.
    pub fn crash_at(&self, gate: &Gate) {
        let from = gate.reached();
        match &self.world.host {
            Host::Embedded(server) => server.crash(|| gate.discard()),
            Host::Aws(stack) => {
                stack.signal_function_calling_from(from, "KILL");
                gate.discard();
            }
        }
    }

    /// What the host has logged so far.
    pub fn log(&self) -> String {
        match &self.world.host {
            Host::Embedded(server) => server.log(),
            Host::Aws(stack) => stack.log(),
        }
    }
}
