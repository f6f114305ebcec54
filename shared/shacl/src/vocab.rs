//! The terms of the SHACL namespace, and which of them we implement.

pub mod sh {
    ontact_rdf::vocabulary!("http://www.w3.org/ns/shacl#";
        ALTERNATIVE_PATH = "alternativePath", AND = "and", ASK = "ask", CLASS = "class", CLOSED = "closed",
        CONFORMS = "conforms", DATATYPE = "datatype", DEACTIVATED = "deactivated", DECLARE = "declare",
        DETAIL = "detail", DISJOINT = "disjoint", EQUALS = "equals", FLAGS = "flags",
        FOCUS_NODE = "focusNode", HAS_VALUE = "hasValue", IGNORED_PROPERTIES = "ignoredProperties",
        IN = "in", INVERSE_PATH = "inversePath", LANGUAGE_IN = "languageIn", LESS_THAN = "lessThan",
        LESS_THAN_OR_EQUALS = "lessThanOrEquals", MAX_COUNT = "maxCount", MAX_EXCLUSIVE = "maxExclusive",
        MAX_INCLUSIVE = "maxInclusive", MAX_LENGTH = "maxLength", MESSAGE = "message",
        MIN_COUNT = "minCount", MIN_EXCLUSIVE = "minExclusive", MIN_INCLUSIVE = "minInclusive",
        MIN_LENGTH = "minLength", NAMESPACE_IRI = "namespace", NODE = "node", NODE_KIND = "nodeKind",
        NODE_VALIDATOR = "nodeValidator", NOT = "not", ONE_OR_MORE_PATH = "oneOrMorePath",
        OPTIONAL = "optional", OR = "or", PARAMETER = "parameter", PATH = "path", PATTERN = "pattern",
        PREFIX = "prefix", PREFIXES = "prefixes", PROPERTY = "property",
        PROPERTY_VALIDATOR = "propertyValidator", QUALIFIED_MAX_COUNT = "qualifiedMaxCount",
        QUALIFIED_MIN_COUNT = "qualifiedMinCount", QUALIFIED_VALUE_SHAPE = "qualifiedValueShape",
        QUALIFIED_VALUE_SHAPES_DISJOINT = "qualifiedValueShapesDisjoint", RESULT = "result",
        RESULT_MESSAGE = "resultMessage", RESULT_PATH = "resultPath", RESULT_SEVERITY = "resultSeverity",
        SELECT = "select", SEVERITY = "severity", SOURCE_CONSTRAINT = "sourceConstraint",
        SOURCE_CONSTRAINT_COMPONENT = "sourceConstraintComponent", SOURCE_SHAPE = "sourceShape",
        SPARQL = "sparql", TARGET_CLASS = "targetClass", TARGET_NODE = "targetNode",
        TARGET_OBJECTS_OF = "targetObjectsOf", TARGET_SUBJECTS_OF = "targetSubjectsOf",
        UNIQUE_LANG = "uniqueLang", VALIDATOR = "validator", VALUE = "value", XONE = "xone",
        ZERO_OR_MORE_PATH = "zeroOrMorePath", ZERO_OR_ONE_PATH = "zeroOrOnePath", NODE_SHAPE = "NodeShape",
        PROPERTY_SHAPE = "PropertyShape", CONSTRAINT_COMPONENT = "ConstraintComponent",
        VALIDATION_REPORT = "ValidationReport", VALIDATION_RESULT = "ValidationResult",
        VIOLATION = "Violation", INFO = "Info",
    );
}

