//! The API, over real connections. Every JSON response is held to the OpenAPI spec.

mod harness;
mod spec;

mod answering;
mod asking;
mod browsers;
mod files;
mod isolation;
mod lifetime;
mod limits;
mod markdown;
mod presence;
mod secrets;
mod shares;
mod sites;
mod voting;
