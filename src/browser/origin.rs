//! Asks the page's framework what rendered an element. Reads no source: what the page says is only a clue.

use std::collections::{BTreeSet, HashMap};

use chromiumoxide::cdp::browser_protocol::dom::{DescribeNodeParams, ResolveNodeParams};
use chromiumoxide::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams, ExecutionContextId, ReleaseObjectParams,
};
use futures::future::join_all;
use oxc_sourcemap::SourceMap;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use url::Url;

use super::tab::Frame;
use crate::error::Result;

/// What is known of where an element comes from.
#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct Origin {
    /// Innermost first. Empty in a production build.
    pub spots: Vec<Spot>,
    pub id: String,
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Spot {
    /// A path on the machine that built the page, or a script's URL.
    pub file: String,
    pub line: Option<u32>,
    pub column: Option<u32>,
    /// Whether the line is one of the served script, and not of its source.
    #[serde(default)]
    pub compiled: bool,
    /// In place of a line: the tag that stands there, and the texts that it was given.
    pub tag: Option<String>,
    #[serde(default)]
    pub values: Vec<String>,
}

/// A function of `origin.js`, sent along with the call.
fn calling(call: &str) -> CallFunctionOnParams {
    let script = include_str!("page/origin.js").replace("\nexport ", "\n");
    CallFunctionOnParams::new(format!("function (argument) {{\n{script}\nreturn {call};\n}}"))
}

impl Frame {
    pub async fn origin_of(&self, element: u32) -> Result<Origin> {
        let Some(main) = &self.main else { return Ok(Origin::default()) };
        let described = DescribeNodeParams { object_id: Some(self.handle(element).await?), ..Default::default() };
        let in_main_world = ResolveNodeParams {
            backend_node_id: Some(self.session.call(described).await?.node.backend_node_id),
            execution_context_id: Some(ExecutionContextId::new(main.id)),
            ..Default::default()
        };
        let Some(object) = self.session.call(in_main_world).await?.object.object_id else {
            return Ok(Origin::default());
        };
        let asked = self.session.call(CallFunctionOnParams {
            object_id: Some(object.clone()),
            return_by_value: Some(true),
            ..calling("origin(this)")
        });
        self.session.send(ReleaseObjectParams::new(object));
        Ok(asked.await?.result.value.and_then(|origin| serde_json::from_value(origin).ok()).unwrap_or_default())
    }

    /// Turns the spots in served scripts into spots in their sources, and drops those that have no source map.
    pub async fn map_to_sources(&self, spots: Vec<Spot>) -> Vec<Spot> {
        let is_own = |spot: &&Spot| spot.compiled && !spot.file.contains("node_modules");
        let scripts: BTreeSet<&str> = spots.iter().filter(is_own).map(|spot| &*spot.file).collect();
        let maps = join_all(scripts.iter().map(|script| self.source_map(script))).await;
        let maps: HashMap<&str, _> = scripts
            .iter()
            .zip(&maps)
            .filter_map(|(script, map)| Some((*script, SourceMap::from_json_string(map.as_ref()?).ok()?)))
            .collect();
        let original = |spot: &Spot| {
            let map = maps.get(&*spot.file)?;
            let token = map.lookup_token(
                &map.generate_lookup_table(),
                spot.line?.checked_sub(1)?,
                spot.column?.checked_sub(1)?,
            )?;
            let file = Url::parse(&spot.file).ok()?.join(map.get_source(token.get_source_id()?)?).ok()?;
            let file = percent_decode_str(file.path()).decode_utf8_lossy().into_owned();
            Some(Spot { file, line: Some(token.get_src_line() + 1), compiled: false, ..spot.clone() })
        };
        spots.iter().filter_map(|spot| if spot.compiled { original(spot) } else { Some(spot.clone()) }).collect()
    }

    async fn source_map(&self, script: &str) -> Option<String> {
        let asked = self.session.call(CallFunctionOnParams {
            unique_context_id: Some(self.isolated.unique_id.clone()),
            arguments: Some(vec![CallArgument { value: Some(script.into()), ..Default::default() }]),
            await_promise: Some(true),
            ..calling("sourceMap(argument)")
        });
        serde_json::from_value(asked.await.ok()?.result.value?).ok()
    }

    /// The language that the document says it is in.
    pub async fn language(&self) -> Result<String> {
        let asked = EvaluateParams {
            unique_context_id: Some(self.isolated.unique_id.clone()),
            ..EvaluateParams::new("document.documentElement.lang")
        };
        let value = self.session.call(asked).await?.result.value;
        Ok(value.as_ref().and_then(|language| language.as_str()).unwrap_or_default().to_owned())
    }
}
