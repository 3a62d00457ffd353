//! The binary `.osm.pbf` format.

use std::io::Read;

use osmpbf::{BlobDecode, BlobReader, Info, MAX_BLOB_MESSAGE_SIZE, PrimitiveBlock, RelMemberType};
use protobuf::well_known_types::empty::Empty;
use protobuf::{Message, UnknownValueRef};

use super::extract::{Extract, ExtractBuilder, Member, RawElement, WayPoint, is_on_earth};
use crate::citymap::import::error::{ImportError, MAX_EXPANDED_BYTES};
use crate::citymap::import::report::Element;

// The field numbers of `BlobHeader` and `Blob` in the format's `fileformat.proto`.
const HEADER_TYPE: u32 = 1;
const HEADER_DATA_SIZE: u32 = 3;
const RAW: u32 = 1;
const RAW_SIZE: u32 = 2;
const ZLIB: u32 = 3;
const LZMA: u32 = 4;
const BZIP2: u32 = 5;
const LZ4: u32 = 6;
const ZSTD: u32 = 7;

pub fn read(mut file: &[u8]) -> Result<Extract, ImportError> {
    let mut extract = ExtractBuilder::default();
    let (mut expanded_bytes, mut ordinal) = (0, 0);
    while !file.is_empty() {
        let header_bytes = take(&mut file, 4)?.iter().fold(0, |size, &byte| size << 8 | usize::from(byte));
        let header = Fields::parse(take(&mut file, header_bytes)?)?;
        let blob = Fields::parse(take(&mut file, header.size(HEADER_DATA_SIZE)?)?)?;
        if header.bytes(HEADER_TYPE) != Some(b"OSMData") {
            continue;
        }
        let plain = decompress(&blob)?;
        expanded_bytes += plain.len();
        if expanded_bytes > MAX_EXPANDED_BYTES {
            return Err(ImportError::TooLarge);
        }
        for element in decode(plain).map_err(ImportError::damaged)?.elements() {
            ordinal += 1;
            extract.add(raw_element(element, ordinal))?;
        }
    }
    Ok(extract.finish())
}

fn take<'a>(file: &mut &'a [u8], bytes: usize) -> Result<&'a [u8], ImportError> {
    file.split_off(..bytes).ok_or_else(|| ImportError::damaged("it ends inside a block"))
}

/// A protobuf message that is read by field number.
struct Fields(Empty);

impl Fields {
    fn parse(message: &[u8]) -> Result<Self, ImportError> {
        Empty::parse_from_bytes(message).map(Self).map_err(ImportError::damaged)
    }

    fn bytes(&self, field: u32) -> Option<&[u8]> {
        match self.0.special_fields.unknown_fields().get(field)? {
            UnknownValueRef::LengthDelimited(bytes) => Some(bytes),
            _ => None,
        }
    }

    fn size(&self, field: u32) -> Result<usize, ImportError> {
        match self.0.special_fields.unknown_fields().get(field) {
            Some(UnknownValueRef::Varint(size)) if size <= MAX_BLOB_MESSAGE_SIZE => Ok(size as usize),
            _ => Err(ImportError::damaged("a block's size is missing or over 32 MiB")),
        }
    }
}

/// osmpbf reads only zlib, so blocks are decompressed here.
fn decompress(blob: &Fields) -> Result<Vec<u8>, ImportError> {
    let read_all = |decoder: &mut dyn Read| {
        let mut plain = Vec::new();
        decoder.take(MAX_BLOB_MESSAGE_SIZE).read_to_end(&mut plain).map(|_| plain).map_err(ImportError::damaged)
    };
    match [RAW, ZLIB, LZ4, ZSTD, LZMA, BZIP2].into_iter().find_map(|field| Some((field, blob.bytes(field)?))) {
        Some((RAW, data)) => Ok(data.to_vec()),
        Some((ZLIB, data)) => read_all(&mut flate2::bufread::ZlibDecoder::new(data)),
        Some((LZ4, data)) => lz4_flex::block::decompress(data, blob.size(RAW_SIZE)?).map_err(ImportError::damaged),
        Some((ZSTD, data)) => read_all(&mut zstd::Decoder::with_buffer(data).map_err(ImportError::damaged)?),
        Some((BZIP2, data)) => read_all(&mut bzip2::bufread::BzDecoder::new(data)),
        Some(_) => Err(ImportError::Compression("LZMA")),
        None => Err(ImportError::Compression("a newer method")),
    }
}

