//! Copies the database as it is at one moment, while writers go on.
//!
//! The copy travels as a stream of parts, each its length and then writes as the journal has them. An empty
//! part ends it, so a stream that was cut short is never taken for a backup.

use std::{
    io::{self, Read, Write},
    path::Path,
};

use bytes::{Buf, Bytes};
use ontact_ports::{Time, Unavailable};

use super::{Database, OpenError, Sequence, file::File, journal, layer::Layer};

/// Only a backup has this key. It is empty until the backup is first served, and then holds that time.
const RESTORED: &[u8] = b"restored";
const PART: usize = 4 << 20;

struct Parts<W> {
    out: W,
    part: Vec<u8>,
}

impl<W: Write> Parts<W> {
    fn add(&mut self, key: &[u8], value: Option<&[u8]>) -> io::Result<()> {
        journal::encode(&mut self.part, key, value);
        if self.part.len() < PART { Ok(()) } else { self.send() }
    }

    fn send(&mut self) -> io::Result<()> {
        self.out.write_all(&(self.part.len() as u64).to_le_bytes())?;
        self.out.write_all(&self.part)?;
        self.part.clear();
        Ok(())
    }
}

impl Database {
    /// Whether the folder has ever been served, or is a backup.
    pub fn is_in(folder: &Path) -> bool {
        File::path(folder).exists()
    }

    /// Writes the stream that [`Self::import`] reads. It blocks.
    pub fn export(&self, out: impl Write) -> io::Result<()> {
        self.shared.check().map_err(|cause| io::Error::other(cause.0))?;
        let (reader, frozen, active) = {
            let state = self.shared.state.lock();
            let active = state.active.entries().map(|(key, value)| (key.clone(), value.cloned()));
            (state.reader.clone(), state.frozen.clone(), active.collect::<Vec<_>>())
        };
        let mut parts = Parts { out, part: Vec::new() };
        reader.each(|key, value| parts.add(key, Some(value)))?;
        let active = active.iter().map(|(key, value)| (key, value.as_ref()));
        for (key, value) in frozen.iter().flat_map(|(layer, _)| layer.entries()).chain(active) {
            parts.add(key, value.map(AsRef::as_ref))?;
        }
        journal::encode(&mut parts.part, RESTORED, Some(&[]));
        parts.send()?;
        parts.send()
    }

    /// Makes a database in an empty folder. It blocks.
    pub fn import(folder: &Path, mut stream: impl Read) -> Result<(), OpenError> {
        let (file, generation) = File::open(folder)?;
        loop {
            let mut length = [0; 8];
            stream.read_exact(&mut length)?;
            let mut part = Vec::new();
            if stream.by_ref().take(u64::from_le_bytes(length)).read_to_end(&mut part)? == 0 {
                let is_end = length == [0; 8];
                return if is_end {
                    Ok(())
                } else {
                    Err(io::Error::from(io::ErrorKind::UnexpectedEof).into())
                };
            }
            let (mut writes, mut layer) = (Bytes::from(part), Layer::default());
            while let Some((key, value)) = journal::next_write(&mut writes) {
                layer.set(key, value, false, Sequence::default());
            }
            file.checkpoint(&layer, generation)?;
        }
    }

    /// If this folder began as a backup, when it was first served. That is `now`, the first time.
    pub async fn restored(&self, now: Time) -> Result<Option<Time>, Unavailable> {
        let Some(mut mark) = self.get(&[RESTORED])?.0.pop().flatten() else { return Ok(None) };
        if let Ok(time) = mark.try_get_i64_le() {
            return Ok(Some(Time(time)));
        }
        let written = self.write(|transaction| {
            transaction.put(RESTORED, &now.0.to_le_bytes());
            Ok::<_, Unavailable>(())
        })?;
        self.sync(written).await.map(|()| Some(now))
    }
}
