//! Errors, as RFC 9457 problem documents.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use handraise::text::with_causes;
use handraise::{AnswerError, Refusal};
use handraise_inbox::{Error, Record};
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) const MEDIA_TYPE: &str = "application/problem+json";

/// The error of every handler. Boxed, so that results stay small however the document grows.
#[derive(Debug)]
pub(crate) struct Problem(Box<Document>);

/// An error of the HTTP API, in the format of RFC 9457.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Problem)]
pub(crate) struct Document {
    /// It is always `about:blank`, since `code` tells problems apart.
    r#type: &'static str,
    /// The name of the HTTP status.
    title: &'static str,
    /// The HTTP status.
    status: u16,
    /// The kind of problem, for a program to test.
    code: Code,
    /// What happened and what to do, for a person or a model.
    detail: String,
    /// With `bad_call`, the field at fault, as in `questions[1].question`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    field: Option<String>,
    /// With `bad_answer`, the id of the question at fault, if it is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    question: Option<String>,
    /// With `settled`, the request as it was settled.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    record: Option<Box<Record>>,
    /// With `key_reused`, the request that has the key.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    id: Option<String>,
    /// With `too_many_pending`, the limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    limit: Option<u64>,
    #[serde(skip)]
    retry_after: Option<u32>,
}

/// The kind of a problem. These names are stable, and more may be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Code {
    BadCall,
    BadAnswer,
    Invalid,
    Unauthorized,
    Forbidden,
    ForeignHost,
    ForeignOrigin,
    NotFound,
    NoRoute,
    WrongMethod,
    SlowBody,
    Settled,
    KeyReused,
    TooLarge,
    TooManyPending,
    TooFast,
    TooManySignIns,
    TooManyConnections,
    Unavailable,
}

impl Code {
    fn status(self) -> StatusCode {
        match self {
            Self::BadCall | Self::BadAnswer | Self::Invalid => StatusCode::BAD_REQUEST,
            Self::Unauthorized => StatusCode::UNAUTHORIZED,
            Self::Forbidden | Self::ForeignHost | Self::ForeignOrigin => StatusCode::FORBIDDEN,
            Self::NotFound | Self::NoRoute => StatusCode::NOT_FOUND,
            Self::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
            Self::SlowBody => StatusCode::REQUEST_TIMEOUT,
            Self::Settled => StatusCode::CONFLICT,
            Self::KeyReused => StatusCode::UNPROCESSABLE_ENTITY,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooManyPending | Self::TooFast | Self::TooManySignIns => {
                StatusCode::TOO_MANY_REQUESTS
            }
            Self::TooManyConnections | Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }
}

impl Problem {
    pub(crate) fn new(code: Code, detail: impl Into<String>) -> Self {
        let status = code.status();
        Self(Box::new(Document {
            r#type: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code,
            detail: detail.into(),
            field: None,
            question: None,
            record: None,
            id: None,
            limit: None,
            retry_after: (status == StatusCode::SERVICE_UNAVAILABLE).then_some(1),
        }))
    }

    /// Logs a failure of the inbox, and keeps its cause from a caller who is not known yet.
    pub(crate) fn unavailable(error: Error) -> Self {
        tracing::error!("{}", with_causes(&error));
        Self::new(
            Code::Unavailable,
            "the server cannot reach its inbox: try again, or see the server's log",
        )
    }

    /// Whether trying again may help.
    pub(crate) fn is_passing(&self) -> bool {
        self.0.code == Code::Unavailable
    }

    pub(crate) fn retry_after(self, seconds: u32) -> Self {
        self.with(|document| document.retry_after = Some(seconds))
    }

    fn with(mut self, add: impl FnOnce(&mut Document)) -> Self {
        add(&mut self.0);
        self
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.0.code.status(), Json(&self.0)).into_response();
        let headers = response.headers_mut();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(MEDIA_TYPE));
        if self.0.code == Code::Unauthorized {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if self.0.code == Code::TooManyConnections {
            headers.insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        if let Some(seconds) = self.0.retry_after {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        response
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let detail = with_causes(&error);
        let code = match error {
            Error::Answer(error) => return error.into(),
            Error::Settled(record) => {
                return Self::new(Code::Settled, detail).with(|it| it.record = Some(record));
            }
            Error::NotFound { .. } | Error::NoFile { .. } => Code::NotFound,
            Error::KeyReused { id, .. } => {
                return Self::new(Code::KeyReused, detail).with(|it| it.id = Some(id));
            }
            Error::Forbidden(_) => Code::Forbidden,
            Error::TooManyPending { limit, .. } => {
                return Self::new(Code::TooManyPending, detail).with(|it| it.limit = Some(limit));
            }
            Error::TooFast { retry_after, .. } => {
                let seconds = retry_after.as_secs_f32() as u32 + 1;
                return Self::new(Code::TooFast, detail).retry_after(seconds);
            }
            Error::Invalid(_) | Error::AmbiguousId { .. } => Code::Invalid,
            _ => {
                tracing::error!("{detail}");
                Code::Unavailable
            }
        };
        Self::new(code, detail)
    }
}

impl From<AnswerError> for Problem {
    fn from(error: AnswerError) -> Self {
        let code = match error {
            AnswerError::TooLarge => Code::TooLarge,
            AnswerError::Attachment(ref file) if file.is_too_large() => Code::TooLarge,
            _ => Code::BadAnswer,
        };
        let question = error.question_id().map(str::to_owned);
        Self::new(code, error.to_string()).with(|it| it.question = question)
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        if refusal.is_too_large() {
            return Self::new(Code::TooLarge, refusal.problem());
        }
        let field = Some(refusal.field().to_owned()).filter(|field| !field.is_empty());
        Self::new(Code::BadCall, refusal.to_string()).with(|it| it.field = field)
    }
}
