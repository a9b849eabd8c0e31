//! Tokens, sign-in links and cookies. They live in the store, so every server knows them, and
//! only as hashes, so a copy of the store opens nothing.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::local::{Db, after};
use crate::principal::{Action, Principal};
use crate::record::check_name;
use crate::store::{Access, Batch, Row, Sql, sql};
use crate::{Asker, Error, Glob, Inbox, Result, random_hex, sha256_hex};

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
    /// The projects that it is limited to. A link or a cookie has those of the token that made it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<Glob>,
    /// Whether it is a link or a cookie that a token has made.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    from_token: bool,
}

/// What a credential may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// It can ask, and read and withdraw its own requests.
    Agent,
    /// It can ask, and read, answer and decline all requests in its projects.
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
        self.create_token_for(name, role, None).await
    }

    /// As [`create_token`](Self::create_token), for a token that can see and do nothing outside
    /// the projects that fit `project`.
    pub async fn create_token_for(
        &self,
        name: &str,
        role: Role,
        project: Option<Glob>,
    ) -> Result<String> {
        check_name("the token's name", name)?;
        let name = name.to_owned();
        self.administer("make a token", async move |db: Db| {
            let (secret, hash) = new_secret();
            let token = Credential {
                name: name.clone(),
                role,
                kind: CredentialKind::Token,
                created_at: db.now(),
                expires_at: None,
                project,
                from_token: false,
            };
            let is_stored = is_stored_by(&db, insert(&hash, &token), &hash).await?;
            is_stored.then_some(secret).ok_or_else(|| {
                Error::Invalid(format!(
                    "a token named {name:?} exists already: choose another name, or revoke it first"
                ))
            })
        })
        .await
    }

    /// Makes the secret of a link that signs the person `name` in once, within `lifetime`. A
    /// person's token gets one for its own name, and through a server with the server's lifetime.
    /// That browser is then [vouched for](Credential::is_vouched), and has the token's projects.
    pub async fn create_sign_in(&self, name: &str, lifetime: Duration) -> Result<String> {
        self.principal.permit(Action::SignIn)?;
        if let Some(secret) = self.backend.sign_in_link().await? {
            return Ok(secret);
        }
        let name = self.principal.person_name(name)?.to_owned();
        let project = self.principal.project().cloned();
        let from_token = self.voter().is_some();
        let operation = "make a sign-in link";
        let create = async move |db: Db| {
            let mut batch = Batch::new(Access::Write);
            batch.push(sql!(
                "DELETE FROM credentials WHERE expires_at <= ?1",
                db.now()
            ));
            let (secret, hash) = new_secret();
            let link = Credential {
                name,
                role: Role::Person,
                kind: CredentialKind::Link,
                created_at: db.now(),
                expires_at: Some(after(db.now(), lifetime)),
                project,
                from_token,
            };
            batch.push(insert(&hash, &link));
            db.run(batch).await?;
            Ok(secret)
        };
        self.local(operation)?.operate(operation, create).await
    }

    /// Spends a sign-in link on a cookie that lasts `lifetime`. None if it is used or too old.
    pub async fn redeem_sign_in(&self, secret: &str, lifetime: Duration) -> Result<Option<String>> {
        let link = sha256_hex(secret);
        self.administer("sign in", async move |db: Db| {
            let ((secret, hash), now) = (new_secret(), db.now());
            // The link's row becomes the cookie's, so only one browser can have it.
            let spend = "UPDATE credentials SET hash = ?2, kind = 'cookie', created_at = ?3, expires_at = ?4
                WHERE hash = ?1 AND kind = 'link' AND expires_at > ?3";
            let spend = sql!(spend, link, &hash, now, after(now, lifetime));
            Ok(is_stored_by(&db, spend, &hash).await?.then_some(secret))
        })
        .await
    }

    /// What a token or a cookie stands for, if it is valid.
    pub async fn authenticate(&self, secret: &str) -> Result<Option<Credential>> {
        let hash = sha256_hex(secret);
        self.administer("check a token", async |db: Db| {
            let find = sql!(format!("{SELECT_VALID} AND hash = ?2"), db.now(), hash);
            let mut found = db.rows_with(Access::Lookup, find).await?;
            found.first_mut().map(read).transpose()
        })
        .await
    }

    /// Whether a token, a link or a cookie was revoked or signed out, as opposed to never known.
    pub async fn was_revoked(&self, secret: &str) -> Result<bool> {
        let hash = sha256_hex(secret);
        self.administer("check a token", async |db: Db| {
            let never = sql!(format!("SELECT 1 WHERE {NEVER_ENDED}"), hash);
            Ok(db.rows(never).await?.is_empty())
        })
        .await
    }

    /// The valid tokens and cookies, oldest first.
    pub async fn credentials(&self) -> Result<Vec<Credential>> {
        self.administer("list tokens", async |db: Db| {
            let all = sql!(
                format!("{SELECT_VALID} ORDER BY created_at, name"),
                db.now()
            );
            db.rows(all).await?.iter_mut().map(read).collect()
        })
        .await
    }

    /// Ends every token, link and cookie of this name, and tells all servers.
    pub async fn revoke(&self, name: &str) -> Result<()> {
        let name = name.to_owned();
        self.administer("revoke a token", async move |db: Db| {
            let named = sql!("SELECT 1 FROM credentials WHERE name = ?1", &name);
            if db.rows(named).await?.is_empty() {
                return Err(Error::Invalid(format!("there is no token named {name:?}")));
            }
            end(&db, "name = ?1", &name).await
        })
        .await
    }

    /// Ends one cookie.
    pub async fn sign_out(&self, cookie: &str) -> Result<()> {
        let hash = sha256_hex(cookie);
        let end = async move |db| end(&db, "hash = ?1 AND kind = 'cookie'", &hash).await;
        self.administer("sign out", end).await
    }
}

