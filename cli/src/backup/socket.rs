//! The socket in a data folder through which a running host gives a copy of its database.

use std::{
    io::{self, Read, Write},
    path::Path,
    sync::Arc,
};

use ontact_embedded::Database;

#[cfg(unix)]
const NAME: &str = "backup.sock";
/// A reader that stalls would keep the database from reusing its space.
#[cfg(unix)]
const PATIENCE: std::time::Duration = std::time::Duration::from_secs(300);

pub fn export(database: &Database, out: impl Write) {
    if let Err(cause) = database.export(out) {
        tracing::warn!(%cause, "a backup was cut short");
    }
}

/// Gives a copy to whoever connects. Only the folder's owner can, who could read its files anyway.
#[cfg(unix)]
pub fn offer(data: &Path, database: Arc<Database>) -> io::Result<()> {
    use std::os::unix::{fs::PermissionsExt, net::UnixListener};
    let path = data.join(NAME);
    // We have the folder, so any socket in it is a dead process's.
    drop(std::fs::remove_file(&path));
    let listener = UnixListener::bind(&path)?;
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o600))?;
    std::thread::spawn(move || {
        for connection in listener.incoming() {
            match connection.and_then(|to| to.set_write_timeout(Some(PATIENCE)).map(|()| to)) {
                Ok(connection) => export(&database, connection),
                Err(_) => std::thread::sleep(std::time::Duration::from_secs(1)),
            }
        }
    });
    Ok(())
}

#[cfg(unix)]
pub fn ask(data: &Path) -> io::Result<Box<dyn Read>> {
    Ok(Box::new(std::os::unix::net::UnixStream::connect(data.join(NAME))?))
}

#[cfg(not(unix))]
pub fn offer(_: &Path, _: Arc<Database>) -> io::Result<()> {
    Ok(())
}

#[cfg(not(unix))]
pub fn ask(_: &Path) -> io::Result<Box<dyn Read>> {
    Err(io::ErrorKind::Unsupported.into())
}
