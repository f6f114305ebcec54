//! CEL conditions and values. A missing value is an error rather than null, and arithmetic on decimals is exact.

mod equality;
mod number;
mod reads;
mod unreadable;
mod values;

use std::{
    fmt,
    sync::{Arc, LazyLock, OnceLock},
};

use cel_interpreter::{
    Context, Env, ExecutionError, IdedExpr, Value,
    common::{
        ast::{EntryExpr, Expr},
        value::Val,
    },
    parser::PrattParser,
};
pub use reads::{Compared, Constant, Reads};
use serde::{Deserialize, Serialize};
pub use values::{Binding, Variables};

const MAX_NESTING: u16 = 64;
/// The parser and the interpreter recurse along a chain of operators, so its length needs a bound too.
const MAX_LENGTH: usize = 4096;

static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib();
    number::declare(&mut environment);
    equality::declare(&mut environment);
    Arc::new(environment)
});

/// Stored as its text, and parsed on first use.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Expression {
    text: String,
    #[serde(skip)]
    parsed: OnceLock<Result<Box<Parsed>, String>>,
}

#[derive(Clone)]
struct Parsed {
    tree: IdedExpr,
    /// The tree with strict equality, and with tolerant.
    runnable: [OnceLock<IdedExpr>; 2],
    reads: Reads,
    doubles: Vec<f64>,
}

fn parse(text: &str) -> Result<Box<Parsed>, String> {
    if text.len() > MAX_LENGTH {
        return Err(format!("it is longer than {MAX_LENGTH} bytes"));
    }
    // The default parser is generated, starts slowly, and overflows the stack before it reaches its limit.
    let mut tree = PrattParser::new().max_recursion_depth(MAX_NESTING).parse(text).map_err(|errors| {
        errors
            .errors
            .first()
            .map_or_else(String::new, |error| format!("{} (at column {})", error.msg, error.pos.1))
    })?;
    let reads = Reads::of(&tree, &ENVIRONMENT)?;
    let mut doubles = Vec::new();
    number::make_exact(&mut tree, &mut doubles);
    Ok(Box::new(Parsed { tree, runnable: Default::default(), reads, doubles }))
}

/// The expressions directly within one, without those that a macro adds to steer its loop.
fn parts(tree: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut tree.expr {
        Expr::Call(call) => call.args.iter_mut().chain(call.target.as_deref_mut()).collect(),
        Expr::Select(select) => vec![&mut select.operand],
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => map
            .entries
            .iter_mut()
            .filter_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => Some(&mut entry.value),
                EntryExpr::StructField(_) => None,
            })
            .collect(),
        Expr::Comprehension(fold) => vec![&mut fold.iter_range, &mut fold.loop_step],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Vec::new(),
    }
}

impl Expression {
    /// The error says why the text is not CEL that we can run.
    pub fn parse(text: &str) -> Result<Self, String> {
        let parsed = parse(text)?;
        if let Some(number) = number::rounded(text, &parsed.doubles) {
            return Err(format!(
                "{number} would be rounded, so write it as a sum of numbers of up to 15 digits, which is exact"
            ));
        }
        Ok(Self { parsed: OnceLock::from(Ok(parsed)), text: text.trim().to_owned() })
    }

    fn parsed(&self) -> Result<&Parsed, String> {
        self.parsed.get_or_init(|| parse(&self.text)).as_deref().map_err(String::clone)
    }

    /// The variables that it reads, and the fields below each.
    pub fn reads(&self) -> &Reads {
        static NOTHING: Reads = Reads::new();
        self.parsed().map_or(&NOTHING, |parsed| &parsed.reads)
    }

    /// Whether it reads a step's response.
    pub fn is_late(&self) -> bool {
        self.reads().field("steps").is_some()
    }

    fn run<T>(
        &self,
        variables: &Variables<'_>,
        read: impl Fn(&dyn Val) -> Result<T, String>,
    ) -> Result<T, String> {
        let Parsed { tree, runnable: [strict, tolerant], reads, .. } = self.parsed()?;
        let tree = if variables.is_strict { strict } else { tolerant }.get_or_init(|| {
            let mut tree = tree.clone();
            equality::take_over(&mut tree, variables.is_strict);
            tree
        });
        let mut context = Context::with_env(ENVIRONMENT.clone());
        variables.bind(reads, &mut context);
        match Value::resolve_val(tree, &context) {
            Ok(value) => read(value.as_ref()),
            Err(ExecutionError::NoSuchKey(name)) => Err(format!("{name} has no value")),
            Err(ExecutionError::UndeclaredReference(name)) => Err(format!("there is no {name}")),
            Err(error) if equality::is_refusal(&error) => {
                Err("it compares values of different types, such as text and a number".into())
            }
            // The other errors can quote values, which the caller may have no right to read.
            Err(_) => Err("an operation doesn't apply to its values".into()),
        }
    }

    pub fn test(&self, variables: &Variables<'_>) -> Result<bool, String> {
        self.run(variables, |value| match Value::try_from(value) {
            Ok(Value::Bool(answer)) => Ok(answer),
            Ok(other) => Err(format!("it gives a {}, not true or false", other.type_of())),
            Err(_) => Err("it gives a number, not true or false".into()),
        })
    }

    pub fn value(&self, variables: &Variables<'_>) -> Result<serde_json::Value, String> {
        self.run(variables, |value| {
            values::to_json(value).ok_or_else(|| "it gives a value that JSON can't hold".into())
        })
    }

