//! A question's options, with their labels cleaned of marks, numbers and repeats.

use std::collections::HashSet;
use std::iter::zip;

use serde_json::Value;

use super::field::Field;
use super::fields::{Fields, Names};
use super::labels::{without_counter, without_mark};
use super::marks::Marked;
use super::mending::{self, Licence};
use super::option::{self, ReadOption};
use super::repairs::Repairs;
use super::{Refusal, marks, shapes};
use crate::Choice;
use crate::text::excerpt;

pub(super) const OPTIONS: Names = Names(
    &["options", "follow_up", "predefined_options"],
    &["choices", "suggestions", "enum"],
);

#[derive(Default)]
pub(super) struct Options {
    all: Vec<ReadOption>,
    /// Whether letters were taken off the labels.
    pub(super) were_lettered: bool,
}

pub(super) fn read(
    list: &Field,
    question: &mut Fields,
    repairs: &mut Repairs,
) -> Result<Options, Refusal> {
    let mut options = Options::default();
    let items = shapes::list_of(list, repairs)?;
    let licence = repairs.licence();
    if would_merge(&items, licence) {
        repairs.set_licence(Licence::Verbatim);
    }
    for (position, value) in items.iter().enumerate() {
        let item = Field::new(format!("{}[{position}]", list.path), value);
        match option::read(&item, position, question, repairs)? {
            Some(option) => options.all.push(option),
            None => repairs.add(&item.path, "is blank", "it was left out")?,
        }
    }
    repairs.set_licence(licence);
    // Each cleaning can uncover work for the others, as in "1. 1. Yes (Recommended)".
    options.strip_marks();
    while options.strip_numbers(&list.path, repairs)?
        | options.strip_other_marks(&list.path, repairs)?
        | options.resolve_repeats(&list.path, repairs)?
    {
        options.strip_marks();
    }
    if options.all.iter().filter(|option| option.marked).count() > 1 {
        options.keep_further_marks_in_descriptions();
    }
    Ok(options)
}

/// Whether mending would make two labels the same. Their tags or escapes are then the very choice.
fn would_merge(items: &[Value], licence: Licence) -> bool {
    let sent = HashSet::<_>::from_iter(items.iter().filter_map(option::label_as_sent));
    let count = |licence| {
        let labels = sent.iter().map(|(key, label)| {
            let label = mending::mended(key, label, licence);
            without_mark(&label).unwrap_or(&label).trim().to_owned()
        });
        HashSet::<_>::from_iter(labels).len()
    };
    count(licence) < count(Licence::Verbatim)
}

impl Options {
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub(super) fn fill_if_empty(&mut self, labels: [&str; 2]) {
        if self.all.is_empty() {
            for (position, label) in labels.into_iter().enumerate() {
                self.all.push(ReadOption::new(label.to_owned(), position));
            }
        }
    }

    /// The first option that is marked as recommended.
    pub(super) fn marked(&self) -> Option<usize> {
        self.all.iter().position(|option| option.marked)
    }

    /// The option whose description alone says that it is recommended. If several do, each is good
    /// for something, and none is the model's choice.
    pub(super) fn described_as_marked(
        &self,
        repairs: &mut Repairs,
    ) -> Result<Option<usize>, Refusal> {
        let is_marked = |index: &usize| {
            self.all[*index]
                .choice
                .description
                .as_deref()
                .is_some_and(marks::is_in_description)
        };
        if repairs.licence() == Licence::Verbatim {
            return Ok(None);
        }
        let [index] = Vec::from_iter((0..self.all.len()).filter(is_marked))[..] else {
            return Ok(None);
        };
        let fault = format!(
            "recommends {:?} only in its description",
            excerpt(self.label(index))
        );
        repairs.add("", fault, "`recommended` was set")?;
        Ok(Some(index))
    }

    /// The option that stood at this position in the call.
    pub(super) fn written_at(&self, position: usize) -> Option<usize> {
        self.all
            .iter()
            .position(|option| option.positions.contains(&position))
    }

    /// The option that has this label, as read or as written, or else this id.
    pub(super) fn named(&self, name: &str) -> Option<usize> {
        let name = name.trim();
        let find = |matches: &dyn Fn(&ReadOption) -> bool| self.all.iter().position(matches);
        find(&|option| option.choice.label == name)
            .or_else(|| find(&|option| option.written.trim() == name))
            .or_else(|| find(&|option| option.choice.label.eq_ignore_ascii_case(name)))
            .or_else(|| find(&|option| Some(&*option.choice.label) == without_mark(name)))
            .or_else(|| find(&|option| option.ids.iter().any(|id| id == name)))
    }

    pub(super) fn label(&self, index: usize) -> &str {
        &self.all[index].choice.label
    }

    /// The options as read, and their labels as written.
    pub(super) fn into_parts(self) -> (Vec<Choice>, Vec<String>) {
        self.all
            .into_iter()
            .map(|option| (option.choice, option.written))
            .unzip()
    }

    fn strip_marks(&mut self) {
        for option in &mut self.all {
            while let Some(length) = without_mark(&option.choice.label).map(str::len) {
                option.choice.label.truncate(length);
                option.marked = true;
            }
        }
    }

