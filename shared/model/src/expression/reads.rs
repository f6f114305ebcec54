//! Finds the fields that an expression reads, so that they can be checked, and fetched before it runs.

use std::{collections::BTreeMap, fmt, slice};

use cel_interpreter::{
    Env, IdedExpr,
    common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators},
};

use super::MAX_NESTING;

/// Names that CEL itself defines.
const TYPES: [&str; 10] =
    ["int", "uint", "double", "bool", "string", "bytes", "list", "map", "null_type", "type"];

/// A tree of names. Lists have no level of their own: `lines.all(l, l.qty > 0)` reads `lines`, then `qty`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reads {
    fields: BTreeMap<String, Reads>,
    /// The value itself is used, and not only some of its fields.
    pub(super) whole: bool,
    /// It is compared, so if it is a reference it must stay an IRI.
    compared: bool,
    constants: Vec<Compared>,
}

/// A constant with which a field is compared.
#[derive(Debug, Clone, PartialEq)]
pub struct Compared {
    pub constant: Constant,
    /// By `==`, `!=` or `in`, and not for order.
    pub is_equality: bool,
    /// It is looked for among the field's values.
    pub is_membership: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Constant {
    Text(String),
    Number(f64),
    Boolean(bool),
}

impl Constant {
    fn of(tree: &IdedExpr) -> Option<Self> {
        let Expr::Literal(literal) = &tree.expr else { return None };
        Some(match literal {
            LiteralValue::String(text) => Self::Text(text.inner().to_owned()),
            LiteralValue::Boolean(value) => Self::Boolean(*value.inner()),
            LiteralValue::Double(number) => Self::Number(*number.inner()),
            LiteralValue::Int(number) => Self::Number(*number.inner() as f64),
            LiteralValue::UInt(number) => Self::Number(*number.inner() as f64),
            LiteralValue::Bytes(_) | LiteralValue::Null => return None,
        })
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "'{text}'"),
            Self::Number(number) => number.fmt(f),
            Self::Boolean(value) => value.fmt(f),
        }
    }
}

type Path = Vec<String>;

impl Reads {
    pub const fn new() -> Self {
        Self { fields: BTreeMap::new(), whole: false, compared: false, constants: Vec::new() }
    }

    pub fn field(&self, name: &str) -> Option<&Self> {
        self.fields.get(name)
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &Self)> {
        self.fields.iter().map(|(name, below)| (name.as_str(), below))
    }

    pub fn constants(&self) -> &[Compared] {
        &self.constants
    }

    /// Every name in the tree.
    pub fn names(&self) -> Vec<&str> {
        self.fields().flat_map(|(name, below)| std::iter::once(name).chain(below.names())).collect()
    }

    /// The path to each end of the tree.
    pub fn leaves(&self) -> Vec<Path> {
        if self.is_leaf() {
            return vec![Vec::new()];
        }
        let under = |(name, below): (&String, &Self)| {
            below.leaves().into_iter().map(|rest| [vec![name.clone()], rest].concat()).collect::<Vec<_>>()
        };
        self.fields.iter().flat_map(under).collect()
    }

    pub fn is_leaf(&self) -> bool {
        self.fields.is_empty()
    }

    /// Adds a path, less the indexes in it.
    pub fn add<'p>(&mut self, path: impl IntoIterator<Item = &'p str>) -> &mut Self {
        let names = path.into_iter().filter(|name| name.parse::<usize>().is_err());
        names.fold(self, |node, name| node.fields.entry(name.to_owned()).or_default())
    }

    pub fn merge(&mut self, other: &Self) {
        for (name, below) in other.fields() {
            self.add([name]).merge(below);
        }
    }

    pub(super) fn of(tree: &IdedExpr, environment: &Env) -> Result<Self, String> {
        let mut finder = Finder { environment, reads: Self::new(), aliases: Vec::new(), depth: 0 };
        finder.whole(tree)?;
        finder.reads.check_comparisons("")?;
        Ok(finder.reads)
    }

    fn check_comparisons(&self, name: &str) -> Result<(), String> {
        if self.compared && !self.is_leaf() {
            return Err(format!(
                "it both compares {name} and reads its fields; compare {name}['@id'] instead"
            ));
        }
        self.fields().try_for_each(|(field, below)| {
            below.check_comparisons(format!("{name}.{field}").trim_start_matches('.'))
        })
    }
}

/// `a.b`, or `a['b']`.
fn is_field(tree: &IdedExpr) -> bool {
    match &tree.expr {
        Expr::Select(select) => !select.test,
        Expr::Call(call) => {
            call.func_name == operators::INDEX
                && matches!(call.args.last().and_then(Constant::of), Some(Constant::Text(_)))
        }
        _ => false,
    }
}

/// A comprehension variable that is in scope.
struct Alias<'a> {
    name: &'a str,
    /// Where its values come from.
    paths: Vec<Path>,
    ranges_over_field: bool,
}

struct Finder<'a> {
    environment: &'a Env,
    reads: Reads,
    aliases: Vec<Alias<'a>>,
    depth: u16,
}

