//! Tokens, sign-in links and cookies. They live in the store, so every server knows them, and
//! only as hashes, so a copy of the store opens nothing.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::local::{Tx, after};
use crate::principal::Action;
use crate::record::check_name;
use crate::store::{Access, Row, values};
use crate::{Error, Inbox, Result, random_hex, sha256_hex};

/// What a secret stands for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Credential {
    /// The asker's `agent`, or the person's `by.name`.
    pub name: String,
    /// What it may do.
    pub role: Role,
    /// What kind of secret it is.
    pub kind: CredentialKind,
    /// When it was made.
    pub created_at: Timestamp,
    /// When it stops working. A token never does.
    pub expires_at: Option<Timestamp>,
}

/// What a credential may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// Ask, and read and withdraw its own requests.
    Agent,
    /// Read, answer and decline everything, and ask.
    Person,
}

/// The kinds of secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CredentialKind {
    /// A bearer token.
    Token,
    /// A sign-in link that has not been used.
    Link,
    /// A signed-in browser.
    Cookie,
}

/// Credentials are the owner's business too.
impl Inbox {
    /// Makes a token. This is the one time that it can be read.
    pub async fn create_token(&self, name: &str, role: Role) -> Result<String> {
        check_name("the token's name", name)?;
        let name = name.to_owned();
        self.administer("make a token", Access::Write, move |tx| {
            let taken = "SELECT 1 FROM credentials WHERE name = ?1 AND kind = 'token'";
            if tx.exists(taken, values![&name])? {
                return Err(Error::Invalid(format!(
                    "a token named {name:?} exists already: choose another name, or revoke it first"
                )));
            }
            issue(tx, name, role, CredentialKind::Token, None)
        })
        .await
    }

    /// Makes the secret of a link that signs the person `name` in once, within `lifetime`. A
    /// person's token gets one for its own name, and through a server with the server's lifetime.
    pub async fn create_sign_in(&self, name: &str, lifetime: Duration) -> Result<String> {
        self.principal.permit(Action::SignIn)?;
        if let Some(secret) = self.backend.sign_in_link().await? {
            return Ok(secret);
        }
        let name = self.principal.person_name(name)?.to_owned();
        let operation = "make a sign-in link";
        self.local(operation)?
            .transact(operation, Access::Write, move |tx| {
                tx.execute(
                    "DELETE FROM credentials WHERE expires_at <= ?1",
                    values![tx.now],
                )?;
                issue(tx, name, Role::Person, CredentialKind::Link, Some(lifetime))
            })
            .await
    }

    /// Spends a sign-in link on a cookie that lasts `lifetime`. None if it is used or too old.
    pub async fn redeem_sign_in(&self, secret: &str, lifetime: Duration) -> Result<Option<String>> {
        let hash = sha256_hex(secret);
        self.administer("sign in", Access::Write, move |tx| {
            let spend = "DELETE FROM credentials WHERE hash = ?1 AND kind = 'link' AND expires_at > ?2 RETURNING name";
            let Some(mut link) = tx.first(spend, values![hash, tx.now])? else {
                return Ok(None);
            };
            issue(tx, link.next()?, Role::Person, CredentialKind::Cookie, Some(lifetime)).map(Some)
        })
        .await
    }

    /// What a token or a cookie stands for, if it is valid.
    pub async fn authenticate(&self, secret: &str) -> Result<Option<Credential>> {
        let hash = sha256_hex(secret);
        self.administer("check a token", Access::Read, move |tx| {
            let sql = format!("{SELECT_VALID} AND hash = ?2");
            tx.first(&sql, values![tx.now, hash])?
                .as_mut()
                .map(read)
                .transpose()
        })
        .await
    }

    /// The valid tokens and cookies, oldest first.
    pub async fn credentials(&self) -> Result<Vec<Credential>> {
        self.administer("list tokens", Access::Read, |tx| {
            let sql = format!("{SELECT_VALID} ORDER BY created_at, name");
            tx.query(&sql, values![tx.now])?
                .iter_mut()
                .map(read)
                .collect()
        })
        .await
    }

    /// Ends every token, link and cookie of this name, and tells all servers.
    pub async fn revoke(&self, name: &str) -> Result<()> {
        let name = name.to_owned();
        self.administer("revoke a token", Access::Write, move |tx| {
            if end(tx, "name = ?1", &name)? == 0 {
                return Err(Error::Invalid(format!("there is no token named {name:?}")));
            }
            tx.touch_credentials()
        })
        .await
    }

    /// Ends one cookie.
    pub async fn sign_out(&self, cookie: &str) -> Result<()> {
        let hash = sha256_hex(cookie);
        self.administer("sign out", Access::Write, move |tx| {
            end(tx, "hash = ?1 AND kind = 'cookie'", &hash)?;
            tx.touch_credentials()
        })
        .await
    }
}

const SELECT_VALID: &str = "SELECT name, role, kind, created_at, expires_at FROM credentials
    WHERE kind <> 'link' AND (expires_at IS NULL OR expires_at > ?1)";

/// 192 random bits cannot be guessed, so a fast hash with no salt is enough.
fn issue(
    tx: &mut Tx,
    name: String,
    role: Role,
    kind: CredentialKind,
    lifetime: Option<Duration>,
) -> Result<String> {
    let secret = format!("hr_{}", random_hex::<24>());
    let expires_at = lifetime.map(|lifetime| after(tx.now, lifetime));
    let credential = Credential {
        name,
        role,
        kind,
        created_at: tx.now,
        expires_at,
    };
    insert(tx, &sha256_hex(&secret), &credential)?;
    Ok(secret)
}

/// Removes credentials. A memo of each stays, so that no import of an older backup brings it back.
fn end(tx: &mut Tx, condition: &str, value: &str) -> Result<u64> {
    let note = format!(
        "INSERT INTO memos SELECT '', 'ended ' || hash, '' FROM credentials WHERE {condition} ON CONFLICT DO NOTHING"
    );
    tx.execute(&note, values![value])?;
    tx.execute(
        &format!("DELETE FROM credentials WHERE {condition}"),
        values![value],
    )
}

pub(crate) fn was_ended(tx: &mut Tx, hash: &str) -> Result<bool> {
    let memo = "SELECT 1 FROM memos WHERE request_id = '' AND name = ?1";
    tx.exists(memo, values![format!("ended {hash}")])
}

pub(crate) fn insert(tx: &mut Tx, hash: &str, credential: &Credential) -> Result<u64> {
    tx.execute(
        "INSERT INTO credentials (hash, name, role, kind, created_at, expires_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING",
        values![
            hash,
            &credential.name,
            credential.role.to_string(),
            credential.kind.to_string(),
            credential.created_at,
            credential.expires_at
        ],
    )
}

pub(crate) fn read(row: &mut Row) -> Result<Credential> {
    Ok(Credential {
        name: row.next()?,
        role: row.next_name()?,
        kind: row.next_name()?,
        created_at: row.next()?,
        expires_at: row.next()?,
    })
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Agent => "agent",
            Self::Person => "person",
        })
    }
}

impl fmt::Display for CredentialKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Token => "token",
            Self::Link => "link",
            Self::Cookie => "cookie",
        })
    }
}
