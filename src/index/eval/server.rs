//! The parts of Python's, Ruby's and PHP's standard libraries that route tables are built with.

use super::{Evaluator, HOLE, Value};

/// The result of a function from outside the workspace, if it is one whose work is known.
pub(super) fn function<'p>(eval: &Evaluator<'p>, from: &str, path: &str, args: &[Value<'p>]) -> Option<Value<'p>> {
    match (from, path) {
        // A variable of the environment may be anything, and is its default on a fresh checkout.
        ("os", "getenv" | "environ.get") | ("", "env" | "ENV.fetch") => {
            Some(Value::either([Value::Unknown, args.get(1)?.clone()]))
        }
        ("", "str" | "list" | "tuple" | "sorted") if eval.truth(args.first()?).is_some() => args.first().cloned(),
        ("", "implode") => join(eval, &eval.text(args.first()?)?, args.get(1)?),
        _ => None,
    }
}

/// The result of a method of a text or a record.
pub(super) fn method<'p>(
    eval: &Evaluator<'p>,
    object: &Value<'p>,
    name: &str,
    args: &[Value<'p>],
) -> Option<Value<'p>> {
    match (object, name) {
        (Value::Text(_) | Value::List(_) | Value::Record(_), "freeze" | "to_s" | "to_sym" | "dup") => {
            Some(object.clone())
        }
        (Value::Text(separator), "join") => join(eval, separator, args.first()?),
        (Value::Text(text), "strip" | "lstrip" | "rstrip") => {
            let stripped = args.first().map_or(Some(" ".to_owned()), |chars| eval.text(chars))?;
            let is_stripped = |c: char| stripped.contains(c);
            let text = if name == "rstrip" { text } else { text.trim_start_matches(is_stripped) };
            Some(Value::text(if name == "lstrip" { text } else { text.trim_end_matches(is_stripped) }))
        }
        (Value::Text(text), "dasherize") => Some(Value::text(&text.replace('_', "-"))),
        (Value::Record(record), "items" | "keys" | "values") if !record.fields.contains_key(name) => {
            let item = |(key, value): (_, &Value<'p>)| match name {
                "keys" => Value::Text(std::rc::Rc::clone(key)),
                "values" => value.clone(),
                _ => Value::list(vec![Value::Text(std::rc::Rc::clone(key)), value.clone()]),
            };
            Some(Value::list(record.fields.iter().map(item).collect()))
        }
        _ => None,
    }
}

fn join<'p>(eval: &Evaluator<'p>, separator: &str, items: &Value<'p>) -> Option<Value<'p>> {
    let texts: Vec<_> = eval.items(items).iter().map(|item| eval.text(item).unwrap_or_else(|| HOLE.into())).collect();
    eval.spend(texts.len() * separator.len());
    eval.bounded(|| Value::text(&texts.join(separator)))
}
