//! The published JSON Schemas, made from the types themselves.

use actix_web::{HttpResponse, web};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use crate::actors::protocol::{ClientMessage, ServerMessage};
use crate::eval::Explanation;
use crate::records::{Comparison, Playback, Record, Summary};
use crate::worlds::WORLDS;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Published {
    Protocol,
    Record,
}

impl Published {
    pub fn schema(self) -> Value {
        match self {
            Self::Protocol => protocol(),
            Self::Record => schemars::schema_for!(Record).into(),
        }
    }
}

pub fn routes(config: &mut web::ServiceConfig) {
    for (path, published) in [("/schema/protocol", Published::Protocol), ("/schema/record", Published::Record)] {
        config.route(path, web::get().to(move || async move { HttpResponse::Ok().json(published.schema()) }));
    }
}

/// Each root property is one shape that a page reads or sends.
fn protocol() -> Value {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let shared = [
        ("server_message", generator.subschema_for::<ServerMessage>()),
        ("client_message", generator.subschema_for::<ClientMessage>()),
        ("playback", generator.subschema_for::<Playback>()),
        ("comparison", generator.subschema_for::<Comparison>()),
        ("explanation", generator.subschema_for::<Explanation>()),
        ("summary", generator.subschema_for::<Summary>()),
    ];
    let mut shapes: Map<String, Value> =
        shared.into_iter().map(|(name, schema)| (name.into(), schema.into())).collect();
    for kind in WORLDS {
        let own =
            kind.schemas(&mut generator).map(|(role, schema)| (format!("{}_{role}", kind.info().name), schema.into()));
        shapes.extend(own);
    }
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Protocol",
        "type": "object",
        "properties": shapes,
        "$defs": generator.take_definitions(true),
    })
}