    /// Its names, if it is nothing but a path such as `params.amount`.
    pub fn as_path(&self) -> Option<Vec<&str>> {
        let names: Vec<&str> = self.text.split('.').collect();
        let is_name = |name: &&str| {
            name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        (names.len() > 1 && names.iter().all(is_name)).then_some(names)
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn test(text: &str, params: &str) -> Result<bool, String> {
        let params = serde_json::from_str(params).unwrap();
        Expression::parse(text)?.test(&Variables::default().with("params", Binding::Plain(&params)))
    }

    #[test]
    fn a_missing_or_null_value_is_an_error_and_never_unequal() {
        assert_eq!(test("params.status != 'X'", "{}"), Err("status has no value".into()));
        assert_eq!(test("params.status != 'X'", r#"{"status": null}"#), Err("status has no value".into()));
        assert_eq!(test("has(params.status)", r#"{"status": null}"#), Ok(false));
    }

    #[test]
    fn json_integers_compare_and_add() {
        assert_eq!(
            test("params.n + 1 == 4 && params.n > 2.5 && params.n in [3] && 7 / 2 == 3", r#"{"n": 3}"#),
            Ok(true)
        );
    }

    #[test]
    fn for_policy_values_of_different_types_are_neither_equal_nor_unequal() {
        let params =
            serde_json::from_str(r#"{"id": "7", "n": 7, "tags": ["a"], "none": [], "by": {"a": 1}}"#)
                .unwrap();
        let variables = Variables::default().with("params", Binding::Plain(&params));
        let strictly = |text| Expression::parse(text).unwrap().test(&variables.clone().strict());
        for text in [
            "params.id != params.n",
            "params.tags != 'a'",
            "!(params.n in ['7'])",
            "params.tags.all(tag, !(tag == true))",
        ] {
            assert!(strictly(text).unwrap_err().contains("different types"), "{text}");
        }
        let alike = "params.n == 7.0 && params.n != 8u && params.id != null && params.n in ['a', 7] && 'a' in params.by \
            && !('a' in params.none) && params.tags == ['a'] && type(params.id) == string && string(params.n) == params.id \
            && params.n + 1e-30 != 7";
        assert_eq!(strictly(alike), Ok(true));
    }

    #[test]
    fn elsewhere_a_text_equals_the_number_or_boolean_that_it_spells() {
        let params = r#"{"code": "402", "sum": "10.50", "ok": "false", "id": "007", "n": 7, "error": "E1"}"#;
        for text in [
            "params.code == 402 && params.code in [401, 402] && params.sum == 10.5 && params.ok == false",
            "params.n == '7' && params.id != 7 && params.sum != '10.5' && params.error != 0 && params.ok != true",
        ] {
            assert_eq!(test(text, params), Ok(true), "{text}");
        }
    }

    #[test]
    fn a_value_that_cannot_be_read_is_there_and_is_an_error_to_use() {
        let params = r#"{"n": 1e9999, "all": [1, 1e9999]}"#;
        assert_eq!(test("has(params.n) && size(params.all) == 2", params), Ok(true));
        for text in
            ["params.n > 1", "1 < params.n", "params.n != 1", "2 in params.all", "params.all.all(n, n < 2)"]
        {
            assert!(test(text, params).is_err(), "{text}");
        }
        let value = |text| Expression::parse(text).unwrap().value(&Variables::default());
        assert_eq!(value("duration('90m')"), Ok("PT5400S".into()));
    }

    #[test]
    fn decimals_are_exact() {
        assert_eq!(
            test("params.a + params.b == 0.3 && params.a * 3 == 0.3", r#"{"a": 0.1, "b": 0.2}"#),
            Ok(true)
        );
        let barely = r#"{"amount": 500.00000000000000000001}"#;
        assert_eq!(
            test("params.amount > 500 && 500 < params.amount && 500 != params.amount", barely),
            Ok(true)
        );
    }

    #[test]
    fn a_literal_that_would_be_rounded_is_refused() {
        for number in
            ["500.00000000000000000001", "12345678901234567.89", ".12345678901234567891e3", "1e-400"]
        {
            for text in [format!("params.n>{number}"), format!("[1].all(n, n in [2-{number}, -{number}])")] {
                assert!(Expression::parse(&text).unwrap_err().starts_with(number), "{text}");
            }
        }
        let exact = "params.n == 500 + 1e-20 && 0.10 + 0.0 + 1e3 > 0 && 9007199254740993 > 0 && '0.12345678901234567891' != ''";
        assert_eq!(test(exact, r#"{"n": 500.00000000000000000001}"#), Ok(true));
    }

    #[test]
    fn fields_are_read_through_comprehensions() {
        let text =
            "params.lines.filter(l, l.qty > 1).all(l, l.sku.startsWith('A')) && size(params.lines) == 2";
        assert_eq!(test(text, r#"{"lines": [{"qty": 1, "sku": "B"}, {"qty": 2, "sku": "A1"}]}"#), Ok(true));
        let expression = Expression::parse(text).unwrap();
        let lines = expression.reads().field("params").unwrap().field("lines").unwrap();
        assert_eq!(lines.fields().map(|(name, _)| name).collect::<Vec<_>>(), ["qty", "sku"]);
    }

    #[test]
    fn what_could_never_run_is_refused_when_parsed() {
        assert!(Expression::parse("params.a.startswith('x')").unwrap_err().contains("startswith"));
        assert!(Expression::parse(&format!("{}1{}", "[".repeat(200), "]".repeat(200))).is_err());
        assert!(Expression::parse(&format!("1{} > 0", "+1".repeat(2000))).is_err());
    }
}
