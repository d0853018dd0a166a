//! XLIFF 1.2 and 2.0.

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};

#[derive(Default)]
struct Unit {
    names: Vec<String>,
    source: String,
    target: String,
}

/// Each unit's text under its id, its name, and its source text: frameworks differ in which is the key.
pub(super) fn messages(text: &str) -> Result<Vec<(String, String)>, String> {
    let mut reader = quick_xml::Reader::from_str(text);
    let mut messages = Vec::new();
    let mut unit = Unit::default();
    let mut text = String::new();
    let mut is_suggestion = false;
    loop {
        match reader.read_event().map_err(|cause| format!("it is not valid XML: {cause}"))? {
            Event::Eof => return Ok(messages),
            Event::Start(tag) => match tag.local_name().as_ref() {
                "trans-unit" | "unit" => unit = Unit { names: names(&tag), ..Unit::default() },
                "source" | "target" => text.clear(),
                "alt-trans" => is_suggestion = true,
                _ => {}
            },
            Event::Empty(tag) if is_value(&tag) => text.push_str("{}"),
            Event::Text(piece) => text.push_str(&piece),
            Event::CData(piece) => text.push_str(&piece),
            Event::GeneralRef(entity) => match entity.resolve_char_ref() {
                Ok(Some(character)) => text.push(character),
                _ => text.push_str(resolve_predefined_entity(&entity).unwrap_or(" ")),
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                "alt-trans" => is_suggestion = false,
                "source" if !is_suggestion => unit.source += &text,
                "target" if !is_suggestion => unit.target += &text,
                "trans-unit" | "unit" => {
                    let Unit { names, source, target } = std::mem::take(&mut unit);
                    let shown = if target.trim().is_empty() { source.trim() } else { target.trim() };
                    let keys = names.into_iter().chain([source.trim().to_owned()]);
                    messages.extend(
                        keys.filter(|key| !key.is_empty() && !shown.is_empty()).map(|key| (key, shown.to_owned())),
                    );
                }
                _ => {}
            },
            _ => {}
        }
    }
}

fn names(tag: &BytesStart) -> Vec<String> {
    let value = |name| Some(tag.try_get_attribute(name).ok()??.value.to_string());
    ["id", "resname", "name"].into_iter().filter_map(value).collect()
}

/// A placeholder for a value, and not for the start or end of markup.
fn is_value(tag: &BytesStart) -> bool {
    matches!(tag.local_name().as_ref(), "x" | "ph") && !tag.contains("START_") && !tag.contains("CLOSE_")
}
