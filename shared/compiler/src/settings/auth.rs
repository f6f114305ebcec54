//! A system's `auth`. Each scheme is a row of the table in [`read`].

use ontact_model::{SystemAuth, variable_name};
use ontact_rdf::OrderedMap;

use super::systems::{check_secret, checked_url, header_name};
use crate::read::{Fields, Item};

/// `secrets` has the names met so far, by their environment variable.
pub fn read(item: Item, secrets: &mut OrderedMap<String, String>) -> Option<SystemAuth> {
    type Read = fn(&Fields, String) -> Option<SystemAuth>;
    let types: [(&str, (&[&str], Read)); 4] = [
        ("api_key", (&["header", "query"], api_key)),
        (
            "basic",
            (&["username"], |fields, secret| {
                Some(SystemAuth::Basic { username: fields.required("username")?.string()?, secret })
            }),
        ),
        ("bearer", (&[], |_, secret| Some(SystemAuth::Bearer { secret }))),
        ("oauth2", (&["token_url", "client_id", "scope"], oauth2)),
    ];
    let Some(node) = item.node.get("type") else {
        return item.refuse(
            "`auth` needs `type`",
            "write auth = { type = \"bearer\", secret = \"NAME\" }, or use api_key, basic or oauth2",
        );
    };
    let (own_keys, read) = Item { key: "type", node, ..item }.choice(&types)?;
    let fields = item.fields("this type of `auth`", &[&["type", "secret"], own_keys].concat())?;
    let secret = fields.required("secret").and_then(|secret| {
        let name = secret.text()?;
        check_secret(name, &secret.place(), item.report)?;
        let variable = variable_name("ONTACT_SECRET_", name, "");
        match secrets.entry(variable.clone()).or_insert_with(|| name.to_owned()) {
            other if other != name => secret
                .refuse(format!("the secrets `{other}` and `{name}` would share {variable}"), "rename one"),
            _ => Some(name.to_owned()),
        }
    });
    read(&fields, secret.unwrap_or_default())
}

fn api_key(fields: &Fields, secret: String) -> Option<SystemAuth> {
    match (fields.get("header"), fields.get("query")) {
        (Some(header), None) => Some(SystemAuth::ApiKeyHeader { header: header_name(header)?, secret }),
        (None, Some(query)) => Some(SystemAuth::ApiKeyQuery { query: query.string()?, secret }),
        _ => fields.item.refuse("an `api_key` needs either `header` or `query`", ()),
    }
}

fn oauth2(fields: &Fields, secret: String) -> Option<SystemAuth> {
    let token_url = fields
        .required("token_url")
        .and_then(|url| url.node.text().filter(|path| path.starts_with('/')).or_else(|| checked_url(url)));
    let (client_id, scopes) = (fields.required("client_id").and_then(Item::string), fields.strings("scope"));
    let scope = (!scopes.is_empty()).then(|| scopes.join(" "));
    Some(SystemAuth::Oauth2 { token_url: token_url?.to_owned(), client_id: client_id?, scope, secret })
}
