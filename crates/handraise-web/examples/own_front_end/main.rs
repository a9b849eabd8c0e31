//! A web application with its own front end and no inbox, on the library's channel handler. Each
//! user sees only the questions that their own agent asked.
//!
//! `cargo run -p handraise-web --example own_front_end`, then open the address in two browsers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Html;
use axum::routing::{get, post};
use axum::{Json, Router};
use handraise::{Answer, Ask, AskTool, ChannelHandler, Responder};

type User = String;

struct Shared {
    tool: AskTool<User>,
    waiting: Mutex<HashMap<String, (Ask<User>, Responder)>>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> std::io::Result<()> {
    let (handler, mut requests) = ChannelHandler::<User>::new();
    let shared = Arc::new(Shared {
        tool: AskTool::new(handler),
        waiting: Mutex::default(),
    });
    let app = Router::new()
        .route("/", get(Html(include_str!("index.html"))))
        .route("/task", post(run_task))
        .route("/questions", get(list))
        .route("/questions/{id}", post(answer))
        .with_state(Arc::clone(&shared));
    tokio::spawn(async move {
        while let Some((ask, responder)) = requests.recv().await {
            shared
                .waiting
                .lock()
                .unwrap()
                .insert(ask.id.clone(), (ask, responder));
        }
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    println!("listening on http://{}", listener.local_addr()?);
    axum::serve(listener, app).await
}

/// Stands in for your own sign-in: a user is whoever holds the same random key.
fn user(headers: &HeaderMap) -> Result<User, StatusCode> {
    let key = headers
        .get("authorization")
        .and_then(|key| key.to_str().ok());
    key.map(str::to_owned).ok_or(StatusCode::UNAUTHORIZED)
}

/// Stands in for your agent's loop, at the point where the model calls the tool.
async fn run_task(
    State(shared): State<Arc<Shared>>,
    headers: HeaderMap,
) -> Result<String, StatusCode> {
    let arguments = r#"{"question": "Which database?", "options": ["Postgres", "SQLite"]}"#;
    Ok(shared.tool.call_with(arguments, user(&headers)?).await.text)
}

async fn list(
    State(shared): State<Arc<Shared>>,
    headers: HeaderMap,
) -> Result<Json<Vec<Ask<User>>>, StatusCode> {
    let (user, mut waiting) = (user(&headers)?, shared.waiting.lock().unwrap());
    waiting.retain(|_, (_, responder)| responder.is_awaited());
    let own = waiting
        .values()
        .map(|(ask, _)| ask)
        .filter(|ask| ask.context == user);
    Ok(Json(own.cloned().collect()))
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    Path(id): Path<String>,
    headers: HeaderMap,
    Json(answer): Json<Answer>,
) -> axum::response::Result<()> {
    let (user, mut waiting) = (user(&headers)?, shared.waiting.lock().unwrap());
    let own = waiting.get_mut(&id).filter(|(ask, _)| ask.context == user);
    let (_, responder) = own.ok_or(StatusCode::NOT_FOUND)?;
    Ok(responder
        .respond(answer)
        .map_err(|error| (StatusCode::BAD_REQUEST, error.to_string()))?)
}