impl<'a> Finder<'a> {
    fn alias(&self, name: &str) -> Option<&Alias<'a>> {
        self.aliases.iter().rev().find(|alias| alias.name == name)
    }

    fn node(&mut self, path: &Path) -> &mut Reads {
        self.reads.add(path.iter().map(String::as_str))
    }

    fn whole(&mut self, tree: &'a IdedExpr) -> Result<Vec<Path>, String> {
        let paths = self.paths(tree)?;
        paths.iter().for_each(|path| self.node(path).whole = true);
        Ok(paths)
    }

    /// Notes what `tree` reads, and returns the paths from which its own value may come.
    fn paths(&mut self, tree: &'a IdedExpr) -> Result<Vec<Path>, String> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(format!("it nests more than {MAX_NESTING} deep"));
        }
        let paths = match &tree.expr {
            Expr::Ident(name) => match self.alias(name) {
                Some(alias) => alias.paths.clone(),
                None if TYPES.contains(&name.as_str()) => Vec::new(),
                None => vec![vec![name.clone()]],
            },
            Expr::Select(select) => {
                let paths = self.select(&select.operand, &select.field)?;
                if select.test { Vec::new() } else { paths }
            }
            Expr::Call(call) => self.call(call)?,
            Expr::List(list) => self.each(&list.elements)?,
            Expr::Map(map) => {
                for entry in &map.entries {
                    if let EntryExpr::MapEntry(entry) = &entry.expr {
                        self.each([&entry.key, &entry.value])?;
                    }
                }
                Vec::new()
            }
            Expr::Comprehension(fold) => {
                let (outer, range) = (self.aliases.len(), self.whole(&fold.iter_range)?);
                self.aliases.extend([
                    Alias {
                        name: &fold.iter_var,
                        paths: range,
                        ranges_over_field: is_field(&fold.iter_range),
                    },
                    Alias { name: &fold.accu_var, paths: Vec::new(), ranges_over_field: false },
                ]);
                let paths = self.each([&fold.accu_init, &fold.loop_cond, &fold.loop_step, &fold.result])?;
                self.aliases.truncate(outer);
                paths
            }
            Expr::Struct(_) => return Err("there are no message types here".into()),
            Expr::Literal(_) | Expr::Unspecified => Vec::new(),
        };
        self.depth -= 1;
        Ok(paths)
    }

    fn each(&mut self, trees: impl IntoIterator<Item = &'a IdedExpr>) -> Result<Vec<Path>, String> {
        Ok(trees.into_iter().map(|tree| self.whole(tree)).collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn select(&mut self, operand: &'a IdedExpr, field: &str) -> Result<Vec<Path>, String> {
        let mut paths = self.paths(operand)?;
        for path in &mut paths {
            path.push(field.to_owned());
            self.node(path);
        }
        Ok(paths)
    }

    /// Whether it is one of a field's values.
    fn is_member(&self, tree: &IdedExpr) -> bool {
        match &tree.expr {
            Expr::Ident(name) => self.alias(name).is_some_and(|alias| alias.ranges_over_field),
            Expr::Call(call) => {
                call.func_name == operators::INDEX
                    && !is_field(tree)
                    && call.args.first().is_some_and(is_field)
            }
            _ => false,
        }
    }

    /// Gives the paths of both sides. Where one is a field itself, it notes the constants on the other.
    fn compare(
        &mut self,
        operator: &str,
        left: &'a IdedExpr,
        right: &'a IdedExpr,
    ) -> Result<Vec<Path>, String> {
        let (is_in, mut all) = (operator == operators::IN, Vec::new());
        let is_equality = is_in || [operators::EQUALS, operators::NOT_EQUALS].contains(&operator);
        for (side, other, is_membership) in [(left, right, false), (right, left, is_in)] {
            let paths = self.whole(side)?;
            let others = match &other.expr {
                Expr::List(list) if is_in && !is_membership => &list.elements,
                _ => slice::from_ref(other),
            };
            let is_member = !is_membership && self.is_member(side);
            if let [path] = paths.as_slice()
                && (is_member || is_field(side))
            {
                let is_membership = is_membership || is_member;
                let compared = |constant| Compared { constant, is_equality, is_membership };
                self.node(path).constants.extend(others.iter().filter_map(Constant::of).map(compared));
            }
            all.extend(paths);
        }
        Ok(all)
    }

    fn call(&mut self, call: &'a CallExpr) -> Result<Vec<Path>, String> {
        match (call.func_name.as_str(), call.args.as_slice()) {
            (
                operators::INDEX,
                [operand, IdedExpr { expr: Expr::Literal(LiteralValue::String(field)), .. }],
            ) => self.select(operand, field.inner()),
            (operators::INDEX, [operand, index]) => self.whole(index).and_then(|_| self.whole(operand)),
            (operators::CONDITIONAL, [test, yes, no]) => self.whole(test).and_then(|_| self.each([yes, no])),
            (operators::ADD, operands) => self.each(operands),
            (operator @ (operators::EQUALS | operators::NOT_EQUALS | operators::IN), [left, right]) => {
                let paths = self.compare(operator, left, right)?;
                paths.iter().filter(|path| path.len() > 1).for_each(|path| self.node(path).compared = true);
                Ok(Vec::new())
            }
            (
                operator @ (operators::LESS
                | operators::LESS_EQUALS
                | operators::GREATER
                | operators::GREATER_EQUALS),
                [left, right],
            ) => self.compare(operator, left, right).map(|_| Vec::new()),
            (name, _)
                if name.starts_with(char::is_alphabetic) && self.environment.function(name).is_none() =>
            {
                Err(format!("there is no function `{name}`"))
            }
            (_, operands) => self.each(operands.iter().chain(call.target.as_deref())).map(|_| Vec::new()),
        }
    }
}
