//! Tokens that are limited to some projects, and the names that a token vouches for.

use std::io::{BufReader, Seek as _};
use std::time::Duration;

use handraise_inbox::{Change, Credential, Error, Glob, Inbox, Join, Query, Role};

use crate::world::{Kind, STORE, World, new};

on_every_store!(
    a_list_has_just_the_projects_that_fit_the_glob,
    a_limited_token_hears_and_asks_only_within_its_projects,
    a_browser_has_the_limit_and_the_proof_of_what_signed_it_in,
);

const HOUR: Duration = Duration::from_secs(3600);

async fn ask_in(inbox: &Inbox, project: &str) -> Result<String, Error> {
    let mut new = new(STORE);
    (new.asker.project, new.join) = (project.to_owned(), Join::Never);
    Ok(inbox.ask(new).await?.record.result.id)
}

async fn limited(world: &World, name: &str, role: Role, glob: &str) -> Inbox {
    let create = (world.owner).create_token_for(name, role, Some(glob.parse().unwrap()));
    world.holder(&create.await.unwrap()).await
}

async fn a_list_has_just_the_projects_that_fit_the_glob(world: World) {
    let projects = [
        "", "shop", "Shop", "shop/web", "sh%p", "sh_p", "sh!p", "sh\\p", "sh[o]p", "sh.p", "shöp",
        "sh\np", "sh\0p", "sh\u{1}p", "shop\0", "sh\u{1}", "sh'p",
    ];
    for project in projects {
        ask_in(&world.owner, project).await.unwrap();
    }
    for pattern in [
        "*", "shop", "shop*", "*/web", "sh?p", "sh???p", "sh%p", "sh_p", "sh!p", "sh\\p", "*]p",
        "sh.p", "sh'p", "*1", "S*",
    ] {
        let glob: Glob = pattern.parse().unwrap();
        let fitting = Vec::from_iter(projects.into_iter().filter(|it| glob.matches(it)));
        let inbox = limited(&world, pattern, Role::Person, pattern).await;
        let listed = inbox.list_all(&Query::all()).await.unwrap();
        let listed = Vec::from_iter(listed.iter().map(|record| &record.asker.project));
        assert_eq!(listed, fitting, "{pattern}");
        let count = inbox.count(&Query::pending()).await.unwrap();
        assert_eq!(count, fitting.len() as u64, "{pattern}");
    }
}

async fn a_limited_token_hears_and_asks_only_within_its_projects(world: World) {
    for (name, role) in [("ada", Role::Person), ("bot", Role::Agent)] {
        let inbox = limited(&world, name, role, "acme/*").await;
        let mut changes = inbox.changes().await.unwrap();
        for inbox in [&inbox, &inbox.as_agent(name)] {
            let refusal = ask_in(inbox, "rival/shop").await.unwrap_err();
            assert!(matches!(refusal, Error::Forbidden(_)), "{refusal:?}");
            let cause =
                r#"only for the projects acme/*, but the call is from the project "rival/shop""#;
            assert!(refusal.to_string().ends_with(cause), "{refusal}");
        }
        // It has the agent's own name, as a request from before the limit would.
        let foreign = ask_in(&world.owner, "rival/shop").await.unwrap();
        for hidden in [
            inbox.resolve(&foreign).await.err(),
            inbox.collect(&foreign).await.err(),
        ] {
            assert!(matches!(hidden, Some(Error::NotFound { .. })), "{hidden:?}");
        }
        let own = ask_in(&inbox, "acme/shop").await.unwrap();
        loop {
            match changes.next().await {
                Change::Request(heard) if heard == own => break,
                change => assert_ne!(change, Change::Request(foreign.clone())),
            }
        }
    }
}

async fn signed_in_by(world: &World, maker: &Inbox) -> Credential {
    let link = maker.create_sign_in("ada", HOUR).await.unwrap();
    let cookie = world.owner.redeem_sign_in(&link, HOUR).await.unwrap();
    let found = world.owner.authenticate(&cookie.unwrap()).await;
    found.unwrap().unwrap()
}

async fn a_browser_has_the_limit_and_the_proof_of_what_signed_it_in(world: World) {
    let ada = limited(&world, "ada", Role::Person, "acme/*").await;
    assert_eq!(ada.voter(), Some("ada"));
    assert_eq!(ada.as_agent("ada").voter(), None);
    assert_eq!(world.agent("ci").await.voter(), None);
    assert_eq!(world.owner.voter(), None);

    for (maker, voter, project) in [
        (&ada, Some("ada"), Some("acme/*")),
        (&world.owner, None, None),
    ] {
        let cookie = signed_in_by(&world, maker).await;
        assert_eq!(world.owner.as_holder_of(&cookie).voter(), voter);
        assert_eq!(cookie.project.as_ref().map(Glob::as_str), project);
        assert_eq!(cookie.sees(&new(STORE).asker), project.is_none());
    }

    let mut file = tempfile::tempfile().unwrap();
    world.owner.export(file.try_clone().unwrap()).await.unwrap();
    file.rewind().unwrap();
    let moved = World::new(Kind::Sqlite).await;
    moved.owner.import(BufReader::new(file)).await.unwrap();
    assert_eq!(
        moved.owner.credentials().await.unwrap(),
        world.owner.credentials().await.unwrap()
    );
}
