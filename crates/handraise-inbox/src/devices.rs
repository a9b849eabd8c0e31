//! The browsers that take Web Push. Each belongs to a cookie, so whatever ends that ends its pushes.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::credentials::{self, SELECT_VALID};
use crate::local::Db;
use crate::store::{Access, Batch, Row, sql};
use crate::{Credential, Error, Inbox, Result, sha256_hex};

/// A sender does work for each device, so a person keeps only this many, the newest.
const MOST_OF_A_PERSON: i64 = 10;

/// A signed-in browser that takes Web Push.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Device {
    /// The person whose name it is signed in under.
    pub name: String,
    /// When it subscribed.
    pub added_at: Timestamp,
    /// Its cookie, which says what it may see and until when.
    pub credential: Credential,
    /// How to reach it.
    pub subscription: PushSubscription,
}

/// A browser's subscription to Web Push, as its Push API gives it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PushSubscription {
    /// The URL at the browser's push service.
    pub endpoint: String,
    /// What messages are encrypted with.
    pub keys: PushKeys,
    /// Whether the browser allows a push that only takes a notification away.
    #[serde(default)]
    pub can_retract: bool,
}

/// A browser's keys, in base64url.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct PushKeys {
    /// Its public key.
    pub p256dh: String,
    /// Its authentication secret.
    pub auth: String,
}

/// Devices are the owner's business, and are in no export.
impl Inbox {
    /// The devices that are still signed in, oldest first.
    pub async fn devices(&self) -> Result<Vec<Device>> {
        let all = async |db| select(&db, None).await;
        self.administer("list devices", all).await
    }

    /// The device that is signed in with this cookie.
    pub async fn device(&self, cookie: &str) -> Result<Option<Device>> {
        let hash = sha256_hex(cookie);
        let one = async |db| Ok(select(&db, Some(hash)).await?.pop());
        self.administer("find a device", one).await
    }

    /// Gives a cookie this subscription, in place of any that it had.
    pub async fn add_device(&self, cookie: &str, subscription: &PushSubscription) -> Result<()> {
        let (hash, endpoint) = (sha256_hex(cookie), subscription.endpoint.clone());
        let subscription = serde_json::json!(subscription).to_string();
        self.administer("add a device", async move |db: Db| {
            let (mut batch, now) = (Batch::new(Access::Write), db.now());
            batch.take_turns("devices");
            let add = "INSERT INTO devices SELECT hash, ?2, ?3, ?4 FROM credentials
                WHERE hash = ?1 AND kind = 'cookie' ON CONFLICT (cookie) DO UPDATE
                SET added_at = excluded.added_at, endpoint = excluded.endpoint, subscription = excluded.subscription";
            let added = batch.push(sql!(add, &hash, now, &endpoint, subscription));
            // A browser that signs in again leaves its former cookie behind.
            let former = "DELETE FROM devices WHERE cookie <> ?1 AND endpoint =
                (SELECT endpoint FROM devices WHERE cookie = ?1)";
            batch.push(sql!(former, &hash));
            let ended_or_surplus = "DELETE FROM devices WHERE cookie NOT IN (
                SELECT cookie FROM (
                    SELECT cookie, row_number() OVER (PARTITION BY name ORDER BY added_at DESC) AS place
                    FROM devices JOIN credentials ON hash = cookie WHERE expires_at > ?1
                ) AS ranked WHERE place <= ?2)";
            batch.push(sql!(ended_or_surplus, now, MOST_OF_A_PERSON));
            db.run(batch).await?.any(added).then_some(()).ok_or_else(|| {
                Error::Forbidden("only a signed-in browser can take Web Push, and no token".to_owned())
            })
        })
        .await
    }

    /// Ends the subscription with this endpoint. Its browser stays signed in.
    pub async fn remove_device(&self, endpoint: &str) -> Result<()> {
        let remove = sql!("DELETE FROM devices WHERE endpoint = ?1", endpoint);
        let remove = async |db: Db| db.write(Access::Write, remove).await.map(drop);
        self.administer("remove a device", remove).await
    }

    /// The key with which all servers of this inbox sign pushes. If there is none, it becomes `new`.
    pub async fn push_key(&self, new: &str) -> Result<String> {
        let keep = sql!(
            "INSERT INTO push_key VALUES (1, ?1) ON CONFLICT DO NOTHING",
            new
        );
        self.administer("read the key for Web Push", async move |db: Db| {
            loop {
                match db.rows(sql!("SELECT key FROM push_key")).await?.first_mut() {
                    Some(row) => return row.next(),
                    None => db.write(Access::Write, keep.clone()).await?,
                };
            }
        })
        .await
    }
}

/// All devices, or that of the cookie with this hash.
async fn select(db: &Db, hash: Option<String>) -> Result<Vec<Device>> {
    let valid = format!(
        "SELECT added_at, subscription, valid.* FROM ({SELECT_VALID}) AS valid JOIN devices ON cookie = hash"
    );
    let mut select = sql!(valid, db.now());
    if let Some(hash) = hash {
        let hash = select.bind(hash);
        select.append(&format!("WHERE cookie = {hash}"));
    }
    select.append("ORDER BY added_at, cookie");
    let read = |row: &mut Row| {
        let (added_at, subscription) = (row.next()?, row.next_json()?);
        let credential = credentials::read(row)?;
        Ok(Device {
            name: credential.name.clone(),
            added_at,
            credential,
            subscription,
        })
    };
    db.rows(select).await?.iter_mut().map(read).collect()
}

/// Its endpoint and keys are secrets, and stay out of logs.
impl fmt::Debug for PushSubscription {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PushSubscription").finish_non_exhaustive()
    }
}