/// The constraint components of the standard.
pub mod component {
    ontact_rdf::vocabulary!("http://www.w3.org/ns/shacl#";
        CLASS = "ClassConstraintComponent", DATATYPE = "DatatypeConstraintComponent",
        NODE_KIND = "NodeKindConstraintComponent", MIN_COUNT = "MinCountConstraintComponent",
        MAX_COUNT = "MaxCountConstraintComponent", MIN_EXCLUSIVE = "MinExclusiveConstraintComponent",
        MIN_INCLUSIVE = "MinInclusiveConstraintComponent",
        MAX_EXCLUSIVE = "MaxExclusiveConstraintComponent",
        MAX_INCLUSIVE = "MaxInclusiveConstraintComponent", MIN_LENGTH = "MinLengthConstraintComponent",
        MAX_LENGTH = "MaxLengthConstraintComponent", PATTERN = "PatternConstraintComponent",
        LANGUAGE_IN = "LanguageInConstraintComponent", UNIQUE_LANG = "UniqueLangConstraintComponent",
        EQUALS = "EqualsConstraintComponent", DISJOINT = "DisjointConstraintComponent",
        LESS_THAN = "LessThanConstraintComponent",
        LESS_THAN_OR_EQUALS = "LessThanOrEqualsConstraintComponent", NOT = "NotConstraintComponent",
        AND = "AndConstraintComponent", OR = "OrConstraintComponent", XONE = "XoneConstraintComponent",
        NODE = "NodeConstraintComponent", PROPERTY = "PropertyConstraintComponent",
        QUALIFIED_MIN_COUNT = "QualifiedMinCountConstraintComponent",
        QUALIFIED_MAX_COUNT = "QualifiedMaxCountConstraintComponent", CLOSED = "ClosedConstraintComponent",
        HAS_VALUE = "HasValueConstraintComponent", IN = "InConstraintComponent",
        SPARQL = "SPARQLConstraintComponent",
    );
}

/// The properties that make their subject a shape.
const OF_SHAPES: &str = "and class closed datatype disjoint equals flags hasValue ignoredProperties in \
    languageIn lessThan lessThanOrEquals maxCount maxExclusive maxInclusive maxLength minCount minExclusive \
    minInclusive minLength node nodeKind not or pattern property qualifiedMaxCount qualifiedMinCount \
    qualifiedValueShape qualifiedValueShapesDisjoint sparql targetClass targetNode targetObjectsOf \
    targetSubjectsOf uniqueLang xone";

const OTHERS: &str = "alternativePath ask conforms deactivated declare defaultValue description detail \
    focusNode group inversePath labelTemplate message name namespace nodeValidator oneOrMorePath optional \
    order parameter path prefix prefixes propertyValidator result resultMessage resultPath resultSeverity \
    select severity shapesGraph shapesGraphWellFormed sourceConstraint sourceConstraintComponent sourceShape \
    suggestedShapesGraph validator value zeroOrMorePath zeroOrOnePath AbstractResult BlankNode \
    BlankNodeOrIRI BlankNodeOrLiteral ConstraintComponent IRI IRIOrLiteral Info Literal NodeKind NodeShape \
    Parameter Parameterizable PrefixDeclaration PropertyGroup PropertyShape SPARQLAskExecutable \
    SPARQLAskValidator SPARQLConstraint SPARQLExecutable SPARQLSelectExecutable SPARQLSelectValidator \
    Severity Shape ValidationReport ValidationResult Validator Violation Warning";

/// Entailment, and the terms of SHACL's advanced features and JavaScript extensions.
const UNIMPLEMENTED: &str = "annotationProperty annotationValue annotationVarName condition construct \
    entailment expression filterShape intersection js jsFunctionName jsLibrary jsLibraryURL nodes object \
    predicate resultAnnotation returnType rule subject target this union update values Function JSConstraint \
    JSExecutable JSFunction JSLibrary JSRule JSTarget JSTargetType JSValidator ResultAnnotation Rule \
    SPARQLConstructExecutable SPARQLFunction SPARQLRule SPARQLTarget SPARQLTargetType \
    SPARQLUpdateExecutable Target TargetType TripleRule";

pub(crate) fn marks_a_shape(name: &str) -> bool {
    OF_SHAPES.split(' ').any(|known| known == name)
}

pub(crate) fn is_unimplemented(name: &str) -> bool {
    UNIMPLEMENTED.split(' ').any(|known| known == name)
}

pub(crate) fn implemented() -> impl Iterator<Item = &'static str> {
    OF_SHAPES.split(' ').chain(OTHERS.split(' '))
}
