//! The JSON Schema that gives editors completion for `startup-config.yaml`.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use super::file::ConfigFile;

/// The text of `startup-config.schema.json`.
pub fn json_schema() -> String {
    let generator = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(match_the_loader))
        .into_generator();
    format!("{:#}\n", generator.into_root_schema_for::<ConfigFile>().as_value())
}

/// Adjusts the schema so that editors flag what the loader warns of, and accept the empty sections
/// that the loader accepts.
fn match_the_loader(schema: &mut Schema) {
    schema.remove("format");
    if schema.get("properties").is_some() {
        schema.remove("default");
        schema.insert("additionalProperties".into(), false.into());
        schema.insert("patternProperties".into(), json!({ "^([_.$]|x-|<<$)": {} }));
    }
    if schema.get("default").is_some_and(Value::is_null) {
        schema.remove("default");
    }
    if let Some(kind) = schema.get_mut("type")
        && (kind == "array" || kind == "object")
    {
        *kind = json!([kind, "null"]);
    }
}
