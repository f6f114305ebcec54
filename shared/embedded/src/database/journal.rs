//! The journal: two files, each written from its start in turn, one generation at a time.
//!
//! They are written over in place, because a sync is several times cheaper when it has no file size to record.
//! A frame is its length, its generation and a CRC, and then whole writes. Reading stops at the first frame
//! that isn't intact and of the expected generation: that is a torn write, which nobody was told had been
//! made, or it is left over from an older generation.

use std::{
    fs::{File, OpenOptions},
    io::{self, IoSlice, Read, Seek, SeekFrom, Write},
    iter,
    path::Path,
};

use bytes::{Buf, BufMut, Bytes};

/// A generation ends once it is this long, which bounds both memory and the work of a restart.
pub(super) const GENERATION: u64 = 8 << 20;
/// A file grows by this much at a time, filled with zeros.
const GROWTH: u64 = 1 << 20;
const DELETED: u32 = u32::MAX;

pub(super) struct Journal {
    /// The one in use, and the other.
    files: [File; 2],
    generation: u64,
    position: u64,
    allocated: u64,
}

/// Keys and values are far below 4 GiB: no request or response can be as large.
pub(super) fn encode(out: &mut impl BufMut, key: &[u8], value: Option<&[u8]>) {
    let length = |bytes: &[u8]| u32::try_from(bytes.len()).unwrap_or(DELETED - 1);
    out.put_u32_le(length(key));
    out.put_u32_le(value.map_or(DELETED, length));
    out.put_slice(key);
    out.put_slice(value.unwrap_or_default());
}

pub(super) fn size(transactions: &[Bytes]) -> u64 {
    transactions.iter().map(|writes| writes.len() as u64).sum()
}

fn take(bytes: &mut Bytes, length: u64) -> Option<Bytes> {
    usize::try_from(length).ok().filter(|length| *length <= bytes.len()).map(|length| bytes.split_to(length))
}

fn next_frame(bytes: &mut Bytes, generation: u64) -> Option<Bytes> {
    let (length, own, sum) =
        (bytes.try_get_u64_le().ok()?, bytes.try_get_u64_le().ok()?, bytes.try_get_u32_le().ok()?);
    take(bytes, length).filter(|writes| own == generation && crc32fast::hash(writes) == sum)
}

pub(super) fn next_write(writes: &mut Bytes) -> Option<(Bytes, Option<Bytes>)> {
    let (key, value) = (writes.try_get_u32_le().ok()?, writes.try_get_u32_le().ok()?);
    Some((take(writes, key.into())?, if value == DELETED { None } else { Some(take(writes, value.into())?) }))
}

impl Journal {
    /// Gives `apply` every write of the two generations after `checkpointed`, and goes on with the third.
    pub fn replay(
        folder: &Path,
        checkpointed: u64,
        mut apply: impl FnMut(Bytes, Option<Bytes>),
    ) -> io::Result<Self> {
        let mut read = |generation: u64| {
            let path = folder.join(format!("journal-{}", generation % 2));
            let mut file =
                OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            let mut bytes = Bytes::from(bytes);
            while let Some(mut writes) = next_frame(&mut bytes, generation) {
                while let Some((key, value)) = next_write(&mut writes) {
                    apply(key, value);
                }
            }
            io::Result::Ok(file)
        };
        let (first, second) = (read(checkpointed + 1)?, read(checkpointed + 2)?);
        let mut journal =
            Self { files: [second, first], generation: checkpointed + 2, position: 0, allocated: 0 };
        journal.turn()?;
        Ok(journal)
    }

    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn length(&self) -> u64 {
        self.position
    }

    /// Starts the next generation, over the one before this. The file must have that one before anything is appended.
    pub fn turn(&mut self) -> io::Result<()> {
        self.files.swap(0, 1);
        let [file, _] = &mut self.files;
        file.rewind()?;
        (self.generation, self.position, self.allocated) = (self.generation + 1, 0, file.metadata()?.len());
        Ok(())
    }

    /// Durable when it returns.
    pub fn append(&mut self, transactions: &[Bytes]) -> io::Result<()> {
        let [file, _] = &mut self.files;
        let (length, mut sum) = (size(transactions), crc32fast::Hasher::new());
        transactions.iter().for_each(|writes| sum.update(writes));
        let header =
            [&length.to_le_bytes()[..], &self.generation.to_le_bytes(), &sum.finalize().to_le_bytes()]
                .concat();
        let mut frame: Vec<_> = iter::once(&*header)
            .chain(transactions.iter().map(|writes| &**writes))
            .map(IoSlice::new)
            .collect();
        let mut rest = frame.as_mut_slice();
        while !rest.is_empty() {
            match file.write_vectored(rest) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                written => IoSlice::advance_slices(&mut rest, written?),
            }
        }
        self.position += header.len() as u64 + length;
        if self.position > self.allocated {
            io::copy(&mut io::repeat(0).take(GROWTH), file)?;
            self.allocated = self.position + GROWTH;
            file.seek(SeekFrom::Start(self.position))?;
        }
        file.sync_data()
    }
}
