//! What a rule makes of a call, and which earlier requests may stand for a call that is under one.

use std::borrow::Cow;

use handraise::Call;
use jiff::Timestamp;

use crate::rules::is_party;
use crate::{Error, NewRequest, Result, Rules, Ruling};

/// The call as it is stored under this rule. Several people must allow the very same action, so none
/// of them can edit it.
pub(super) fn fit<'a>(call: &'a Call, rule: Option<&Ruling>) -> Cow<'a, Call> {
    let mut call = Cow::Borrowed(call);
    if let Some(Ruling { name, quorum, .. }) = rule.filter(|rule| rule.quorum > 1)
        && call.request.action.as_ref().is_some_and(|it| it.editable)
    {
        let call = call.to_mut();
        (call.request.action.iter_mut()).for_each(|action| action.editable = false);
        call.repairs.push(format!(
            "`action.editable` is true, but the rule {name:?} needs {quorum} people to allow the same action, so it was ignored"
        ));
    }
    call
}

/// Whether a request with the stamp `earlier` may stand for a call that would now get `present`. It
/// must need as many votes, and take them from nobody else.
pub(super) fn is_strict_enough(earlier: Option<&Ruling>, present: Option<&Ruling>) -> bool {
    let (Some(earlier), Some(present)) = (earlier, present) else {
        return present.is_none();
    };
    earlier.quorum >= present.quorum
        && (earlier.people.iter()).all(|name| present.people.contains(name))
        && (earlier.names()).all(|name| present.names().any(|it| it == name))
}

/// Whether this stamp is all that the call itself asks for: the rule that it demands, with no vote
/// for whoever wants it.
pub(super) fn serves(stamp: Option<&Ruling>, new: &NewRequest) -> bool {
    let request = &new.call.request;
    let mut voters = stamp.into_iter().flat_map(Ruling::names);
    (request.rule.as_ref()).is_none_or(|demanded| stamp.is_some_and(|it| it.name == *demanded))
        && !voters.any(|name| is_party(name, &new.asker, request))
}

/// Refuses the call whose key names the request `id`, if that would take it round the present rules.
pub(super) fn check_key(
    new: &NewRequest,
    id: &str,
    earlier: Option<&Ruling>,
    rules: &Rules,
    now: Timestamp,
) -> Result<()> {
    // A request that is under the rule which the call demands meets that demand, even if the rule has gone.
    let mut request = new.call.request.clone();
    (request.rule).take_if(|demanded| earlier.is_some_and(|rule| rule.name == *demanded));
    match rules.stamp(&new.asker, &request, now)? {
        Some(present) if !is_strict_enough(earlier, Some(&present)) => {
            let then = earlier.map_or("under no rule", |_| "with other voters or a lower quorum");
            Err(Error::Invalid(format!(
                "this call is under the rule {:?}, but its key belongs to request {id}, which was asked {then}: use a new key",
                present.name
            )))
        }
        _ => Ok(()),
    }
}
