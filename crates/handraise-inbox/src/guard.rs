//! Being there: an asker, a surface or a claim that ends with its guard or its process.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use crate::backend::Backend;
use crate::{Inbox, Result, random_hex};

/// A place where a person can see requests now.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Surface {
    /// A live inbox, in a terminal or on an open page.
    Inbox,
    /// A server at this URL, whether or not its page is open.
    Server(String),
    /// A form or a host's dialog for the request with this id.
    Form(String),
}

/// Keeps a surface shown or a claim held, until it is dropped or its process ends.
#[must_use = "it ends when it is dropped"]
pub struct Guard {
    backend: Arc<dyn Backend>,
    pub(crate) holder: Holder,
    released: AtomicBool,
}

#[derive(Clone, Debug)]
pub(crate) struct Holder {
    pub(crate) id: String,
    pub(crate) holding: Holding,
}

#[derive(Clone, Debug)]
pub(crate) enum Holding {
    Session(String),
    Surface(Surface),
    Claim(String),
}

/// Who is around.
impl Inbox {
    /// Says that a person can see requests at `surface`, for as long as the guard lives. A live
    /// inbox counts only if the handle sees every project.
    pub async fn show(&self, surface: Surface) -> Result<Guard> {
        self.check_can_answer()?;
        if let Surface::Form(id) = &surface {
            self.check_visible(id).await?;
        }
        let counts = self.principal.stands_for(&surface);
        let guard = Guard::new(Arc::clone(&self.backend), Holding::Surface(surface));
        if counts {
            guard.hold().await?;
        }
        Ok(guard)
    }

    /// The surfaces of all running processes. An agent's handle sees none.
    pub async fn surfaces(&self) -> Result<Vec<Surface>> {
        let mut surfaces = match self.can_answer() {
            true => self.backend.surfaces().await?,
            false => Vec::new(),
        };
        surfaces.retain(|surface| self.principal.sees_surface(surface));
        Ok(surfaces)
    }
}

impl Guard {
    pub(crate) fn new(backend: Arc<dyn Backend>, holding: Holding) -> Self {
        let holder = Holder {
            id: random_hex::<16>(),
            holding,
        };
        Self {
            backend,
            holder,
            released: AtomicBool::new(false),
        }
    }

    /// Whether it still holds. Another can take a claim while this process is cut off from its
    /// database, so ask before each piece of work that needs it.
    pub async fn is_held(&self) -> bool {
        self.hold().await.unwrap_or(false)
    }

    /// Ends it, and returns once others can see that.
    pub async fn release(self) {
        self.leave().await;
    }

    /// Takes it or renews it, and says whether it could: a claim may be held by another.
    pub(crate) async fn hold(&self) -> Result<bool> {
        self.backend.hold(&self.holder).await
    }

    pub(crate) async fn leave(&self) {
        leave(&*self.backend, &self.holder).await;
        self.released.store(true, Ordering::Relaxed);
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // With no runtime the process is ending, and that ends its presence too.
        if let (false, Ok(runtime)) = (
            *self.released.get_mut(),
            tokio::runtime::Handle::try_current(),
        ) {
            let (backend, holder) = (Arc::clone(&self.backend), self.holder.clone());
            runtime.spawn(async move { leave(&*backend, &holder).await });
        }
    }
}

async fn leave(backend: &dyn Backend, holder: &Holder) {
    if let Err(error) = backend.leave(holder).await {
        tracing::debug!("{error}");
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Guard").field(&self.holder.holding).finish()
    }
}