/// osmpbf decodes only whole files, so the block is wrapped as a file with one uncompressed blob.
fn decode(block: Vec<u8>) -> anyhow::Result<PrimitiveBlock> {
    let (mut header, mut blob) = (Empty::new(), Empty::new());
    blob.mut_unknown_fields().add_length_delimited(RAW, block);
    header.mut_unknown_fields().add_length_delimited(HEADER_TYPE, b"OSMData".into());
    header.mut_unknown_fields().add_varint(HEADER_DATA_SIZE, blob.compute_size());
    let file = [(header.compute_size() as u32).to_be_bytes().into(), header.write_to_bytes()?, blob.write_to_bytes()?];
    let blob = BlobReader::new(&file.concat()[..]).next().transpose()?;
    match blob.as_ref().map(|blob| blob.decode()).transpose()? {
        Some(BlobDecode::OsmData(block)) => Ok(block),
        _ => anyhow::bail!("a block holds no data"),
    }
}

/// A history file lists versions in order, so the element's `ordinal` in the file stands in for a missing version.
fn raw_element(element: osmpbf::Element, ordinal: u32) -> RawElement {
    let begin = |element, version: Option<i32>, deleted| RawElement {
        version: version.and_then(|version| version.try_into().ok()).filter(|&version| version > 0).unwrap_or(ordinal),
        deleted,
        ..RawElement::new(element)
    };
    let with_info = |element, info: Info| begin(element, info.version(), info.deleted());
    // osmium gives a deleted node, and one that lies outside a clipped file, coordinates that are not on Earth.
    let located = |degrees: [f64; 2]| Some(degrees).filter(is_on_earth);
    let node = |raw: RawElement, degrees, tags| RawElement {
        degrees: located(degrees),
        deleted: raw.deleted || !is_on_earth(&degrees),
        tags,
        ..raw
    };
    match element {
        osmpbf::Element::Node(one) => {
            node(with_info(Element::Node(one.id()), one.info()), [one.lon(), one.lat()], one.tags().collect())
        }
        osmpbf::Element::DenseNode(one) => {
            let (version, deleted) = one.info().map_or((None, false), |info| (Some(info.version()), info.deleted()));
            node(begin(Element::Node(one.id()), version, deleted), [one.lon(), one.lat()], one.tags().collect())
        }
        osmpbf::Element::Way(way) => {
            // `osmium add-locations-to-ways` leaves untagged nodes out and puts their coordinates here.
            let line: Vec<_> = way.node_locations().map(|place| located([place.lon(), place.lat()])).collect();
            let points = WayPoint::pairs(&way.refs().collect::<Vec<_>>(), &line);
            RawElement { points, tags: way.tags().collect(), ..with_info(Element::Way(way.id()), way.info()) }
        }
        osmpbf::Element::Relation(relation) => {
            let member = |one: osmpbf::RelMember| {
                let kind = match one.member_type {
                    RelMemberType::Node => Element::Node,
                    RelMemberType::Way => Element::Way,
                    RelMemberType::Relation => Element::Relation,
                };
                Member::new(Some(kind(one.member_id)), one.role().unwrap_or_default(), Vec::new())
            };
            let (members, tags) = (relation.members().map(member).collect(), relation.tags().collect());
            RawElement { members, tags, ..with_info(Element::Relation(relation.id()), relation.info()) }
        }
    }
}
