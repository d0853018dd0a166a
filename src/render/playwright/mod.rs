//! A skill as a Playwright test. Every value enters the script as a JSON string, never as code.

mod script;
mod steps;

use std::fmt::Write;

use url::Url;

use self::script::{Script, env_name};
use crate::browser::act::{Params, Step};
use crate::driver::skill::Skill;
use crate::guard::masker;
use crate::text::quote;

/// Functions, with a blank line between two. A test gets those that it calls.
const HELPERS: &str = include_str!("helpers.txt");

/// `values` become the parameters' defaults, save for passwords. `home` is the default origin.
pub(crate) fn test(
    name: &str,
    skill: &Skill,
    values: &Params,
    home: Option<&Url>,
    test_id_attributes: &[String],
) -> String {
    let mut body = String::new();
    let origin = home.map(|home| format!(" ?? {}", quote(&home.origin().ascii_serialization()))).unwrap_or_default();
    let _ = writeln!(body, "const base = env(\"BASE_URL\", baseURL{origin});");
    let entry = |name: String| {
        let is_public = |value: &&String| !name.to_lowercase().contains("password") && masker().mask(value) == **value;
        let default =
            values.get(&name).filter(is_public).map(|value| format!(", {}", quote(value))).unwrap_or_default();
        format!("  [{}]: env({}{default}),\n", quote(&name), quote(&format!("PARAM_{}", env_name(&name))))
    };
    let _ = writeln!(body, "const params = {{\n{}}};", skill.params().into_iter().map(entry).collect::<String>());
    let start = skill.start.iter().map(|step| (step, &[][..]));
    let mut steps: Vec<_> = start.chain(skill.steps.iter().map(|(step, known)| (step, &known[..]))).collect();
    if !matches!(steps.first(), Some((Step::Goto(_), _))) {
        body += "await page.goto(base);\n";
    }
    // Playwright dismisses a dialog that nobody listens for, so the answer must stand before the step that asks.
    let mut asks = None;
    for at in 0..steps.len() {
        match steps[at].0 {
            Step::Dialog(_) => {
                asks = asks.map(|asks: usize| {
                    steps[asks..=at].rotate_right(1);
                    asks + 1
                })
            }
            Step::Click(_) | Step::Press(_) | Step::Form(_) | Step::Eval(_) => asks = Some(at),
            Step::WaitFor(_) | Step::Settle(_) => {}
            _ => asks = None,
        }
    }
    for (step, known) in steps {
        body.extend(Script { known, test_id_attributes }.statements(step).into_iter().map(|line| line + "\n"));
    }
    let is_called = |helper: &&str| {
        let name = helper.split('(').next().and_then(|head| head.rsplit(' ').next()).unwrap_or_default();
        body.contains(&format!("{name}(")) || body.contains(&format!("({name},"))
    };
    let helpers: String =
        HELPERS.trim_end().split("\n\n").filter(is_called).flat_map(|helper| ["\n", helper, "\n"]).collect();
    let body: String = body.lines().flat_map(|line| ["  ", line, "\n"]).collect();
    format!(
        "import {{ expect, test }} from \"@playwright/test\";\n\ntest({}, async ({{ page, baseURL }}) => {{\n{body}}});\n{helpers}",
        quote(name)
    )
}
