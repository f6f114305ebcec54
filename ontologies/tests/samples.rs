//! The samples' files are listed by name, and the lists must keep up with the folders.

use std::{collections::BTreeSet, fs, path::Path};

#[test]
fn each_embedded_sample_is_its_whole_folder() {
    for sample in &ontact_ontologies::samples::ALL {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("samples").join(sample.name);
        let (mut pending, mut found) = (vec![folder.clone()], BTreeSet::new());
        while let Some(path) = pending.pop() {
            if path.is_dir() {
                // Serving a sample leaves a hidden data folder in it.
                let entries = fs::read_dir(path).unwrap().map(Result::unwrap);
                let shown = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
                pending.extend(shown.map(|entry| entry.path()));
            } else {
                found.insert(path);
            }
        }
        assert_eq!(found, sample.files.iter().map(|(path, _)| folder.join(path)).collect());
    }
}
