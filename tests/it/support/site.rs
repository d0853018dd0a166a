//! A web server on loopback that serves what a test hands it, and keeps the requests that it received.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use tokio::sync::oneshot;

/// It runs on a thread of its own, so a test may block on a command, and stops when it is dropped.
pub struct Site {
    pub port: u16,
    received: Arc<Mutex<Vec<Received>>>,
    _stop: oneshot::Sender<()>,
}

#[derive(Debug, Clone)]
pub struct Received {
    pub method: String,
    /// With the query string.
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
}

impl Site {
    /// Serves each body at its path, for any method. The type follows the path's extension, and is HTML without one.
    pub fn pages(pages: &[(&str, &str)]) -> Self {
        Self::new(pages, Router::new())
    }

    /// Serves the files of `fixtures/NAME` beside `handlers`; `/a` is `a`, `a.html` or `a/index.html`.
    pub fn fixture(name: &str, handlers: Router) -> Self {
        let folder = super::fixture(name);
        let serve = move |uri: Uri| {
            let path = uri.path().trim_matches('/');
            let names = [path.to_owned(), format!("{path}.html"), format!("./{path}/index.html")];
            let found = names.iter().find_map(|name| Some(file(name, std::fs::read(folder.join(name)).ok()?)));
            std::future::ready(found.unwrap_or_else(|| StatusCode::NOT_FOUND.into_response()))
        };
        Self::new(&[], handlers.fallback(serve))
    }

    /// Serves `pages` as [`Site::pages`] does, beside `handlers`.
    pub fn new(pages: &[(&str, &str)], handlers: Router) -> Self {
        let router = pages.iter().fold(handlers, |router, &(path, body)| {
            let (name, body) = (path.to_owned(), body.to_owned());
            router.route(path, any(move || std::future::ready(file(&name, body.clone().into()))))
        });
        let received = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&received);
        let router = router.layer(from_fn(move |request, next| record(Arc::clone(&log), request, next)));

        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                let listener = axum::serve::ListenerExt::tap_io(listener, |stream| drop(stream.set_nodelay(true)));
                tokio::select! {
                    served = axum::serve(listener, router).into_future() => served.unwrap(),
                    _ = stopped => {}
                }
            });
        });
        Self { port, received, _stop: stop }
    }

    /// `http://127.0.0.1:PORT` and `path`.
    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// The requests so far whose path, with its query string, starts with `prefix`.
    pub fn requests(&self, prefix: &str) -> Vec<Received> {
        self.received.lock().unwrap().iter().filter(|request| request.path.starts_with(prefix)).cloned().collect()
    }
}

impl Received {
    /// Empty if it was not sent.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

async fn record(log: Arc<Mutex<Vec<Received>>>, request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    log.lock().unwrap().push(Received {
        method: head.method.to_string(),
        path: head.uri.to_string(),
        headers: head.headers.clone(),
        body: String::from_utf8_lossy(&body).into(),
    });
    next.run(Request::from_parts(head, Body::from(body))).await
}

fn file(name: &str, bytes: Vec<u8>) -> Response {
    let content_type = match std::path::Path::new(name).extension().and_then(|extension| extension.to_str()) {
        Some("js" | "mjs") => "text/javascript; charset=utf-8",
        Some("css") => "text/css",
        Some("json" | "map") => "application/json",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        Some("txt" | "csv") => "text/plain; charset=utf-8",
        _ => "text/html; charset=utf-8",
    };
    ([(header::CONTENT_TYPE, content_type)], bytes).into_response()
}
