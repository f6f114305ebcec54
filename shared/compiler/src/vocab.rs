//! The terms that only the compiler reads.
#![allow(dead_code, reason = "the macro declares a NAMESPACE that not every module needs")]

pub mod act {
    ontact_rdf::vocabulary!("https://poliglot.io/rars/spec/actions#";
        ACTION = "Action", QUERY = "Query", MUTATION = "Mutation", KIND = "isClassifiedAs",
        SUBJECT = "subjectScheme", SUBJECT_REQUIRED = "subjectRequired", PAYLOAD = "payloadScheme",
        RESULT = "resultScheme", OVERLOADS = "overloads", HANDLER = "handler", CACHE_TTL = "cacheTTL",
        CACHE_KEY = "cacheKeyFunction", SERVICE_INTEGRATION = "ServiceIntegration", SERVICE = "service",
        REQUEST = "requestTemplate", RESPONSE = "responseTemplate", HEALING = "healingEnabled",
        SCRIPT_HANDLER = "ScriptHandler", SCRIPT = "script", HUMAN = "HumanInTheLoop",
    );
}

pub mod os {
    ontact_rdf::vocabulary!("https://poliglot.io/rars/spec/os#";
        CONSTRUCT = "construct", SELECT = "select", ASK = "ask", FROM_VALUE = "fromValue",
        FROM_JSON = "fromJSON", DATATYPE = "datatype",
    );
}

pub mod ai {
    ontact_rdf::vocabulary!("https://poliglot.io/rars/spec/";
        HANDLER = "genai#AgenticHandler", MODEL = "genai#Model", AGENT_MODEL = "genai#agentModel",
        MAX_ITERATIONS = "genai#maxIterations", PROMPT = "genai#taskPrompt", SCHEMAS = "genai#initialSchemas",
        MEMORY = "genai#initialMemory", CONTENT = "build#content",
    );
}

pub mod ontact {
    ontact_rdf::vocabulary!("urn:ontact:";
        POLICY = "policy", ROLE = "role", WHEN = "when", APPROVAL = "approval", APPROVER_ROLE = "approverRole",
        MAX_TARGETS = "maxTargets", COMPENSATION = "compensation", OPERATION_ID = "operationId",
        METHOD = "method", PATH = "path", ARGUMENT = "argument", SLOT = "slot", FROM = "from",
        REPEATABLE = "repeatable", GRANTS = "grants", ASSIGNEE_ROLE = "assigneeRole", TIMEOUT = "timeout",
        PIVOT = "pivot", OPTIONAL = "optional", REDACT = "redact", AWAIT = "await", EVENT = "event", MATCH = "match",
        FIELD = "field", FAIL_WHEN = "failWhen", WRITEBACK = "writeback", RETURNS = "returns", PAGE = "page",
        WHILE = "while", LINK_HEADER = "LinkHeader", MIRRORS = "mirrors", REFRESH = "refresh",
        IRI_TEMPLATE = "iriTemplate",
    );
}

pub mod other {
    ontact_rdf::vocabulary!("http://";
        DESCRIPTION = "purl.org/dc/terms/description", DEFINITION = "www.w3.org/2004/02/skos/core#definition",
        FUNCTIONAL = "www.w3.org/2002/07/owl#FunctionalProperty", THING = "www.w3.org/2002/07/owl#Thing",
        SH_DESCRIPTION = "www.w3.org/ns/shacl#description", SH_DEFAULT = "www.w3.org/ns/shacl#defaultValue",
    );
}
