//! Generates the JSON Schemas in schemas/ and the clients' objects, and fails if the files differ.

#![expect(dead_code, reason = "the types here exist only to be described")]

mod clients;

use centroidd::config::Config;
use centroidd_client::{
    CameraControl, Changed, ConfigEvent, Event, EventsStart, Failure, Frame, Heartbeat, Hello, Points, Request,
    Settings, Snapshot, SourceEvent, Status,
};
use schemars::{JsonSchema, Schema, schema_for};
use serde_json::Value;
use std::path::Path;
use std::{env, fs};

/// One line from the daemon. Clients must ignore fields and types that they do not know.
#[derive(JsonSchema)]
struct Message {
    /// How many bytes follow the line's newline.
    attached: Option<u64>,
    #[serde(flatten)]
    content: Content,
}

#[derive(JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
#[expect(clippy::large_enum_variant, reason = "none is ever made")]
enum Content {
    Hello(Hello),
    Frame(Frame),
    /// The source's state has changed.
    Source(SourceEvent),
    Heartbeat(Heartbeat),
    Config(ConfigEvent),
    Event(Event),
    /// From `centroidd triangulate`.
    Points(Points),
    Reply(Box<Reply>),
}

/// The answer to a request. Which members it has depends on the request.
#[derive(JsonSchema)]
struct Reply {
    /// The request's own.
    id: Option<Value>,
    ok: bool,
    error: Option<Failure>,
    status: Option<Status>,
    controls: Option<Vec<CameraControl>>,
    /// Where a background was saved.
    path: Option<String>,
    #[serde(flatten)]
    source: Option<SourceEvent>,
    #[serde(flatten)]
    settings: Option<Settings>,
    #[serde(flatten)]
    changed: Option<Changed>,
    #[serde(flatten)]
    snapshot: Option<Snapshot>,
    #[serde(flatten)]
    events: Option<EventsStart>,
}

fn check(name: &str, schema: Schema) {
    check_file(&format!("schemas/{name}.schema.json"), serde_json::to_string_pretty(&schema).unwrap() + "\n");
}

fn check_file(name: &str, text: String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    if env::var_os("UPDATE_SCHEMAS").is_some() {
        fs::write(&path, &text).unwrap();
    }
    let is_current = fs::read_to_string(&path).is_ok_and(|committed| committed == text);
    assert!(is_current, "{} is stale; run UPDATE_SCHEMAS=1 cargo test --test schemas", path.display());
}

/// The message schema is made from the Rust type, so a change takes two updates.
#[test]
fn the_clients_objects_are_current() {
    check_file("clients/rust/src/object.rs", clients::rust());
    check_file("clients/python/centroidd/_fields.py", clients::python());
}

#[test]
fn the_message_schema_is_current() {
    check("message", schema_for!(Message));
}

#[test]
fn the_request_schema_is_current() {
    check("request", schema_for!(Request));
}

#[test]
fn the_config_schema_is_current() {
    check("config", schema_for!(Config));
}
