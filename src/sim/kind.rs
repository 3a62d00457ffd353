//! Worlds and maps with their types erased, so that no other module needs to know which world it serves.

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use schemars::{Schema, SchemaGenerator};
use serde_json::Value;
use sha2::{Digest as _, Sha256};

use super::episode::Episode;
use super::{
    Candidate, Exercise, Ingredient, Json, MapCheck, Prompt, Readings, RequestCap, Run, Setup, Wording, World,
    WorldInfo, WorldSettings, check_instructions,
};
use crate::input::{Problem, typed};

/// A map file's name and content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MapSource {
    pub name: String,
    pub bytes: Arc<[u8]>,
    pub sha256: String,
}

impl MapSource {
    pub const MAX_BYTES: u64 = 24 << 20;

    pub fn new(name: impl Into<String>, bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self { name: name.into(), sha256: hex::encode(Sha256::digest(&bytes)), bytes }
    }
}

/// One row of the table of worlds.
pub trait WorldKind: Sync {
    fn info(&self) -> &'static WorldInfo;
    fn load_map(&self, source: MapSource) -> Result<Arc<dyn Map>, Problem>;
    /// Checks the world's own settings, and returns them in their stored form with the cap that they set.
    fn read_settings(&self, table: &Value) -> Result<(Value, RequestCap), Problem>;
    /// The schemas of the world's own types, by role.
    fn schemas(&self, generator: &mut SchemaGenerator) -> [(&'static str, Schema); 5];
    /// Builds a decision's question again from its saved situation.
    fn question(&self, situation: &Value, wording: &Wording, instructions: &str) -> Result<SavedQuestion, Problem>;
    fn ingredients(&self) -> Vec<Ingredient>;
    fn exercises(&self) -> Vec<Exercise>;

    fn default_wording(&self) -> Wording {
        Wording::parse(self.info().wording.as_bytes()).expect("the bundled wording is valid")
    }
}

/// The candidate that a model's answers amount to.
type Resolver = Box<dyn Fn(&Readings) -> Option<String>>;

/// A question with no episode around it.
pub struct SavedQuestion {
    pub candidates: Vec<Candidate>,
    pub rules_choice: String,
    pub prompt: Prompt,
    pub resolve: Resolver,
}

/// A loaded map of any world.
pub trait Map: Send + Sync {
    fn world(&self) -> &'static WorldInfo;
    fn source(&self) -> &MapSource;
    fn title(&self) -> &str;
    fn scenery(&self) -> Json;
    fn check(&self, settings: &Value) -> Result<MapCheck, Problem>;
    /// An idle episode. Only an `observed` one puts out what a record or a page needs.
    fn episode(&self, setup: Setup, observed: bool) -> Result<Box<dyn Run>, Problem>;
}

pub struct Kind<W>(PhantomData<fn() -> W>);

impl<W: World> Kind<W> {
    pub const NEW: Self = Self(PhantomData);
}

fn valid_settings<W: World>(table: &Value) -> Result<W::Settings, Problem> {
    let settings: W::Settings = typed(table)?;
    settings.validate()?;
    Ok(settings)
}

impl<W: World> WorldKind for Kind<W> {
    fn info(&self) -> &'static WorldInfo {
        const { &W::INFO }
    }

    fn load_map(&self, source: MapSource) -> Result<Arc<dyn Map>, Problem> {
        let map = Arc::new(W::load_map(&source.bytes)?);
        Ok(Arc::new(Loaded::<W> { map, source, scenery: OnceLock::new(), default_wording: self.default_wording() }))
    }

    fn read_settings(&self, table: &Value) -> Result<(Value, RequestCap), Problem> {
        let settings = valid_settings::<W>(table)?;
        Ok((Json::of(&settings).value(), settings.request_cap()))
    }

    fn question(&self, situation: &Value, wording: &Wording, instructions: &str) -> Result<SavedQuestion, Problem> {
        let situation: W::Situation = typed(situation)?;
        let candidates = W::candidates(&situation);
        if !candidates.iter().any(|candidate| candidate.offered) {
            return Err(Problem::new("no move is on offer in it"));
        }
        Ok(SavedQuestion {
            candidates,
            rules_choice: W::rules(&situation),
            prompt: W::prompt(&situation, wording, instructions),
            resolve: Box::new(move |readings| W::resolve(&situation, readings)),
        })
    }

    fn ingredients(&self) -> Vec<Ingredient> {
        W::ingredients()
    }

    fn exercises(&self) -> Vec<Exercise> {
        W::exercises()
    }

    fn schemas(&self, generator: &mut SchemaGenerator) -> [(&'static str, Schema); 5] {
        [
            ("command", generator.subschema_for::<W::Command>()),
            ("situation", generator.subschema_for::<W::Situation>()),
            ("scenery", generator.subschema_for::<W::Scenery>()),
            ("layout", generator.subschema_for::<W::Layout>()),
            ("frame", generator.subschema_for::<W::Frame>()),
        ]
    }
}

struct Loaded<W: World> {
    map: Arc<W::Map>,
    source: MapSource,
    scenery: OnceLock<Json>,
    default_wording: Wording,
}

impl<W: World> Map for Loaded<W> {
    fn world(&self) -> &'static WorldInfo {
        const { &W::INFO }
    }

    fn source(&self) -> &MapSource {
        &self.source
    }

    fn title(&self) -> &str {
        W::map_title(&self.map)
    }

    fn scenery(&self) -> Json {
        self.scenery.get_or_init(|| Json::of(&W::scenery(&self.map))).clone()
    }

    fn check(&self, settings: &Value) -> Result<MapCheck, Problem> {
        Ok(W::check_map(&self.map, &valid_settings::<W>(settings)?))
    }

    fn episode(&self, mut setup: Setup, observed: bool) -> Result<Box<dyn Run>, Problem> {
        setup.validate()?;
        // The wording of an imported record may lack a text that the world will ask for.
        if let Some(completed) = setup.wording.completed_from(&self.default_wording) {
            setup.wording = completed.into();
        }
        check_instructions(&setup.instructions, W::INFO.max_instruction_chars)?;
        let mut world = W::new(&self.map, &valid_settings::<W>(&setup.settings)?, setup.seed, setup.assist)?;
        world.brief(setup.briefing);
        Ok(Box::new(Episode::new(world, self.source.name.clone(), setup, observed)))
    }
}
