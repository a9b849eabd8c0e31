//! Who acts through a handle on the inbox, and what they may see and do. Every such rule is here.

use std::sync::Arc;

use handraise::{Kind, Via};

use crate::backend::Memory;
use crate::record::check_name;
use crate::{Asker, Credential, CredentialKind, Error, Person, Query, Record, Result, Role};

#[derive(Clone, Debug)]
pub(crate) enum Principal {
    /// Whoever can open the store itself.
    Owner,
    /// The holder of a person's token, or a browser that is signed in.
    Person { name: Arc<str>, is_browser: bool },
    /// The holder of an agent's token.
    Agent { name: Arc<str> },
    /// A server's client. The server knows its name, and holds it to what that name may see.
    #[cfg_attr(not(feature = "remote"), allow(dead_code))]
    Client(Role),
}

/// What not everyone may do. Anyone may ask, and may wait for and collect what they can see.
#[derive(Clone, Copy)]
pub(crate) enum Action<'a> {
    /// Answer, decline, keep drafts, manage remembered answers, stand for a surface or switch away.
    ActForPerson,
    /// Take back a request of this asker.
    Withdraw(&'a Asker),
    /// Make a link that signs a browser in.
    SignIn,
    /// Look after the inbox itself. The text goes on from "a token cannot".
    Administer(&'a str),
}

impl Principal {
    pub(crate) fn of(credential: &Credential) -> Self {
        let name = credential.name.as_str().into();
        let is_browser = credential.kind != CredentialKind::Token;
        match credential.role {
            Role::Agent => Self::Agent { name },
            Role::Person => Self::Person { name, is_browser },
        }
    }

    /// Gives `other` where that gains no right, and otherwise stays as it is.
    pub(crate) fn narrowed_to(&self, other: Self) -> Self {
        match (self, &other) {
            (Self::Owner, _) | (Self::Person { .. } | Self::Client(_), Self::Agent { .. }) => other,
            _ => self.clone(),
        }
    }

    pub(crate) fn permit(&self, action: Action<'_>) -> Result<()> {
        let is_agent = matches!(self, Self::Agent { .. } | Self::Client(Role::Agent));
        let is_browser = matches!(self, Self::Person { is_browser, .. } if *is_browser);
        let refusal = match action {
            Action::ActForPerson if is_agent => {
                "an agent token cannot answer or act for a person: use a person token"
            }
            // The result would say that the agent took it back.
            Action::Withdraw(asker) if self.name().is_some_and(|name| name != asker.agent) => {
                "only its asker can withdraw a request: decline it instead"
            }
            Action::SignIn if is_agent => {
                "an agent's token cannot make a sign-in link: use a person's"
            }
            // A stolen cookie could otherwise renew itself for ever.
            Action::SignIn if is_browser => {
                "a browser cannot make sign-in links: run `handraise open`"
            }
            Action::Administer(operation) if !matches!(self, Self::Owner) => &format!(
                "a token cannot {operation}: do that where the server runs, on its own inbox"
            ),
            _ => return Ok(()),
        };
        Err(Error::Forbidden(refusal.to_owned()))
    }

    /// The name under which it asks and answers, where it is not free to choose one.
    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Person { name, .. } | Self::Agent { name } => Some(name),
            Self::Owner | Self::Client(_) => None,
        }
    }

    /// The person for whom it acts when it claims to act for `claimed`.
    pub(crate) fn person_name<'a>(&'a self, claimed: &'a str) -> Result<&'a str> {
        self.permit(Action::ActForPerson)?;
        let name = self.name().unwrap_or(claimed);
        check_name("the person's name", name)?;
        Ok(name)
    }

    /// Who a result names when this principal settles a request as `claimed`.
    pub(crate) fn person(&self, claimed: &Person) -> Result<Person> {
        let via = match self {
            Self::Person { is_browser, .. } if *is_browser => Via::Web,
            _ => claimed.via,
        };
        Ok(Person::new(self.person_name(&claimed.name)?, via))
    }

    /// The one agent whose requests it can see, or none if it can see them all.
    pub(crate) fn only_agent(&self) -> Option<&str> {
        match self {
            Self::Agent { name } => Some(name),
            _ => None,
        }
    }

    pub(crate) fn sees(&self, agent: &str) -> bool {
        self.only_agent().is_none_or(|own| own == agent)
    }

    /// Whether a result's secrets are its to have. A browser only ever answers, whatever its name.
    pub(crate) fn is_asker(&self, asker: &Asker) -> bool {
        let is_browser = matches!(self, Self::Person { is_browser, .. } if *is_browser);
        !is_browser && self.name().is_none_or(|name| name == asker.agent)
    }

    /// The query within what it can see, or none if nothing that it can see fits the query.
    pub(crate) fn narrow(&self, query: &Query) -> Option<Query> {
        let mut query = query.clone();
        query.agent = (query.agent).or_else(|| self.only_agent().map(str::to_owned));
        let can_fit = query.agent.as_deref().is_none_or(|agent| self.sees(agent));
        can_fit.then_some(query)
    }

    /// Reusing an answer shows it to the asker, so an agent gets only what it was told itself.
    pub(crate) fn memory(&self) -> Memory {
        match self.only_agent() {
            Some(_) => Memory::OfAgent,
            None => Memory::OfProject,
        }
    }
}

/// Refuses the answer to an approval in a command that its asker, one of `agents`, has started.
pub(crate) fn permit_answer_from_inside(agents: &[Arc<str>], record: &Record) -> Result<()> {
    let asker = &record.asker.agent;
    if record.request.kind == Kind::Approval && agents.iter().any(|agent| **agent == **asker) {
        return Err(Error::Forbidden(format!(
            "this was run from inside {asker}, which may not answer its own approval: a person must answer it in another terminal, on the page or in chat"
        )));
    }
    Ok(())
}
