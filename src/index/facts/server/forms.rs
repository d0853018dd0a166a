//! What Python code puts on the screen: the fields of Django and WTForms forms, and Django's inclusion tags.

use super::wording::{humanize, wording};
use crate::index::code::{Call, Class, Expr, Function, Key, Module};
use crate::index::facts::ui::{Control, ControlKind, Target, Text, Unit, Use};

pub(super) fn units(module: &Module, text: &str) -> Vec<Unit> {
    if !text.contains("Form") && !text.contains("inclusion_tag") {
        return Vec::new();
    }
    let units = module.symbols.iter().filter_map(|symbol| {
        let unit = Unit { name: symbol.name.clone(), line: symbol.line, ..Unit::default() };
        match symbol.value.get() {
            Expr::Class(class) => form(class, unit),
            Expr::Function(function) => inclusion_tag(function, unit),
            _ => None,
        }
    });
    units.collect()
}

fn form(class: &Class, mut unit: Unit) -> Option<Unit> {
    if !class.bases.iter().filter_map(Expr::last_name).chain([unit.name.as_str()]).any(|name| name.ends_with("Form")) {
        return None;
    }
    for member in &class.members {
        if let (Key::Name(name), Expr::Call(call)) = (&member.key, &member.value) {
            unit.controls.extend(field(name, call));
        }
    }
    // A model form lists the model's fields by name.
    if let Some(Expr::Class(meta)) = class.member("Meta") {
        for name in meta.member("fields").map(Expr::literals).unwrap_or_default() {
            let known = Some(Text::plain(name));
            if name != "__all__" && unit.controls.iter().all(|control| control.name != known) {
                let label = meta.member("labels").and_then(|labels| wording(labels.entry(name)?).pop());
                let label = label.or_else(|| Some(Text::plain(humanize(name))));
                unit.controls.push(Control { name: known, label, ..Control::new(ControlKind::SchemaField, meta.line) });
            }
        }
    }
    Some(unit)
}

/// The field and its help text.
fn field(name: &str, call: &Call) -> Vec<Control> {
    let Some(kind) = call.method().strip_suffix("Field") else { return Vec::new() };
    let widget = call.keyword("widget").and_then(|widget| widget.last_name().or(widget.as_call().map(Call::method)));
    let is = |word: &str| {
        widget.is_some_and(|widget| widget.to_lowercase().contains(word)) || kind.to_lowercase().contains(word)
    };
    let inputs = [
        ("password", "password"),
        ("textarea", "textarea"),
        ("radio", "radio"),
        ("boolean", "checkbox"),
        ("choice", "select"),
        ("select", "select"),
        ("email", "email"),
        ("url", "url"),
        ("integer", "number"),
        ("decimal", "number"),
        ("float", "number"),
        ("date", "date"),
        ("file", "file"),
        ("image", "file"),
    ];
    let label = call.argument(0, "label").and_then(|label| wording(label).pop());
    let label = Some(label.unwrap_or_else(|| Text::plain(humanize(name))));
    if is("hidden") {
        return Vec::new();
    }
    if is("submit") {
        return vec![Control { label, ..Control::new(ControlKind::Text, call.line) }];
    }
    let option = |choice: &Expr| match choice {
        Expr::List(pair) => wording(pair.last()?).pop(),
        other => wording(other).pop(),
    };
    let field = Control {
        name: Some(Text::plain(name)),
        label,
        input: Some(inputs.iter().find(|(word, _)| is(word)).map_or("text", |(_, input)| input).to_owned()),
        options: match call.keyword("choices") {
            Some(Expr::List(choices)) => choices.iter().filter_map(option).collect(),
            _ => Vec::new(),
        },
        ..Control::new(ControlKind::SchemaField, call.line)
    };
    let help = call.keyword("help_text").and_then(|help| wording(help).pop());
    let help = help.map(|help| Control { label: Some(help), ..Control::new(ControlKind::Text, call.line) });
    [field].into_iter().chain(help).collect()
}

fn inclusion_tag(function: &Function, mut unit: Unit) -> Option<Unit> {
    let call = function.decorators.iter().filter_map(Expr::as_call).find(|call| call.method() == "inclusion_tag")?;
    unit.tags.push(call.keyword("name").and_then(Expr::literal).unwrap_or(&unit.name).to_owned());
    unit.uses.push(Use { target: Target::Template(call.first_text()?.to_owned()), panel: None, routed: false });
    Some(unit)
}
