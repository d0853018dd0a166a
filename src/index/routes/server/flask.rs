//! Flask and Quart: route decorators, `add_url_rule`, nested blueprints and app factories.

use super::routers::{self, Style};
use super::spelling;
use crate::index::model::{App, Route};
use crate::index::project::Project;
use crate::index::routes::Framework;

pub(super) const FRAMEWORK: Framework =
    Framework { name: "flask", roots: |project, _| routers::roots(project, &STYLE), read };

const STYLE: Style = Style {
    apps: &["Flask", "Quart", "APIFlask"],
    prefix: "url_prefix",
    joining_overrides: true,
    spell: spelling::angled,
};

fn read(project: &Project, app: &mut App) -> Vec<Route> {
    let (routes, module) = routers::read(project, app, &STYLE);
    app.default_port = Some(5000);
    app.dev_command = module.map(|module| format!("flask --app {module} run"));
    routes
}
