//! JSON Schemas of the files that authors write, for their editors. The compiler checks far more.

pub const PROJECT: &str = include_str!("../schemas/project.json");
pub const ACTION: &str = include_str!("../schemas/action.json");
pub const TEST: &str = include_str!("../schemas/test.json");

pub const ALL: [(&str, &str); 3] = [("project", PROJECT), ("action", ACTION), ("test", TEST)];
