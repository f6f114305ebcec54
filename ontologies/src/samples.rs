//! The sample projects. Their files are listed by name, so that a data folder beside them is never embedded.

use std::{fs, io, path::Path};

#[derive(Debug)]
pub struct Sample {
    /// Its folder under `samples/`.
    pub name: &'static str,
    /// Each file's path in the project, and its text.
    pub files: &'static [(&'static str, &'static str)],
}

macro_rules! sample {
    ($name:literal, [$($path:literal),* $(,)?]) => {
        Sample { name: $name, files: &[$(($path, include_str!(concat!("../samples/", $name, "/", $path)))),*] }
    };
}

/// What `ontact init` writes.
pub const STARTER: Sample = sample!(
    "starter",
    [
        "ontact.toml",
        "actions/hold-order.yaml",
        "data/orders.ttl",
        "model/orders.ttl",
        "tests/hold-order.yaml"
    ]
);

pub const SUPPLY_CHAIN: Sample = sample!(
    "supply-chain",
    [
        "ontact.toml",
        "golden.yaml",
        "actions/expedite-shipment.yaml",
        "actions/hold-purchase-order.yaml",
        "actions/notify-customer.yaml",
        "data/instances.ttl",
        "model/classes.ttl",
        "model/queries.ttl",
        "systems/crm.yaml",
        "systems/erp.yaml",
        "systems/wms.yaml",
        "tests/orders.yaml",
        "tests/shipments.yaml",
    ]
);

pub const FACILITIES: Sample = sample!(
    "facilities",
    [
        "ontact.toml",
        "data/instances.ttl",
        "model/electrical.ttl",
        "model/work-orders.ttl",
        "model/workflow.ttl",
        "systems/facilities.yaml",
        "tests/work-orders.yaml",
    ]
);

pub const TRIAGE: Sample =
    sample!("triage", ["ontact.toml", "data/instances.ttl", "model/tasks.ttl", "tests/triage.yaml"]);

pub const REFUNDS: Sample = sample!(
    "refunds",
    [
        "ontact.toml",
        "actions/get-charge.yaml",
        "actions/refund-charge.yaml",
        "actions/sync-charges.yaml",
        "actions/sync-customers.yaml",
        "data/instances.ttl",
        "model/charges.ttl",
        "systems/chat.yaml",
        "systems/contacts.yaml",
        "systems/pay.yaml",
        "tests/refunds.yaml",
        "tests/sync.yaml",
    ]
);

pub const ALL: [Sample; 5] = [STARTER, SUPPLY_CHAIN, FACILITIES, TRIAGE, REFUNDS];

impl Sample {
    pub fn file(&self, path: &str) -> Option<&'static str> {
        self.files.iter().find(|(own, _)| *own == path).map(|(_, text)| *text)
    }

    /// Makes `folder` this project, replacing any files of the same names.
    pub fn write_to(&self, folder: &Path) -> io::Result<()> {
        self.files.iter().try_for_each(|(path, text)| {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, text)
        })
    }
}
