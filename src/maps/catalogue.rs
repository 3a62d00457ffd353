//! The maps on offer, by name. Folders are looked at on each use, and a map is loaded once for all who use it.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};
use std::time::SystemTime;

use parking_lot::Mutex;
use rust_embed::Embed;
use serde::Serialize;

use crate::citymap::PACK_EXTENSION;
use crate::config::Settings;
use crate::input::{Problem, one_line, read_limited, toml_table};
use crate::sim::{Map, MapSource, WorldInfo, WorldKind};
use crate::worlds::{WORLDS, world_named};

#[derive(Embed)]
#[folder = "maps"]
struct Bundled;

#[derive(Debug, Serialize)]
pub struct MapListing {
    /// The id has the form `WORLD/NAME`.
    pub id: String,
    pub name: String,
    /// The world is null if the file does not name one.
    pub world: Option<&'static str>,
    pub title: String,
    /// Where the map comes from: `bundled`, `folder` or `imported`.
    pub origin: &'static str,
    /// Why the map cannot be loaded, or null if it can.
    pub error: Option<String>,
}

/// A map's file, wherever it is.
#[derive(Clone, PartialEq, Eq, Hash)]
struct MapFile {
    origin: &'static str,
    path: PathBuf,
}

/// What a file turned out to be: its world, if it names one, and its map.
struct Opened {
    world: Option<&'static str>,
    map: Result<Arc<dyn Map>, Problem>,
}

type Stamp = Option<(SystemTime, u64)>;

/// One load of a file. It is shared, so that all who want the map wait for the same load.
type Opening = Arc<OnceLock<Opened>>;

pub struct Catalogue {
    /// The folders to look in, each with its origin. A later folder wins over an earlier one, and any folder over the
    /// bundled maps.
    folders: Mutex<Vec<(&'static str, PathBuf)>>,
    opened: Mutex<HashMap<MapFile, (Stamp, Opening)>>,
    by_hash: Mutex<HashMap<String, Weak<dyn Map>>>,
}

impl Catalogue {
    pub fn new(settings: &Settings) -> Self {
        let catalogue = Self { folders: Mutex::default(), opened: Mutex::default(), by_hash: Mutex::default() };
        catalogue.look_in(settings);
        catalogue
    }

    /// Uses the folders that these settings name from now on.
    pub fn look_in(&self, settings: &Settings) {
        let folders = settings.maps.dirs.iter().map(|dir| ("folder", dir.clone()));
        *self.folders.lock() = folders.chain([("imported", settings.storage.maps_dir())]).collect();
    }

    /// Loads every map, so that the broken ones can say why.
    pub fn list(&self) -> Vec<MapListing> {
        let mut listings = BTreeMap::new();
        for file in self.files() {
            let (name, (world, map)) = (file.name(), self.open(&file));
            let title = map.as_ref().map_or("", |map| map.title());
            let listing = MapListing {
                id: format!("{}/{name}", world.unwrap_or("unknown")),
                title: if title.is_empty() { &name } else { title }.to_owned(),
                origin: file.origin,
                error: map.as_ref().err().map(Problem::to_string),
                world,
                name,
            };
            listings.insert(listing.id.to_lowercase(), listing);
        }
        listings.into_values().collect()
    }

    /// The map of this name, in any letter case. A broken file is an error, not a reason to use one that it hides.
    pub fn find(&self, world: Option<&WorldInfo>, name: &str) -> Result<Arc<dyn Map>, Problem> {
        let wanted = name.trim().to_lowercase();
        let named = self.files().into_iter().rev().filter(|file| file.name().to_lowercase() == wanted);
        let fits = |found: Option<&str>| world.zip(found).is_none_or(|(world, found)| world.name == found);
        if let Some((_, map)) = named.map(|file| self.open(&file)).find(|(found, _)| fits(*found)) {
            return map;
        }
        let usable = self.list().into_iter().filter(|listing| listing.error.is_none() && fits(listing.world));
        let names = one_line(&usable.map(|listing| listing.name).collect::<Vec<_>>().join(", "), 1000);
        let kind = world.map_or(String::new(), |world| format!("{} ", world.name));
        Err(Problem::new(format!("there is no {kind}map \"{}\"; use one of {names}", one_line(name, 80))))
    }

    /// Like `find`, but it also takes a file's path, so it is only for what an operator types.
    pub fn find_or_read(&self, world: Option<&WorldInfo>, name_or_path: &str) -> Result<Arc<dyn Map>, Problem> {
        let path = Path::new(name_or_path);
        if !names_a_file(name_or_path) {
            return self.find(world, name_or_path);
        }
        let map = self.open(&MapFile { origin: "file", path: path.into() }).1?;
        match world {
            Some(world) if world.name != map.world().name => {
                Err(Problem::new(format!("{} is a {} map, not a {} map", path.display(), map.world().name, world.name)))
            }
            _ => Ok(map),
        }
    }

