//! The terms that the runtime itself reads or writes.

pub mod ontact {
    ontact_rdf::vocabulary!("urn:ontact:";
        ANSWER = "answer", ANSWERED_BY = "answeredBy", ANSWERED_AT = "answeredAt", WORKSPACE = "Workspace",
    );
}

pub mod rars {
    ontact_rdf::vocabulary!("https://poliglot.io/rars/spec/";
        LABEL = "os#label", CHOICES = "os#choices", ALLOW_MULTIPLE = "os#allowMultiple",
        CHAT_COMPLETE = "genai#ChatComplete", PAYLOAD = "actions#Payload", WORKSPACE = "workspace#Workspace",
    );
}
