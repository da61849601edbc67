//! Who may speak to the studio. Any program on the machine can reach its port, and so can any web page.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use uuid::Uuid;

pub struct Gate {
    port: u16,
    /// The first step of every path.
    pub token: String,
}

const REFUSAL: &str =
    "To open the studio, use the whole address that `zlisp studio` printed when it last started.\n";

impl Gate {
    pub fn new(port: u16) -> Gate {
        Gate { port, token: Uuid::new_v4().simple().to_string() }
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    fn admits(&self, request: &Request) -> bool {
        let field = |name| request.headers().get(name).map(HeaderValue::as_bytes);
        // A browser leaves out the usual port.
        let port = if self.port == 80 { String::new() } else { format!(":{}", self.port) };
        // Another name that leads here belongs to somebody else's page.
        let hosts = ["127.0.0.1", "localhost"].map(|name| format!("{name}{port}"));
        let Some(host) = hosts.iter().find(|host| field(header::HOST) == Some(host.as_bytes())) else {
            return false;
        };
        let is_own_page =
            field(header::ORIGIN).is_none_or(|origin| origin == format!("http://{host}").as_bytes());
        is_own_page && self.is_token(request.uri().path().split('/').nth(1).unwrap_or_default())
    }

    /// It takes as long however much of the guess is right.
    fn is_token(&self, guess: &str) -> bool {
        let difference = guess.bytes().zip(self.token.bytes()).fold(0, |all, (a, b)| all | (a ^ b));
        guess.len() == self.token.len() && difference == 0
    }
}

pub async fn check(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Response {
    let mut response = match gate.admits(&request) {
        true => next.run(request).await,
        false => (StatusCode::FORBIDDEN, REFUSAL).into_response(),
    };
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "SAMEORIGIN"),
        // A link in the manual must not give the token away.
        (header::REFERRER_POLICY, "same-origin"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
