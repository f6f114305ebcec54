//! The terms that the runtime itself reads or writes.

pub mod ontact {
    ontact_rdf::vocabulary!("urn:ontact:";
        ANSWER = "answer", ANSWERED_BY = "answeredBy", ANSWERED_AT = "answeredAt", WORKSPACE = "Workspace",
    );
}

pub mod rars {
    ontact_rdf::vocabulary!("https://poliglot.io/rars/spec/";
        LABEL = "os#label", CHOICES = "os#choices", ALLOW_MULTIPLE = "os#allowMultiple",
        DO_WORK = "os#DoWork",
        CHAT_COMPLETE = "genai#ChatComplete", PAYLOAD = "actions#Payload", WORKSPACE = "workspace#Workspace",
    );
}

/// Whether a term is of the vocabulary that comes with Ontact.
pub fn is_built_in(iri: &ontact_rdf::Iri) -> bool {
    [ontact::NAMESPACE, rars::NAMESPACE].iter().any(|namespace| iri.as_str().starts_with(namespace))
}
