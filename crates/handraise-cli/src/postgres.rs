//! What libpq's variables add to a `postgres://` URL. The inbox reads no variable, so each becomes a
//! parameter of the URL.

use anyhow::Result;

use crate::environment::variable;
use crate::exit::bad_input;

/// The variables that secure a connection, each with its parameter. The first for a parameter wins.
/// Codex passes on only the variables that it is told to, so its description in `handraise-hosts`
/// must name each of them too.
const HONOURED: [(&str, &str); 6] = [
    ("PGSSLMODE", "sslmode"),
    ("PGREQUIRESSL", "sslmode"),
    ("PGSSLROOTCERT", "sslrootcert"),
    ("PGCHANNELBINDING", "channel_binding"),
    ("PGSSLMINPROTOCOLVERSION", "ssl_min_protocol_version"),
    ("PGSSLNEGOTIATION", "sslnegotiation"),
];

/// The variables that may demand what cannot be done, each with the parameter that overrules it and
/// the values that demand nothing. The first of those is the one to advise.
const REFUSED: [(&str, &str, &[&str]); 7] = [
    ("PGGSSENCMODE", "gssencmode", &["disable", "prefer"]),
    ("PGSSLCERTMODE", "sslcertmode", &["disable", "allow"]),
    ("PGSSLCRL", "sslcrl", &[""]),
    ("PGSSLCRLDIR", "sslcrldir", &[""]),
    ("PGREQUIREAUTH", "require_auth", &[""]),
    ("PGREQUIREPEER", "requirepeer", &[""]),
    // The service's file is not read, and may hold an `sslmode`.
    ("PGSERVICE", "sslmode", &["verify-full"]),
];

pub(crate) fn is_url(url: &str) -> bool {
    matches!(url.split_once("://"), Some(("postgres" | "postgresql", _)))
}

/// The URL, with what it leaves open about security taken from the variables, or else from what
/// `setup` added to it when it was `stored`. A host may pass the URL on and strip the rest.
pub(crate) fn secured(url: &str, stored: Option<&str>) -> Result<String> {
    for (name, parameter, harmless) in REFUSED {
        let demands = |value: String| name == "PGSERVICE" || !harmless.contains(&&*value);
        if variable(name).is_some_and(demands) && !says(url, parameter) {
            return Err(bad_input(format!(
                "{name} is set, and handraise cannot do what it asks of PostgreSQL: unset it, or overrule it with `{parameter}={}` in the inbox's URL",
                harmless[0]
            )));
        }
    }
    let given = from_variables(url);
    let given = given.iter().map(|(_, pair)| pair.as_str());
    let added = stored.and_then(|stored| added_to(url, stored));
    let mut url = url.to_owned();
    for pair in given.chain(added.unwrap_or_default()) {
        if !says(&url, name_in(pair)) {
            url.push(if url.contains('?') { '&' } else { '?' });
            url.push_str(pair);
        }
    }
    Ok(url)
}

/// The parameters that [`secured`] added to `url` to make `stored`. None if that is another URL.
pub(crate) fn added_to<'a>(url: &str, stored: &'a str) -> Option<Vec<&'a str>> {
    let rest = stored.strip_prefix(url.trim_end_matches('/'))?;
    let pairs = rest.trim_start_matches('/').strip_prefix(['?', '&'])?;
    let is_ours = |pair: &&str| HONOURED.iter().any(|(_, name)| *name == name_in(pair));
    Some(Vec::from_iter(pairs.split('&'))).filter(|pairs| pairs.iter().all(is_ours))
}

/// A variable that counts for `url`, and whose value the `stored` URL lacks.
pub(crate) fn unstored(url: &str, stored: &str) -> Option<&'static str> {
    let mut given = from_variables(url).into_iter();
    let lacking = given.find(|(_, pair)| !pairs_in(stored).any(|stored| stored == pair));
    lacking.map(|(name, _)| name)
}

/// The password counts where the URL has none, as `PGPASSWORD` does for `psql`.
pub(crate) fn with_password(url: String, password: Option<&str>) -> String {
    let (Some(password), Ok(mut parsed)) = (password, url::Url::parse(&url)) else {
        return url;
    };
    let has_one =
        parsed.password().is_some() || parsed.query_pairs().any(|(name, _)| name == "password");
    match !has_one
        && parsed
            .set_password(Some(&password.replace('%', "%25")))
            .is_ok()
    {
        true => parsed.into(),
        false => url,
    }
}

/// Each variable that is set and that the URL does not overrule, with its `name=value`.
fn from_variables(url: &str) -> Vec<(&'static str, String)> {
    let given = |(name, parameter): (&'static str, &str)| {
        let value = match name {
            "PGSSLROOTCERT" => crate::environment::root_certificate()?,
            "PGREQUIRESSL" if variable("PGSSLMODE").is_some() => return None,
            "PGREQUIRESSL" => variable(name)?.starts_with('1').then(|| "require".into())?,
            _ => variable(name)?,
        };
        // In this kind of URL, a plus is no space.
        let value: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        Some((name, format!("{parameter}={}", value.replace('+', "%20"))))
    };
    let open = HONOURED.into_iter().filter(|(_, name)| !says(url, name));
    open.filter_map(given).collect()
}

fn says(url: &str, parameter: &str) -> bool {
    let is_older_name = |pair| matches!(pair, "ssl=true" | "requiressl=1");
    pairs_in(url).any(|it| name_in(it) == parameter || parameter == "sslmode" && is_older_name(it))
}

fn pairs_in(url: &str) -> impl Iterator<Item = &str> {
    let (_, query) = url.split_once('?').unwrap_or_default();
    query.split('&')
}

fn name_in(pair: &str) -> &str {
    pair.split_once('=').map_or(pair, |(name, _)| name)
}
