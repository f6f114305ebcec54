//! A compiled script. It is stored in snapshots, and a paused [`Machine`](crate::Machine) points into it.

use ontact_rdf::{Iri, Term};
use serde::{Deserialize, Serialize};

/// A variable's place in a row. `?_process` is always the first.
pub(crate) type Slot = usize;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Program {
    pub(crate) variables: Vec<String>,
    pub(crate) steps: Vec<Step>,
    pub(crate) form: Form,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) template: Vec<TemplateTriple>,
    /// What a SELECT returns, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) columns: Vec<Slot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Construct,
    Select,
    Ask,
}

impl Program {
    pub fn form(&self) -> Form {
        self.form
    }

    /// The variables that a SELECT returns, without their `?`.
    pub fn columns(&self) -> Vec<&str> {
        self.columns.iter().map(|&slot| self.name(slot)).collect()
    }

    /// The actions that it calls, in written order.
    pub fn callees(&self) -> impl Iterator<Item = &Iri> {
        self.steps
            .iter()
            .filter_map(|step| if let Step::Call(call) = step { Some(&call.action) } else { None })
    }

    pub(crate) fn name(&self, slot: Slot) -> &str {
        self.variables.get(slot).map_or("", String::as_str)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Operand {
    Variable(Slot),
    Constant(Term),
}

impl Operand {
    pub(crate) fn slot(&self) -> Option<Slot> {
        if let Self::Variable(slot) = self { Some(*slot) } else { None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    /// Continues the group with more SPARQL, for all rows at once.
    Read(Read),
    /// A triple pattern whose subject may be one of the invocation's own nodes. Those rows are answered in
    /// place, and `read` answers the rest.
    Match {
        subject: Slot,
        predicate: Iri,
        object: Operand,
        read: Read,
    },
    Call(Call),
    /// Pushes a copy of the table that lies `below` others.
    Branch {
        below: usize,
    },
    /// Pops a branch into the table under it, keeping the rows that it didn't extend.
    EndOptional,
    /// Pops the branches, which together replace the table under them.
    EndUnion {
        branches: usize,
    },
    /// Pushes a table of one row, for a subquery.
    Fresh,
    /// Replaces the table with the answer to `head { rows } tail`.
    Modify {
        head: String,
        tail: String,
        place: Place,
    },
    /// Pops a table and joins it with the one under it.
    Join,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Place {
    /// Needs nothing but the rows and the invocation's own facts.
    Local,
    Graph,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Read {
    pub text: String,
    pub place: Place,
    /// The variables that the text mentions.
    pub slots: Vec<Slot>,
    /// Those that it looks up inside EXISTS or MINUS, where the invocation's own nodes can't be found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tested: Vec<Slot>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Call {
    pub action: Iri,
    pub result: Operand,
    pub subject: Option<Operand>,
    pub payload: Vec<(Iri, Operand)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TemplateTriple {
    pub terms: [Operand; 3],
    /// The WHERE clause reads this very pattern, so the graph already had the fact.
    #[serde(default)]
    pub restated: bool,
}
