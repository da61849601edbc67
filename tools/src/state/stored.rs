//! Schemas and states as JSON.

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use zlisp_compiler::state::{FORMAT, Schema, State};

pub trait Stored: Serialize + DeserializeOwned {
    /// What an error calls it.
    const NOUN: &str;

    fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it has no map, so JSON can hold it")
    }

    /// The format is looked at first, since another may have any shape.
    fn from_json(json: &[u8]) -> Result<Self> {
        let damaged = || format!("the {} is damaged", Self::NOUN);
        let value: Value = serde_json::from_slice(json).with_context(damaged)?;
        let format = value.get("format").and_then(Value::as_u64).with_context(damaged)?;
        ensure!(
            format == u64::from(FORMAT),
            "the {} has format {format}, and this zlisp reads only format {FORMAT}",
            Self::NOUN
        );
        serde_json::from_value(value).with_context(damaged)
    }
}

impl Stored for Schema {
    const NOUN: &str = "schema";
}

impl Stored for State {
    const NOUN: &str = "state";
}
