//! Lists the files of `web/` for `lib.rs` to include, with a hash of them all.

use std::{
    env,
    error::Error,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=web");
    let (mut pending, mut files) = (vec![PathBuf::from("web")], Vec::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(path)?.flatten().map(|entry| entry.path()));
        } else if path.extension().is_some_and(|kind| kind == "js" || kind == "css" || kind == "svg") {
            files.push(path.strip_prefix("web")?.to_string_lossy().replace('\\', "/"));
        }
    }
    files.sort();
    let (mut hasher, mut entries) = (DefaultHasher::new(), String::new());
    for file in files {
        (&file, fs::read(Path::new("web").join(&file))?).hash(&mut hasher);
        entries +=
            &format!("({file:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/web/\", {file:?}))),");
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("files.rs"), format!("&[{entries}]"))?;
    println!("cargo::rustc-env=CONSOLE_VERSION={:016x}", hasher.finish());
    Ok(())
}
