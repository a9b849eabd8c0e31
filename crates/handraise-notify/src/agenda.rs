//! When to look at each request. Agents take turns, so that none waits behind another's flood.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;

/// No agent has a blank name, so this queue is for what a person has just asked for.
const PEOPLE: &str = "";

#[derive(Default)]
pub(crate) struct Agenda {
    queues: HashMap<String, Queue>,
    /// The agent and the time under which each request is queued.
    places: HashMap<String, (String, Timestamp)>,
    last_ticket: u64,
}

struct Queue {
    /// Of the agents with something due, the one with the lowest ticket is next.
    ticket: u64,
    /// Each time and id, with whether a digest may stand for what is due then.
    entries: BTreeMap<(Timestamp, String), bool>,
}

impl Agenda {
    pub(crate) fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub(crate) fn insert(&mut self, id: &str, agent: &str, at: Timestamp, is_foldable: bool) {
        self.remove(id);
        let queue = self.queues.entry(agent.to_owned()).or_insert_with(|| {
            self.last_ticket += 1;
            Queue {
                ticket: self.last_ticket,
                entries: BTreeMap::new(),
            }
        });
        queue.entries.insert((at, id.to_owned()), is_foldable);
        self.places.insert(id.to_owned(), (agent.to_owned(), at));
    }

    /// Puts a request before those of every agent, since a person is looking at it.
    pub(crate) fn hurry(&mut self, id: &str) {
        self.insert(id, PEOPLE, Timestamp::MIN, false);
    }

    pub(crate) fn remove(&mut self, id: &str) {
        if let Some((id, (agent, at))) = self.places.remove_entry(id)
            && let Some(queue) = self.queues.get_mut(&agent)
        {
            queue.entries.remove(&(at, id));
        }
    }

    /// Agents keep their places in line, or building the agenda anew would always favour the same one.
    pub(crate) fn clear(&mut self) {
        self.places.clear();
        for queue in self.queues.values_mut() {
            queue.entries.clear();
        }
    }

    /// The request whose turn it is, if any is due. Its agent goes to the back of the line.
    pub(crate) fn take_turn(&mut self, now: Timestamp) -> Option<String> {
        self.queues.retain(|_, queue| !queue.entries.is_empty());
        let (_, queue) = (self.queues.iter_mut())
            .filter(|(_, queue)| queue.first().is_some_and(|(at, _)| *at <= now))
            .min_by_key(|(agent, queue)| (*agent != PEOPLE, queue.ticket))?;
        self.last_ticket += 1;
        queue.ticket = self.last_ticket;
        queue.first().map(|(_, id)| id.clone())
    }

    pub(crate) fn earliest(&self) -> Option<Timestamp> {
        let firsts = self.queues.values().filter_map(Queue::first);
        firsts.map(|(at, _)| *at).min()
    }

    /// The requests of an agent that one digest could stand for now.
    pub(crate) fn foldable(&self, agent: &str, now: Timestamp) -> Vec<String> {
        let entries = self
            .queues
            .get(agent)
            .into_iter()
            .flat_map(|it| &it.entries);
        entries
            .take_while(|((at, _), _)| *at <= now)
            .filter(|(_, is_foldable)| **is_foldable)
            .map(|((_, id), _)| id.clone())
            .collect()
    }
}

impl Queue {
    fn first(&self) -> Option<&(Timestamp, String)> {
        self.entries.keys().next()
    }
}
