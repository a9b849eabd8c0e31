//! Text that one store takes, every store takes and gives back unchanged.

use handraise::Answer;
use handraise_inbox::{Query, Role};
use serde_json::json;

use crate::world::{World, new, person};

on_every_store!(
    odd_text_comes_back_unchanged,
    the_largest_call_and_answer_fit
);

pub(crate) const ODD: [&str; 6] = [
    "a\0b",
    "a\u{1}0\u{1}1\u{1}\0b",
    "'); DROP TABLE requests; -- ?1 $1 \\",
    "a\u{1b}[31m\u{202e}\r\nb",
    "日本語 👩‍👩‍👧 \u{10ffff}\u{fffe}",
    "a+b%20c&d=#e",
];

async fn odd_text_comes_back_unchanged(world: World) {
    for odd in ODD {
        let (bot, ada) = (
            world.agent(odd).await,
            world.person(&format!("{odd}.")).await,
        );
        let call =
            json!({"context": odd, "questions": [{"question": odd, "options": [odd, "plain"]}]});
        let mut new = new(&call.to_string());
        let asker = &mut new.asker;
        (asker.agent, asker.project) = (odd.to_owned(), odd.to_owned());
        for field in [
            &mut asker.conversation,
            &mut asker.machine,
            &mut asker.folder,
            &mut asker.branch,
            &mut new.key,
        ] {
            *field = Some(odd.to_owned());
        }
        let id = &bot.ask(new.clone()).await.unwrap().record.result.id;
        assert!(bot.ask(new.clone()).await.unwrap().joined);

        let label = &new.call.request.questions[0].options[0].label;
        let answer = Answer::new()
            .select("q1", [label])
            .text("q1", odd)
            .with_note(odd);
        let name = &format!("{odd}.");
        ada.save_draft(id, name, &answer).await.unwrap();
        assert_eq!(ada.draft(id, name).await.unwrap().as_ref(), Some(&answer));
        ada.answer(id, &answer, &person(name)).await.unwrap();

        let mut query = Query::all();
        (query.project, query.search) = (Some(odd.to_owned()), Some(odd.to_owned()));
        let [record] = &*ada.list_all(&query).await.unwrap() else {
            panic!("{odd:?} is not found");
        };
        assert_eq!(
            (&record.call, &record.request, &record.asker),
            (&call, &new.call.request, &new.asker)
        );
        assert_eq!(
            (
                record.result.to_answer(),
                &record.result.by.as_ref().unwrap().name
            ),
            (answer, name)
        );

        world
            .owner
            .owner()
            .unwrap()
            .set_memo(id, odd, Some(odd))
            .await
            .unwrap();
        assert_eq!(
            world.owner.owner().unwrap().memos(odd).await.unwrap(),
            [(id.clone(), odd.to_owned())]
        );
    }
    // The longest name, in text that does not compress, must fit an index's entry.
    let long: String = (0..64).map(|_| handraise::new_id()).collect();
    world.owner.create_token(&long, Role::Agent).await.unwrap();
    world
        .owner
        .create_token(&"\0".repeat(512), Role::Agent)
        .await
        .unwrap();
}

async fn the_largest_call_and_answer_fit(world: World) {
    let text = "é\"".repeat(250_000);
    let call = json!({"context": text, "question": "All read?"}).to_string();
    let bot = world.agent("bot").await;
    let id = bot.ask(new(&call)).await.unwrap().record.result.id;
    world.answer(&id, &Answer::new().text("q1", &text)).await;
    let record = bot.get(&id).await.unwrap();
    assert!(record.request.context.as_ref() == Some(&text) && record.result.answer == Some(text));
}