/// What [`read`] takes, and then the hash.
pub(crate) const SELECT_VALID: &str =
    "SELECT name, role, kind, created_at, expires_at, project, from_token, hash
    FROM credentials WHERE kind <> 'link' AND (expires_at IS NULL OR expires_at > ?1)";
/// The condition that the hash `?1` was never revoked or signed out.
const NEVER_ENDED: &str =
    "NOT EXISTS (SELECT 1 FROM memos WHERE request_id = '' AND memos.name = 'ended ' || ?1)";

impl Credential {
    /// Whether it proves its name, so that a person's votes count under a rule. A token does, and so
    /// does a browser that a token signed in. The owner can make a link for any name, which does not.
    pub fn is_vouched(&self) -> bool {
        self.kind == CredentialKind::Token || self.from_token
    }

    /// Whether its holder can see the requests of this asker.
    pub fn sees(&self, asker: &Asker) -> bool {
        Principal::of(self).sees(asker)
    }
}

/// A secret and its hash. 192 random bits cannot be guessed, so a fast hash with no salt is enough.
fn new_secret() -> (String, String) {
    let secret = format!("hr_{}", random_hex::<24>());
    let hash = sha256_hex(&secret);
    (secret, hash)
}

/// Runs a write, and says whether the hash is there after it, which holds if it was sent twice too.
async fn is_stored_by(db: &Db, write: Sql, hash: &str) -> Result<bool> {
    let mut batch = Batch::new(Access::Write);
    batch.push(write);
    let stored = batch.push(sql!("SELECT 1 FROM credentials WHERE hash = ?1", hash));
    Ok(db.run(batch).await?.any(stored))
}

/// Removes credentials. A memo of each stays, so that no import of an older backup brings it back.
async fn end(db: &Db, condition: &str, value: &str) -> Result<()> {
    let mut batch = Batch::new(Access::Write);
    let note = format!(
        "INSERT INTO memos SELECT '', 'ended ' || hash, '' FROM credentials WHERE {condition} ON CONFLICT DO NOTHING"
    );
    batch.push(sql!(note, value));
    batch.push(sql!(
        format!("DELETE FROM credentials WHERE {condition}"),
        value
    ));
    batch.push(sql!("UPDATE epochs SET credentials = credentials + 1"));
    batch.announce();
    db.run(batch).await.map(drop)
}

/// Adds it, unless it was ended here or another token has its name.
pub(crate) fn insert(hash: &str, credential: &Credential) -> Sql {
    sql!(
        format!(
            "INSERT INTO credentials (hash, name, role, kind, created_at, expires_at, project, from_token)
             SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8 WHERE {NEVER_ENDED} ON CONFLICT DO NOTHING"
        ),
        hash,
        &credential.name,
        credential.role.to_string(),
        credential.kind.to_string(),
        credential.created_at,
        credential.expires_at,
        credential.project.as_ref().map(Glob::as_str),
        credential.from_token
    )
}

/// Whether only its name would keep it from being added.
pub(crate) async fn has_namesake(db: &Db, hash: &str, credential: &Credential) -> Result<bool> {
    let other = format!(
        "SELECT 1 FROM credentials WHERE kind = 'token' AND name = ?2 AND hash <> ?1 AND {NEVER_ENDED}"
    );
    Ok(credential.kind == CredentialKind::Token
        && !db
            .rows(sql!(other, hash, &credential.name))
            .await?
            .is_empty())
}

pub(crate) fn read(row: &mut Row) -> Result<Credential> {
    Ok(Credential {
        name: row.next()?,
        role: row.next_name()?,
        kind: row.next_name()?,
        created_at: row.next()?,
        expires_at: row.next()?,
        project: row.next()?,
        from_token: row.next()?,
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