    /// Takes off the marks that no dialect prescribes. A reason in one joins the description.
    fn strip_other_marks(&mut self, path: &str, repairs: &mut Repairs) -> Result<bool, Refusal> {
        if repairs.licence() == Licence::Verbatim {
            return Ok(false);
        }
        let marks = self.marks_that_count();
        let changed = !marks.is_empty();
        for (index, marked) in marks {
            let option = &mut self.all[index];
            let fault = format!(
                "has a mark of recommendation in {:?}",
                excerpt(&option.choice.label)
            );
            repairs.add(
                path,
                fault,
                format_args!("the label is {:?}", excerpt(&marked.label)),
            )?;
            option.choice.label = marked.label;
            if let Some(reason) = marked.reason {
                option.add_to_description(reason);
            }
            (option.marked, option.has_lost_mark) = (true, true);
        }
        Ok(changed)
    }

    /// A deadline can act on a recommendation, so a guess yields to whatever is surer. A dialect's
    /// own mark comes first, then a bare one. A mark with a reason counts only if it has no rival.
    fn marks_that_count(&self) -> Vec<(usize, Marked)> {
        let labels = Vec::from_iter(self.all.iter().map(|option| &*option.choice.label));
        let found = Vec::from_iter(labels.iter().map(|label| marks::in_label(label, &labels)));
        let has_marked = self.marked().is_some();
        let is_alone = found.iter().flatten().count() == 1;
        let counts = |index: usize, mark: &Marked| {
            let others = || (0..labels.len()).filter(|other| *other != index);
            let label = without_mark(&mark.label).unwrap_or(&mark.label);
            let is_same = |other: usize| {
                labels[other] == label || found[other].as_ref().is_some_and(|it| it.label == label)
            };
            let is_described = |other: usize| {
                let description = self.all[other].choice.description.as_deref();
                description.is_some_and(marks::may_be_in)
            };
            let is_surest = || match has_marked {
                true => self.all[index].marked,
                false => {
                    mark.reason.is_none()
                        || is_alone && !mark.warns() && !others().any(is_described)
                }
            };
            !self.all[index].has_lost_mark && is_surest() && !others().any(is_same)
        };
        let marks =
            (found.iter().enumerate()).filter_map(|(index, mark)| Some((index, mark.clone()?)));
        marks.filter(|(index, mark)| counts(*index, mark)).collect()
    }

    /// A question has one recommendation, but the person should still read of the others.
    fn keep_further_marks_in_descriptions(&mut self) {
        for option in self.all.iter_mut().filter(|option| option.marked).skip(1) {
            option.choice.description = Some(match option.choice.description.take() {
                Some(description) => format!("{description} (also recommended)"),
                None => "Also recommended".to_owned(),
            });
        }
    }

    /// Surfaces number the options themselves. Only a complete 1, 2, 3 or a, b, c is numbering.
    fn strip_numbers(&mut self, path: &str, repairs: &mut Repairs) -> Result<bool, Refusal> {
        if self.all.len() < 2 || !repairs.are_allowed() {
            return Ok(false);
        }
        let mut starts = vec![0; self.all.len()];
        loop {
            let after_counter = |(index, option): (usize, &ReadOption)| {
                let label = &option.choice.label;
                Some(label.len() - without_counter(&label[starts[index]..], index)?.len())
            };
            match self.all.iter().enumerate().map(after_counter).collect() {
                Some(next) => starts = next,
                None => break,
            }
        }
        let rests: HashSet<_> = zip(&self.all, &starts)
            .map(|(option, &start)| &option.choice.label[start..])
            .collect();
        if starts[0] == 0 || rests.len() < self.all.len() {
            return Ok(false);
        }
        self.were_lettered |= self.all[0].choice.label[..starts[0]].contains(['a', 'A']);
        for (option, start) in self.all.iter_mut().zip(starts) {
            option.choice.label.drain(..start);
        }
        repairs.add(path, "has numbered labels", "the numbers were taken off")?;
        Ok(true)
    }

    /// The same option twice is one. Two that differ under one label must both stay choosable.
    fn resolve_repeats(&mut self, path: &str, repairs: &mut Repairs) -> Result<bool, Refusal> {
        let mut changed = false;
        let mut index = 0;
        while index < self.all.len() {
            let label = self.all[index].choice.label.clone();
            let Some(first) = self.all[..index]
                .iter()
                .position(|option| option.choice.label == label)
            else {
                index += 1;
                continue;
            };
            changed = true;
            let fault = format!("has the label {:?} twice", excerpt(&label));
            let (kept, repeat) = (&self.all[first].choice, &self.all[index].choice);
            let differ =
                |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
            if differ(&kept.description, &repeat.description)
                || differ(&kept.preview, &repeat.preview)
                || kept.attachments != repeat.attachments
                || kept.is_granting() != repeat.is_granting()
            {
                let is_free =
                    |name: &String| self.all.iter().all(|option| option.choice.label != *name);
                let renamed = (2..)
                    .map(|count| format!("{label} ({count})"))
                    .find(is_free)
                    .unwrap_or_default();
                repairs.add(
                    path,
                    fault,
                    format_args!("the later one is {:?}", excerpt(&renamed)),
                )?;
                self.all[index].written.clone_from(&renamed);
                self.all[index].choice.label = renamed;
            } else {
                repairs.add(path, fault, "it is offered once")?;
                let repeat = self.all.remove(index);
                let kept = &mut self.all[first];
                kept.choice.description =
                    kept.choice.description.take().or(repeat.choice.description);
                kept.choice.preview = kept.choice.preview.take().or(repeat.choice.preview);
                kept.positions.extend(repeat.positions);
                kept.marked |= repeat.marked;
            }
        }
        Ok(changed)
    }
}
