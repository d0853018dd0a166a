//! Carries messages to and from the browser: over its pipe when Portolan started it, else over a WebSocket.

use std::collections::HashMap;
use std::sync::Arc;

use chromiumoxide::error::CdpError;
use chromiumoxide::types::{CallId, EventMessage, Method, MethodId};
use futures::StreamExt;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::pipe;

use super::connection::Connection;
use crate::error::{Error, ErrorCode, Result};

const READ_BUFFER: usize = 256 * 1024;

/// Messages on the pipe are JSON, each ended by a NUL.
pub(super) fn connect_pipe(mut to_browser: pipe::Sender, from_browser: pipe::Receiver) -> Arc<Connection> {
    let (connection, mut outgoing) = Connection::new();
    let closed = connection.closed.clone();
    tokio::spawn(closed.clone().run_until_cancelled_owned(async move {
        let mut commands = Vec::new();
        while outgoing.recv_many(&mut commands, usize::MAX).await > 0 {
            let mut bytes = Vec::new();
            for command in commands.drain(..) {
                let _ = serde_json::to_writer(&mut bytes, &command);
                bytes.push(0);
            }
            if to_browser.write_all(&bytes).await.is_err() {
                break;
            }
        }
    }));
    let router = Arc::clone(&connection);
    tokio::spawn(closed.run_until_cancelled_owned(async move {
        let mut reader = BufReader::with_capacity(READ_BUFFER, from_browser);
        loop {
            let mut message = Vec::new();
            if reader.read_until(0, &mut message).await.is_err() || message.pop() != Some(0) {
                break;
            }
            router.receive(&message);
        }
        router.close();
    }));
    connection
}

/// An event that chromiumoxide cannot read. It hands the text of such a message back, which is what the router wants.
#[derive(Debug)]
enum Unread {}

impl<'de> Deserialize<'de> for Unread {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(serde::de::Error::custom("left to the router"))
    }
}

impl Method for Unread {
    fn identifier(&self) -> MethodId {
        match *self {}
    }
}

impl EventMessage for Unread {
    fn session_id(&self) -> Option<&str> {
        match *self {}
    }
}

/// Connects to a browser that is already running.
pub(crate) async fn connect_websocket(url: &str) -> Result<Arc<Connection>> {
    let mut socket = chromiumoxide::Connection::<Unread>::connect(url).await.map_err(|cause| {
        Error::new(ErrorCode::BrowserUnavailable, format!("cannot attach to the browser at {url}: {cause}"))
            .with_hint("start it with --remote-debugging-port, or leave `cdp` unset")
    })?;
    let (connection, mut outgoing) = Connection::new();
    let router = Arc::clone(&connection);
    tokio::spawn(connection.closed.clone().run_until_cancelled_owned(async move {
        // The socket numbers commands by itself.
        let mut ids: HashMap<CallId, u32> = HashMap::new();
        let deliver_reply = |ids: &mut HashMap<CallId, u32>, mut reply: Value| {
            let theirs = CallId::deserialize(&reply["id"]).ok();
            if let Some(ours) = theirs.and_then(|id| ids.remove(&id)) {
                reply["id"] = ours.into();
                router.receive(reply.to_string().as_bytes());
            }
        };
        loop {
            tokio::select! {
                Some(command) = outgoing.recv() => {
                    let params = serde_json::from_str(command.params.get()).unwrap_or_default();
                    let session = command.session_id.map(|id| id.to_string().into());
                    if let Ok(theirs) = socket.submit_command(command.method, session, params) {
                        ids.insert(theirs, command.id);
                    }
                }
                message = socket.next() => match message {
                    Some(Ok(chromiumoxide::types::Message::Response(reply))) => {
                        let error = reply.error.map(|error| serde_json::json!({ "message": error.message }));
                        deliver_reply(&mut ids, serde_json::json!({ "id": reply.id, "result": reply.result, "error": error }));
                    }
                    Some(Err(CdpError::InvalidMessage(text, _))) => match reply_id(&text) {
                        Some((theirs, rest)) => {
                            if let Some(ours) = ids.remove(&theirs) {
                                router.receive(format!("{{\"id\":{ours},{rest}").as_bytes());
                            }
                        }
                        None => router.receive(text.as_bytes()),
                    },
                    _ => break,
                },
            }
        }
        router.close();
    }));
    Ok(connection)
}

/// The id of a reply that was too deep or too broken for chromiumoxide, and the text after it.
fn reply_id(text: &str) -> Option<(CallId, &str)> {
    let (id, rest) = text.strip_prefix("{\"id\":")?.split_once(',')?;
    Some((CallId::new(id.parse().ok()?), rest))
}
