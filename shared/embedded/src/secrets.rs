//! Secrets from environment variables: `erp-key` is `ONTACT_SECRET_ERP_KEY`.

use std::collections::BTreeMap;

use ontact_ports::{Secret, Secrets, Unavailable, async_trait};

const PREFIX: &str = "ONTACT_SECRET_";

pub struct VariableSecrets(BTreeMap<String, Secret>);

impl VariableSecrets {
    pub fn new(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let own = variables
            .into_iter()
            .filter(|(name, value)| name.starts_with(PREFIX) && !value.trim().is_empty());
        // A value read from a file often brings its line ending along.
        Self(own.map(|(name, value)| (name, Secret::new(value.trim_end_matches(['\r', '\n'])))).collect())
    }
}

#[async_trait]
impl Secrets for VariableSecrets {
    async fn get(&self, name: &str, _fresh: bool) -> Result<Option<Secret>, Unavailable> {
        Ok(self.0.get(&self.place(name)).cloned())
    }

    fn place(&self, name: &str) -> String {
        ontact_model::variable_name(PREFIX, name, "")
    }
}
