//! A real MCP client on the stdio of a real server.

use std::process::Stdio;
use std::sync::{Arc, Mutex};

use base64::Engine;
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::{Peer, RoleClient, ServiceExt};
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::PATIENCE;

/// The server is killed when this is dropped.
pub struct Client {
    service: RunningService<RoleClient, ()>,
    server: Child,
    log: Arc<Mutex<String>>,
    _project: Arc<TempDir>,
}

#[derive(Debug)]
pub struct Reply {
    pub ok: bool,
    pub text: String,
    pub image: Option<Vec<u8>>,
}

impl Client {
    pub(super) async fn start(command: std::process::Command, project: Arc<TempDir>) -> Self {
        let mut command = Command::from(command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut server = command.spawn().unwrap();
        let log = Arc::new(Mutex::new(String::new()));
        let (mut lines, sink) = (BufReader::new(server.stderr.take().unwrap()).lines(), Arc::clone(&log));
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                eprintln!("server: {line}");
                sink.lock().unwrap().extend([&line, "\n"]);
            }
        });
        let service = ().serve((server.stdout.take().unwrap(), server.stdin.take().unwrap())).await.unwrap();
        Self { service, server, log, _project: project }
    }

    /// Calls `browser_<tool>`.
    pub async fn call(&self, tool: &str, arguments: Value) -> Reply {
        let request = CallToolRequestParams::new(format!("browser_{tool}"))
            .with_arguments(arguments.as_object().expect("arguments are an object").clone());
        let result = tokio::time::timeout(PATIENCE, self.service.call_tool(request)).await.expect("no reply").unwrap();
        let decode = |data: &str| base64::engine::general_purpose::STANDARD.decode(data).unwrap();
        Reply {
            ok: result.is_error != Some(true),
            text: result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect(),
            image: result.content.iter().find_map(|block| Some(decode(&block.as_image()?.data))),
        }
    }

    /// The text of a call that must succeed.
    pub async fn ok(&self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments.clone()).await;
        assert!(reply.ok, "browser_{tool} {arguments} failed:\n{}", reply.text);
        reply.text
    }

    /// The text of a call that must fail.
    pub async fn fails(&self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments.clone()).await;
        assert!(!reply.ok, "browser_{tool} {arguments} did not fail:\n{}", reply.text);
        reply.text
    }

    /// For the rest of the protocol.
    pub fn peer(&self) -> &Peer<RoleClient> {
        self.service.peer()
    }

    /// What the server has written to stderr so far.
    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    /// Closes the server's stdin, and waits for it to end by itself.
    pub async fn close(mut self) {
        self.service.close().await.unwrap();
        let status = tokio::time::timeout(PATIENCE, self.server.wait()).await.expect("the server stayed").unwrap();
        assert!(status.success(), "the server ended with {status}");
    }

    /// Ends the server with SIGKILL.
    pub async fn kill(mut self) {
        self.server.kill().await.unwrap();
    }
}
