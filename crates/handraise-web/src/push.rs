//! What the page needs from whatever sends Web Push, which this crate does not do itself.

use std::fmt::Debug;
use std::panic::RefUnwindSafe;
use std::pin::Pin;

use handraise_inbox::{Error, Inbox, PushSubscription};

/// The sender of Web Push to an inbox's [devices](Inbox::devices).
pub trait PushSender: Debug + RefUnwindSafe + Send + Sync {
    /// The public key that browsers subscribe with, in base64url. None while it is turned off.
    fn key<'a>(
        &'a self,
        inbox: &'a Inbox,
    ) -> Pin<Box<dyn Future<Output = Result<Option<String>, Error>> + Send + 'a>>;

    /// Says why it would not send to this subscription, which is then refused.
    fn check(&self, subscription: &PushSubscription) -> Result<(), String>;
}
