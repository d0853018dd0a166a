//! What a tool answers, and its form on the wire.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock};
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::render;

/// A tool's answer. Its JSON form is what the page commands print with `--json`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reply {
    pub ok: bool,
    pub text: String,
    /// The page that the call ended on.
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Vec<StepStatus>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(skip)]
    pub image: Option<Image>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StepStatus {
    status: String,
}

#[derive(Debug)]
pub(crate) struct Image {
    pub bytes: Vec<u8>,
    pub mime_type: String,
}

impl Reply {
    /// A success. Masking, the size limit, notes and the time are added for all tools alike.
    pub fn new(text: impl Into<String>) -> Self {
        Self { ok: true, text: text.into(), ..Self::default() }
    }

    pub fn with_url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    pub fn with_image(self, bytes: Vec<u8>, mime_type: &str) -> Self {
        Self { image: Some(Image { bytes, mime_type: mime_type.into() }), ..self }
    }

    /// The status of each step of a program, such as `done` or `failed`.
    pub fn with_steps<S: Into<String>>(self, statuses: impl IntoIterator<Item = S>) -> Self {
        Self { steps: Some(statuses.into_iter().map(|status| StepStatus { status: status.into() }).collect()), ..self }
    }

    /// For a failure with more to say than its error, such as the steps that did run. The text must tell of it.
    pub fn with_failure(self, error: Option<Error>) -> Self {
        Self { ok: self.ok && error.is_none(), error, ..self }
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self::new(render::error(&error)).with_failure(Some(error))
    }
}

impl From<Reply> for CallToolResult {
    fn from(reply: Reply) -> Self {
        let mut content = vec![ContentBlock::text(reply.text)];
        if let Some(Image { bytes, mime_type }) = reply.image {
            content.push(ContentBlock::image(STANDARD.encode(bytes), mime_type));
        }
        if reply.ok { Self::success(content) } else { Self::error(content) }
    }
}

impl From<CallToolResult> for Reply {
    fn from(result: CallToolResult) -> Self {
        let image = |block: &ContentBlock| {
            let image = block.as_image()?;
            Some(Image { bytes: STANDARD.decode(&image.data).ok()?, mime_type: image.mime_type.clone() })
        };
        Self {
            ok: result.is_error != Some(true),
            text: result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect(),
            image: result.content.iter().find_map(image),
            ..Self::default()
        }
    }
}
