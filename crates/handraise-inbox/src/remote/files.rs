//! A request's files, to and from a server.

use handraise::Attachment;
use percent_encoding::percent_decode;
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;

use super::client::{fetch, parse};
use super::{Remote, is_id, send_about};
use crate::backend::Backend as _;
use crate::backoff::Backoff;
use crate::{Error, Result};

pub(super) async fn get(server: &Remote, id: &str, file: &str) -> Result<Attachment> {
    let route = ["requests", id, "attachments", file];
    let fetched = match is_id(id) && is_id(file) {
        true => fetch(server.client.route(Method::GET, &route), Backoff::new()).await,
        false => Err(Error::not_found(id)),
    };
    if let Err(Error::NotFound { .. }) = fetched {
        // The status does not say which of the two is missing.
        server.get(id).await?;
        return Err(Error::no_file(id, file));
    }
    let (bytes, _, headers) = fetched?;
    let described = headers.get("handraise-attachment");
    let described = described.map_or(&[][..], |value| value.as_bytes());
    let described: Attachment = parse(&Vec::from_iter(percent_decode(described)))?;
    (Attachment::new(&described.name, Some(&described.media_type), bytes).ok())
        .filter(|read| read.id == file)
        .ok_or_else(|| {
            Error::Store(format!(
                "{described} was changed on its way from the server"
            ))
        })
}

pub(super) async fn attach(server: &Remote, id: &str, file: &Attachment) -> Result<Attachment> {
    let upload = (server.action(Method::POST, id, "attachments"))
        .query(&[("name", &file.name)])
        .header(CONTENT_TYPE, &file.media_type)
        .body(file.bytes().unwrap_or_default().to_vec());
    send_about(id, upload).await
}
