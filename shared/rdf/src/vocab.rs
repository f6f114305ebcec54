//! The standard terms that more than one crate names.

/// Declares `NAMESPACE` and one `static` [`Iri`](crate::Iri) for each local name.
#[macro_export]
macro_rules! vocabulary {
    ($namespace:literal; $($name:ident = $local:literal),* $(,)?) => {
        pub const NAMESPACE: &str = $namespace;
        $(pub static $name: $crate::Iri = $crate::Iri::constant($crate::arcstr::literal!(concat!($namespace, $local)));)*
    };
}

pub mod rdf {
    vocabulary!("http://www.w3.org/1999/02/22-rdf-syntax-ns#";
        TYPE = "type", FIRST = "first", REST = "rest", NIL = "nil", LANG_STRING = "langString",
        PROPERTY = "Property", SUBJECT = "subject", PREDICATE = "predicate", OBJECT = "object", JSON = "JSON",
    );
}

pub mod rdfs {
    vocabulary!("http://www.w3.org/2000/01/rdf-schema#";
        CLASS = "Class", SUB_CLASS_OF = "subClassOf", SUB_PROPERTY_OF = "subPropertyOf", LABEL = "label",
        COMMENT = "comment", DOMAIN = "domain", RANGE = "range",
    );
}

pub mod owl {
    vocabulary!("http://www.w3.org/2002/07/owl#";
        CLASS = "Class", EQUIVALENT_CLASS = "equivalentClass", HAS_KEY = "hasKey", IMPORTS = "imports",
    );
}

pub mod xsd {
    vocabulary!("http://www.w3.org/2001/XMLSchema#";
        STRING = "string", BOOLEAN = "boolean", INTEGER = "integer", DECIMAL = "decimal", DOUBLE = "double",
        FLOAT = "float", DATE = "date", DATE_TIME = "dateTime", DURATION = "duration",
    );
}
