//! Reads the files of sled 0.34 without sled, which cannot open them read-only, and erases its log from the first bad
//! byte on when it opens them.
//!
//! The log is a file of segments, which are reused in any order. Each has a header and then messages. A message replaces
//! a page of the tree, or sets or removes one key in it. A large one is kept in a file of its own, a blob. A position in
//! the log counts all bytes that were ever logged, and sled calls it an LSN.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

pub const SEGMENT_BYTES: u64 = 512 << 10;
pub const SEGMENT_HEADER_BYTES: usize = 20;
const MAX_MESSAGE_HEADER_BYTES: usize = 32;
/// No message begins after this offset in a segment.
const LAST_MESSAGE_OFFSET: usize = SEGMENT_BYTES as usize - MAX_MESSAGE_HEADER_BYTES;
const BLOCK_BYTES: usize = 512;
const CHECKSUM_BYTES: usize = 4;
/// A blob begins with its checksum and its kind of message.
pub const BLOB_HEADER_BYTES: usize = CHECKSUM_BYTES + 1;

/// Takes values off the front of some bytes.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn little_endian(&mut self, count: usize) -> Option<u64> {
        Some(self.take(count)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn byte(&mut self) -> Option<u64> {
        self.little_endian(1)
    }

    fn varint(&mut self) -> Option<u64> {
        match self.byte()? {
            first @ 0..=240 => Some(first),
            first @ 241..=248 => Some(240 + 256 * (first - 241) + self.byte()?),
            249 => Some(2288 + 256 * self.byte()? + self.byte()?),
            first => self.little_endian(first as usize - 247),
        }
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let count = self.varint()?.try_into().ok()?;
        self.take(count)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MessageKind {
    /// Fills the rest of a segment.
    Padding,
    /// Holds the position of the last byte of the batch that it begins.
    Batch,
    /// The page is no longer used.
    Free,
    Page,
    Edit,
    Other,
}

#[derive(Clone)]
pub struct Message {
    pub kind: MessageKind,
    /// The body is the number of a blob, which has the real body.
    pub is_in_blob: bool,
    pub page: u64,
    /// The position of the segment that it was written for. A reused segment may still hold messages of earlier ones.
    pub segment_position: u64,
    pub offset: usize,
    pub body: Range<usize>,
}

pub struct SegmentHeader {
    pub position: u64,
    /// All of the log before this position was on disk when the segment was begun.
    pub stable_position: u64,
}

pub struct Segment {
    pub file_offset: u64,
    pub bytes: Vec<u8>,
}

impl Segment {
    pub fn read(mut file: &File, file_offset: u64) -> io::Result<Self> {
        let mut bytes = Vec::with_capacity(SEGMENT_BYTES as usize);
        file.seek(SeekFrom::Start(file_offset))?;
        file.take(SEGMENT_BYTES).read_to_end(&mut bytes)?;
        Ok(Self { file_offset, bytes })
    }

    /// `None` if it fails its checksum, as does that of a free segment, which is all zeros.
    pub fn header(&self) -> Option<SegmentHeader> {
        let mut fields = Fields(&self.bytes);
        let checksum = fields.little_endian(CHECKSUM_BYTES)? as u32;
        let mut position = || Some((fields.little_endian(8)? as i64 ^ i64::MAX).max(0) as u64);
        let header = SegmentHeader { position: position()?, stable_position: position()? };
        (!checksum == crc32fast::hash(&self.bytes[CHECKSUM_BYTES..SEGMENT_HEADER_BYTES])).then_some(header)
    }

    /// The message, and the bits in which its checksum is wrong.
    fn parse(&self, offset: usize) -> Option<(Message, u32)> {
        let mut fields = Fields(self.bytes.get(offset..).filter(|_| offset <= LAST_MESSAGE_OFFSET)?);
        let (checksum, code) = (fields.little_endian(CHECKSUM_BYTES)? as u32, fields.byte()?);
        let kind = match code {
            2 => MessageKind::Padding,
            3 => MessageKind::Batch,
            4 => MessageKind::Free,
            8 | 9 => MessageKind::Page,
            10 | 11 => MessageKind::Edit,
            1 | 5..=7 => MessageKind::Other,
            _ => return None,
        };
        let (length, segment_position, page) =
            (fields.varint()?, fields.varint()?.checked_mul(SEGMENT_BYTES)?, fields.varint()?);
        let start = self.bytes.len() - fields.0.len();
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(fields.take(length.try_into().ok()?)?);
        hasher.update(&self.bytes[offset + CHECKSUM_BYTES..start]);
        let (is_in_blob, body) = (matches!(code, 7 | 9 | 11), start..start + length as usize);
        Some((Message { kind, is_in_blob, page, segment_position, offset, body }, !checksum ^ hasher.finalize()))
    }

    pub fn message_at(&self, offset: usize) -> Option<Message> {
        self.parse(offset).filter(|&(_, wrong_bits)| wrong_bits == 0).map(|(message, _)| message)
    }

    /// The first whole message at or after the offset.
    pub fn message_from(&self, offset: usize) -> Option<Message> {
        (offset..self.bytes.len()).find_map(|offset| self.message_at(offset))
    }

    /// Whether the file ends inside the message at the offset, at a place where no torn write ends. That is always at the
    /// end of a disk's block, or one byte short of the segment's, which is as far as sled fills it with zeros.
    pub fn is_cut_within(&self, offset: usize) -> bool {
        let length = self.bytes.len();
        self.bytes.iter().skip(offset).any(|&byte| byte != 0)
            && !length.is_multiple_of(BLOCK_BYTES)
            && length + 1 < SEGMENT_BYTES as usize
    }

    /// The number that is the body of a `MessageKind::Batch`, or of a message that is in a blob.
    pub fn number_in(&self, message: &Message) -> u64 {
        Fields(&self.bytes[message.body.clone()]).little_endian(8).unwrap_or_default()
    }

    /// Mends the message at the offset, if one flipped bit is all that is wrong with it.
    pub fn mend(&mut self, offset: usize) -> Option<Message> {
        let in_body = self.parse(offset).and_then(|(Message { body, .. }, wrong_bits)| {
            let bit = flipped_bit(body.end - offset - CHECKSUM_BYTES, wrong_bits).filter(|bit| bit / 8 < body.len());
            Some(body.start * 8 + bit?)
        });
        let in_header = offset * 8..self.bytes.len().min(offset + MAX_MESSAGE_HEADER_BYTES) * 8;
        in_body.into_iter().chain(in_header).find_map(|bit| {
            flip(&mut self.bytes, bit);
            self.message_at(offset).or_else(|| {
                flip(&mut self.bytes, bit);
                None
            })
        })
    }
}

impl Message {
    /// Where the next message begins, or `None` if the segment is full.
    pub fn next_offset(&self) -> Option<usize> {
        Some(self.body.end).filter(|&end| self.kind != MessageKind::Padding && end <= LAST_MESSAGE_OFFSET)
    }

    pub fn position(&self) -> u64 {
        self.segment_position + self.offset as u64
    }
}

fn flip(bytes: &mut [u8], bit: usize) {
    bytes[bit / 8] ^= 1 << (bit % 8);
}

/// The one bit of so many bytes that would make their CRC-32 wrong in just these bits. A CRC is linear, so each bit has
/// an effect of its own, whatever the others are.
fn flipped_bit(bytes: usize, wrong_bits: u32) -> Option<usize> {
    const POLYNOMIAL: u32 = 0xEDB8_8320;
    let mut effect = 1;
    (0..bytes * 8).rev().find(|_| {
        effect = effect >> 1 ^ if effect & 1 == 1 { POLYNOMIAL } else { 0 };
        effect == wrong_bits
    })
}

pub struct Blob {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl Blob {
    /// `None` if there is no such file. sled removes a blob once its page has been replaced.
    pub fn read(folder: &Path, number: u64) -> io::Result<Option<Self>> {
        let path = folder.join(format!("blobs/{number}"));
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => Ok(Some(Self { path, bytes: read? })),
        }
    }

    fn wrong_bits(&self) -> Option<u32> {
        let (checksum, rest) = self.bytes.split_first_chunk().filter(|(_, rest)| !rest.is_empty())?;
        Some(u32::from_le_bytes(*checksum) ^ crc32fast::hash(rest))
    }

    pub fn is_whole(&self) -> bool {
        self.wrong_bits() == Some(0)
    }

    /// False unless one flipped bit is all that is wrong with it.
    pub fn mend(&mut self) -> bool {
        let Some(wrong_bits) = self.wrong_bits() else { return false };
        let content = &mut self.bytes[CHECKSUM_BYTES..];
        let is_in_checksum = wrong_bits.is_power_of_two();
        is_in_checksum || flipped_bit(content.len(), wrong_bits).map(|bit| flip(content, bit)).is_some()
    }
}

/// Whether a file that ends with its checksum is whole. A snapshot has 8 bytes before it that are not covered.
pub fn ends_with_checksum(bytes: &[u8], uncovered: usize) -> bool {
    bytes.split_last_chunk().is_some_and(|(rest, checksum)| {
        rest.len() > uncovered && crc32fast::hash(&rest[..rest.len() - uncovered]) == u32::from_le_bytes(*checksum)
    })
}

/// The keys that a page is for. Its own keys are stored without the prefix that they all share.
#[derive(Clone)]
pub struct KeyRange {
    pub first: Vec<u8>,
    /// Empty in the last page.
    pub end: Vec<u8>,
    prefix_bytes: usize,
}

impl KeyRange {
    pub fn whole_key(&self, stored: &[u8]) -> Option<Vec<u8>> {
        let key = [self.first.get(..self.prefix_bytes)?, stored].concat();
        (key >= self.first && (self.end.is_empty() || key < self.end)).then_some(key)
    }
}

/// A key as it is stored, and where its value is in the message's body.
pub type Entry<'a> = (&'a [u8], Option<Range<usize>>);

fn value_range(body: &[u8], fields: &mut Fields) -> Option<Range<usize>> {
    let length = fields.bytes()?.len();
    let end = body.len() - fields.0.len();
    Some(end - length..end)
}

/// The body of a `MessageKind::Page`, unless it is one of the pages that only lead to others.
pub fn leaf(body: &[u8]) -> Option<(KeyRange, Vec<Entry<'_>>)> {
    let mut fields = Fields(body);
    let (_next_page, _merging_child, _is_merging) = (fields.varint()?, fields.varint()?, fields.byte()?);
    let (prefix_bytes, first, end) = (fields.byte()? as usize, fields.bytes()?.into(), fields.bytes()?.into());
    fields.byte().filter(|&is_index| is_index == 0)?;
    let keys = (0..fields.varint()?).map(|_| fields.bytes()).collect::<Option<Vec<_>>>()?;
    let entries = keys.into_iter().map(|key| Some((key, Some(value_range(body, &mut fields)?))));
    Some((KeyRange { first, end, prefix_bytes }, entries.collect::<Option<_>>()?))
}

/// The body of a `MessageKind::Edit` that sets a key, or with no value removes it.
pub fn edit(body: &[u8]) -> Option<Entry<'_>> {
    let mut fields = Fields(body);
    match fields.byte()? {
        0 => Some((fields.bytes()?, Some(value_range(body, &mut fields)?))),
        1 => Some((fields.bytes()?, None)),
        _ => None,
    }
}
