//! What acting leaves behind in a tab, from one step or call to the next.

use chromiumoxide::cdp::browser_protocol::dom::BackendNodeId;
use chromiumoxide::cdp::browser_protocol::page::HandleJavaScriptDialogParams;
use serde::Deserialize;
use tokio::time::Instant;

use super::record::Remark;
use crate::browser::cdp::{Event, Session};
use crate::browser::tab::Glimpse;

/// A file chooser that the page has opened, and that the browser was kept from showing.
#[derive(Clone)]
pub(super) struct Chooser {
    pub session: Session,
    pub input: BackendNodeId,
    pub multiple: bool,
}

#[derive(Default)]
pub(crate) struct Hand {
    /// How the next dialog is answered: whether it is accepted, and with what text.
    pub(super) next_answer: Option<(bool, Option<String>)>,
    /// What events have brought that the running step must report.
    pub(super) heard: Vec<Remark>,
    pub(super) chooser: Option<Chooser>,
    /// The main document whose load-time work has been noted.
    pub(super) document: u32,
    /// When the timers that this document set while loading will have fired.
    pub(super) loading_until: Option<Instant>,
    /// When the work that earlier steps left running should be over.
    pub(super) busy_until: Option<Instant>,
    /// What had come and gone before the latest action.
    pub(super) older_glimpses: Vec<Glimpse>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DialogOpening {
    #[serde(rename = "type")]
    kind: String,
    message: String,
    #[serde(default)]
    default_prompt: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChooserOpened {
    mode: String,
    backend_node_id: BackendNodeId,
}

impl Hand {
    /// Returns whether the event was dealt with here: a dialog that is answered at once never holds the page.
    pub fn takes(&mut self, session: &Session, event: Event<'_>) -> bool {
        match event.method {
            "Page.javascriptDialogOpening" => {
                let (Some((accept, text)), Some(dialog)) = (self.next_answer.take(), event.parse()) else {
                    return false;
                };
                let DialogOpening { kind, message, default_prompt } = dialog;
                session.send(HandleJavaScriptDialogParams { accept, prompt_text: text.or(Some(default_prompt)) });
                self.heard.push(Remark::Answered { kind, message, accept });
            }
            "Page.fileChooserOpened" => {
                let Some(ChooserOpened { mode, backend_node_id: input }) = event.parse() else { return false };
                self.chooser = Some(Chooser { session: session.clone(), input, multiple: mode == "selectMultiple" });
                self.heard.push(Remark::ChooserOpen);
            }
            _ => return false,
        }
        true
    }
}
