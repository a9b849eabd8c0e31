//! Who acts through a handle on the inbox, and what they may see and do. Every such rule is here.

use std::sync::Arc;

use handraise::{Kind, Via};

use crate::backend::Memory;
use crate::record::check_name;
use crate::{
    Asker, Credential, CredentialKind, Error, Glob, Person, Query, Record, Result, Role, Surface,
};

#[derive(Clone, Debug)]
pub(crate) enum Principal {
    /// Whoever can open the store itself.
    Owner,
    /// The holder of a person's token, or a browser that is signed in.
    Person {
        name: Arc<str>,
        is_browser: bool,
        is_vouched: bool,
        project: Option<Glob>,
    },
    /// The holder of an agent's token.
    Agent {
        name: Arc<str>,
        project: Option<Glob>,
    },
    /// A server's client. The server knows its name, and holds it to what that name may see.
    #[cfg_attr(not(feature = "remote"), allow(dead_code))]
    Client { role: Role, voter: Option<Arc<str>> },
}

/// What not everyone may do. Anyone may wait for and collect what they can see.
#[derive(Clone, Copy)]
pub(crate) enum Action<'a> {
    /// Make a request as this asker.
    Ask(&'a Asker),
    /// Answer, decline, keep drafts, manage remembered answers or stand for a surface.
    ActForPerson,
    /// Read or set the switch that makes the agents of every project wait.
    SwitchAway,
    /// Take back a request of this asker.
    Withdraw(&'a Asker),
    /// Make a link that signs a browser in.
    SignIn,
    /// Look after the inbox itself. The text goes on from "a token cannot".
    Administer(&'a str),
}

impl Principal {
    pub(crate) fn of(credential: &Credential) -> Self {
        let (name, project) = (credential.name.as_str().into(), credential.project.clone());
        match credential.role {
            Role::Agent => Self::Agent { name, project },
            Role::Person => Self::Person {
                name,
                is_browser: credential.kind != CredentialKind::Token,
                is_vouched: credential.is_vouched(),
                project,
            },
        }
    }

    /// Gives `other` where that gains no right, and otherwise stays as it is.
    pub(crate) fn narrowed_to(&self, other: Self) -> Self {
        match (self, other) {
            (Self::Owner, other) => other,
            (Self::Person { .. } | Self::Client { .. }, Self::Agent { name, project }) => {
                let project = self.project().cloned().or(project);
                Self::Agent { name, project }
            }
            _ => self.clone(),
        }
    }

    pub(crate) fn permit(&self, action: Action<'_>) -> Result<()> {
        let is_agent = match self {
            Self::Client { role, .. } => *role == Role::Agent,
            _ => self.only_agent().is_some(),
        };
        let refusal = match (action, self.project()) {
            (Action::Ask(Asker { project, .. }), Some(glob)) if !glob.matches(project) => {
                let asked = match project.is_empty() {
                    true => "names no project".to_owned(),
                    false => format!("is from the project {project:?}"),
                };
                &format!("this token is only for the projects {glob}, but the call {asked}")
            }
            (Action::ActForPerson | Action::SwitchAway, _) if is_agent => {
                "an agent token cannot answer or act for a person: use a person token"
            }
            (Action::SwitchAway, Some(glob)) => &format!(
                "away holds for every project, and this token is only for the projects {glob}"
            ),
            // The result would say that the agent took it back.
            (Action::Withdraw(asker), _) if self.name().is_some_and(|it| it != asker.agent) => {
                "only its asker can withdraw a request: decline it instead"
            }
            (Action::SignIn, _) if is_agent => {
                "an agent's token cannot make a sign-in link: use a person's"
            }
            // A stolen cookie could otherwise renew itself for ever.
            (Action::SignIn, _) if self.is_browser() => {
                "a browser cannot make sign-in links: run `handraise open`"
            }
            (Action::Administer(operation), _) if !matches!(self, Self::Owner) => &format!(
                "a token cannot {operation}: do that where the server runs, on its own inbox"
            ),
            _ => return Ok(()),
        };
        Err(Error::Forbidden(refusal.to_owned()))
    }

    fn is_browser(&self) -> bool {
        matches!(self, Self::Person { is_browser, .. } if *is_browser)
    }

    /// The name under which it asks and answers, where it is not free to choose one.
    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Person { name, .. } | Self::Agent { name, .. } => Some(name),
            Self::Owner | Self::Client { .. } => None,
        }
    }

    /// Its name, where a token proves that it is that person's.
    pub(crate) fn voter(&self) -> Option<&str> {
        match self {
            Self::Person { is_vouched, .. } if *is_vouched => self.name(),
            Self::Client { role, voter } if *role == Role::Person => voter.as_deref(),
            _ => None,
        }
    }

    /// The person for whom it acts when it claims to act for `claimed`.
    pub(crate) fn person_name<'a>(&'a self, claimed: &'a str) -> Result<&'a str> {
        self.permit(Action::ActForPerson)?;
        let name = self.name().unwrap_or(claimed);
        check_name("the person's name", name)?;
        Ok(name)
    }

    /// Who a result names when this principal settles a request as `claimed`. Only the owner can
    /// vouch for a name of its choice, as it does for a chat account that its config lists.
    pub(crate) fn person(&self, claimed: &Person) -> Result<Person> {
        let via = match self.is_browser() {
            true => Via::Web,
            false => claimed.via,
        };
        let person = Person::new(self.person_name(&claimed.name)?, via);
        let voter = match self {
            Self::Owner => claimed.voter(),
            _ => self.voter(),
        };
        match voter == Some(&person.name) {
            true => Ok(person.vouched()),
            false => Ok(person),
        }
    }

    /// The one agent whose requests it can see, or none if it can see those of all.
    pub(crate) fn only_agent(&self) -> Option<&str> {
        match self {
            Self::Agent { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The projects that it is limited to.
    pub(crate) fn project(&self) -> Option<&Glob> {
        match self {
            Self::Person { project, .. } | Self::Agent { project, .. } => project.as_ref(),
            Self::Owner | Self::Client { .. } => None,
        }
    }

    pub(crate) fn sees_everything(&self) -> bool {
        self.only_agent().is_none() && self.project().is_none()
    }

    pub(crate) fn sees_agent(&self, agent: &str) -> bool {
        self.only_agent().is_none_or(|own| own == agent)
    }

    pub(crate) fn sees(&self, asker: &Asker) -> bool {
        self.sees_agent(&asker.agent) && self.project().is_none_or(|it| it.matches(&asker.project))
    }

    /// A form's surface holds the id of its request, which may be of any project.
    pub(crate) fn sees_surface(&self, surface: &Surface) -> bool {
        self.sees_everything() || !matches!(surface, Surface::Form(_))
    }

    /// Whether others may rely on a person being there. A live inbox keeps the page from opening
    /// for any request, so one that shows only some projects must not count.
    pub(crate) fn stands_for(&self, surface: &Surface) -> bool {
        self.sees_everything() || *surface != Surface::Inbox
    }

    /// Whether a result's secrets are its to have. A browser only ever answers, whatever its name.
    pub(crate) fn is_asker(&self, asker: &Asker) -> bool {
        !self.is_browser() && self.name().is_none_or(|name| name == asker.agent)
    }

    /// The query within what it can see, or none if it is for another agent's requests.
    pub(crate) fn narrow(&self, query: &Query) -> Option<Query> {
        let mut query = query.clone();
        query.agent = (query.agent).or_else(|| self.only_agent().map(str::to_owned));
        query.within = self.project().cloned();
        let can_fit = query.agent.as_deref().is_none_or(|it| self.sees_agent(it));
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
