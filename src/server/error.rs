//! The one shape of an HTTP error.

use std::fmt::Display;

use actix_web::error::BlockingError;
use actix_web::http::{StatusCode, header};
use actix_web::{HttpResponse, ResponseError};
use serde_json::json;

use crate::input::one_line;
use crate::records::StoreError;
use crate::sim::{Refusal, RefusalCode};

pub type ApiResult<T = HttpResponse> = Result<T, ApiError>;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    status: StatusCode,
    code: &'static str,
    message: String,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &'static str, message: impl Display) -> Self {
        Self { status, code, message: message.to_string() }
    }

    pub fn bad_request(code: &'static str, message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, code, message)
    }

    pub fn bad_query(cause: impl Display) -> Self {
        Self::bad_request("bad_query", one_line(&cause.to_string(), 300))
    }

    pub fn not_found(what: &str, name: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", format!("There is no {what} \"{}\".", one_line(name, 80)))
    }
}

impl ResponseError for ApiError {
    fn status_code(&self) -> StatusCode {
        self.status
    }

    fn error_response(&self) -> HttpResponse {
        let mut response = HttpResponse::build(self.status);
        match self.status {
            StatusCode::UNAUTHORIZED => response.insert_header((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::UPGRADE_REQUIRED => response
                .insert_header((header::UPGRADE, "websocket"))
                .insert_header((header::SEC_WEBSOCKET_VERSION, 13)),
            StatusCode::SERVICE_UNAVAILABLE => response.insert_header((header::RETRY_AFTER, 5)),
            StatusCode::TOO_MANY_REQUESTS => response.insert_header((header::RETRY_AFTER, 60)),
            _ => &mut response,
        };
        response.json(json!({ "error": { "code": self.code, "message": self.message } }))
    }
}

impl From<Refusal> for ApiError {
    fn from(Refusal { code, message }: Refusal) -> Self {
        let status = match code {
            RefusalCode::ServerFull | RefusalCode::Overloaded | RefusalCode::ShuttingDown => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            RefusalCode::TooManySessions | RefusalCode::OverShare => StatusCode::TOO_MANY_REQUESTS,
            _ => StatusCode::BAD_REQUEST,
        };
        Self { status, code: code.into(), message }
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> Self {
        match error.downcast_ref() {
            Some(StoreError::Unwritable(cause)) => {
                let message = format!("The server cannot do that now, as {cause}. Try again later.");
                return Self::new(StatusCode::SERVICE_UNAVAILABLE, "degraded", message);
            }
            Some(StoreError::Damaged(what)) => {
                tracing::error!("{error:#}");
                let message =
                    format!("The server's store is damaged: {what}. Its operator can run `jevsim store repair`.");
                return Self::new(StatusCode::INTERNAL_SERVER_ERROR, "damaged", message);
            }
            None => tracing::error!("{error:#}"),
        }
        let message = "The server could not do that; its disk may be full. Its own log says more.";
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", message)
    }
}

impl From<std::io::Error> for ApiError {
    fn from(error: std::io::Error) -> Self {
        anyhow::Error::from(error).into()
    }
}

impl From<BlockingError> for ApiError {
    fn from(error: BlockingError) -> Self {
        anyhow::Error::from(error).into()
    }
}

pub fn no_such_route(request: &actix_web::HttpRequest) -> ApiError {
    ApiError::not_found("route", &format!("{} {}", request.method(), request.path()))
}
