//! What every answer carries, and how a request is turned down.

use oxhttp::model::header::{self, HeaderName, HeaderValue};
use oxhttp::model::{Body, Response, StatusCode};

const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // The page's address holds the token.
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub fn response(media_type: &'static str, body: impl Into<Body>) -> Response<Body> {
    let mut response = Response::new(body.into());
    let headers = HEADERS.into_iter().chain([(header::CONTENT_TYPE, media_type)]);
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

/// Why a request failed. The page acts on the status, and shows the text.
pub struct Rejection(StatusCode, String);

impl Rejection {
    pub fn new(status: StatusCode, why: impl std::fmt::Display) -> Self {
        Self(status, format!("{why:#}"))
    }

    pub fn into_response(self) -> Response<Body> {
        let mut response = response("text/plain; charset=utf-8", self.1);
        *response.status_mut() = self.0;
        response
    }
}