    /// The maps of a world that are built into the binary, whatever hides them in a folder.
    pub fn bundled(world: &'static dyn WorldKind) -> Vec<Arc<dyn Map>> {
        let mut names: Vec<_> = Bundled::iter().filter(|name| is_map_file(Path::new(&**name))).collect();
        names.sort();
        let load = |name: &str| {
            let (path, bytes) = (Path::new(name), Bundled::get(name)?.data);
            let is_own = world_of(path, &bytes).is_ok_and(|kind| kind.info().name == world.info().name);
            let source = MapSource::new(path.file_stem()?.to_string_lossy(), &*bytes);
            is_own.then(|| world.load_map(source).expect("a bundled map is valid"))
        };
        names.iter().filter_map(|name| load(name)).collect()
    }

    /// A map that is loaded now, even if its file has since changed.
    pub fn loaded(&self, sha256: &str) -> Option<Arc<dyn Map>> {
        self.by_hash.lock().get(sha256)?.upgrade()
    }

    /// Makes a map from elsewhere, such as a record, known to `loaded` for as long as someone holds it.
    pub fn note_loaded(&self, map: &Arc<dyn Map>) {
        let mut by_hash = self.by_hash.lock();
        by_hash.retain(|_, map| map.strong_count() > 0);
        by_hash.entry(map.source().sha256.clone()).or_insert_with(|| Arc::downgrade(map));
    }

    fn files(&self) -> Vec<MapFile> {
        let mut files: Vec<MapFile> =
            Bundled::iter().map(|name| MapFile { origin: "bundled", path: (*name).into() }).collect();
        let folders = self.folders.lock().clone();
        for (origin, folder) in folders {
            let mut paths: Vec<PathBuf> =
                fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.path()).collect();
            paths.sort();
            files.extend(paths.into_iter().map(|path| MapFile { origin, path }));
        }
        files.retain(|file| is_map_file(&file.path) && !file.name().starts_with('.'));
        files
    }

    fn open(&self, file: &MapFile) -> (Option<&'static str>, Result<Arc<dyn Map>, Problem>) {
        let metadata = (file.origin != "bundled").then(|| fs::metadata(&file.path).ok()).flatten();
        let stamp = metadata.and_then(|metadata| Some((metadata.modified().ok()?, metadata.len())));
        let slot = {
            let mut opened = self.opened.lock();
            let entry = opened.entry(file.clone()).or_default();
            if entry.0 != stamp {
                *entry = (stamp, Arc::default());
            }
            entry.1.clone()
        };
        let opened = slot.get_or_init(|| self.load(file));
        (opened.world, opened.map.clone())
    }

    fn load(&self, file: &MapFile) -> Opened {
        let bytes = match file.origin {
            "bundled" => {
                Ok(Bundled::get(&file.path.to_string_lossy()).map(|file| file.data.into()).unwrap_or_default())
            }
            _ => read_limited(&file.path, MapSource::MAX_BYTES).map_err(Problem::new),
        };
        let source = bytes.map(|bytes| MapSource::new(file.name(), bytes));
        let kind = source.as_ref().map_err(Problem::clone).and_then(|source| world_of(&file.path, &source.bytes));
        let world = kind.as_ref().ok().map(|kind| kind.info().name);
        let map = source.and_then(|source| {
            // The bundled maps are also in the default folder when jevsim runs from its own source.
            let twin = self.loaded(&source.sha256).filter(|twin| twin.source().name == source.name);
            twin.map_or_else(|| kind?.load_map(source), Ok)
        });
        map.iter().for_each(|map| self.note_loaded(map));
        Opened { world, map: map.map_err(|problem| Problem::new(format!("{}: {problem}", file.path.display()))) }
    }
}

impl MapFile {
    fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// The world that runs on city maps.
pub fn city_world() -> &'static WorldInfo {
    let mut worlds = WORLDS.iter().map(|kind| kind.info());
    worlds.find(|world| world.pack_extension == Some(PACK_EXTENSION)).expect("a world runs on city maps")
}

fn packed_world(path: &Path) -> Option<&'static dyn WorldKind> {
    WORLDS.iter().copied().find(|kind| kind.info().pack_extension.is_some_and(|pack| has_extension(path, pack)))
}

/// Whether `find_or_read` would take it for a path.
pub fn names_a_file(name_or_path: &str) -> bool {
    is_map_file(Path::new(name_or_path)) || Path::new(name_or_path).components().count() > 1
}

fn is_map_file(path: &Path) -> bool {
    has_extension(path, "toml") || packed_world(path).is_some()
}

fn world_of(path: &Path, bytes: &[u8]) -> Result<&'static dyn WorldKind, Problem> {
    if let Some(kind) = packed_world(path) {
        return Ok(kind);
    }
    let table = toml_table(bytes)?;
    let named = table.get("world").and_then(|name| name.as_str());
    let example = WORLDS[0].info().name;
    let name = named.ok_or_else(|| {
        Problem::at("world", format!("is missing; begin the file with a line like world = \"{example}\""))
    })?;
    world_named(name).map_err(|problem| problem.under("world"))
}
