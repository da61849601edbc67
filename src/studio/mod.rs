//! Serves the studio to one person's browser: the page, the game's `folder`, and a socket for each `engine`.
//! The `gate` turns away everyone else.

mod engine;
mod folder;
mod gate;

use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::extract::DefaultBodyLimit;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;
use zlisp_tools::project::entry_name;

use self::folder::Folder;
use self::gate::Gate;

/// `npm run bundle` makes these from `web/studio`.
const PAGE: [(&str, &str, &str); 7] = [
    ("", "text/html", include_str!("page/index.html")),
    ("studio.js", "text/javascript", include_str!("page/studio.js")),
    ("studio.css", "text/css", include_str!("page/studio.css")),
    ("game.html", "text/html", include_str!("page/game.html")),
    ("game.js", "text/javascript", include_str!("page/game.js")),
    ("game.css", "text/css", include_str!("page/game.css")),
    ("licences.txt", "text/plain", include_str!("page/licences.txt")),
];

/// These are below the ports that systems hand out by themselves.
const OWN_PORTS: std::ops::Range<u16> = 20_000..30_000;

pub struct Studio {
    listener: TcpListener,
    gate: Arc<Gate>,
    folder: Arc<Folder>,
    /// What the page is told of its host, as JSON.
    introduction: String,
}

impl Studio {
    /// With no `port`, a folder gets the same one each time if it can. A browser keeps what was typed while the
    /// program was stopped, but only a page from that port can have it.
    pub fn listen(source: &Path, port: Option<u16>) -> Result<Studio> {
        let root = source.parent().unwrap_or(source).canonicalize()?;
        let entry = entry_name(source.file_name().unwrap_or_default().as_ref())?;
        let folder = Folder::open(root.clone(), entry)?;
        let hash = xxh3_64(root.as_os_str().as_encoded_bytes());
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match port {
            Some(port) => bind(port).with_context(|| format!("cannot listen on port {port}"))?,
            None => bind(OWN_PORTS.start + (hash % OWN_PORTS.len() as u64) as u16).or_else(|_| bind(0))?,
        };
        let folder_name = root.display().to_string();
        let introduction = json!({ "id": format!("{hash:016x}"), "folder": folder_name, "entry": entry });
        Ok(Studio {
            gate: Arc::new(Gate::new(listener.local_addr()?.port())),
            listener,
            folder: Arc::new(folder),
            introduction: introduction.to_string(),
        })
    }

    pub fn address(&self) -> String {
        self.gate.address()
    }

    pub fn serve(self) -> Result<()> {
        let at = |path: &str| format!("/{}/{path}", self.gate.token);
        let mut router = Router::new()
            .route(&at("host.json"), get(([(CONTENT_TYPE, "application/json")], self.introduction)))
            .route(&at("engine"), get(engine::connect))
            .route(&at("files"), get(folder::list))
            .route(&at("files/{*name}"), get(folder::read).put(folder::write).delete(folder::remove));
        for (name, sort, text) in PAGE {
            router = router.route(&at(name), get(([(CONTENT_TYPE, format!("{sort}; charset=utf-8"))], text)));
        }
        let router = router
            .with_state(self.folder)
            .layer(DefaultBodyLimit::max(folder::LARGEST_FILE))
            .layer(middleware::from_fn_with_state(self.gate, gate::check));

        self.listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            // Without this, a short message could wait for the acknowledgement of the last.
            let listener =
                tokio::net::TcpListener::from_std(self.listener)?.tap_io(|it| _ = it.set_nodelay(true));
            Ok(axum::serve(listener, router).await?)
        })
    }
}
