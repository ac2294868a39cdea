//! Finds secrets in text that we did not write: Azure's messages, and arguments that were refused.
//!
//! Secrets are recognised by their shape, and in doubt too much is hidden. Regular expressions would be shorter, but
//! too slow for the result of 10,000 checks.

const HIDDEN: &str = "[hidden]";
/// If a name ends in one of these, its value is a secret.
const SECRET_NAMES: [&str; 9] =
    ["sig", "signature", "key", "secret", "token", "password", "pwd", "credential", "assertion"];
/// A URL's query is shown only if it has no other parameters than these, as in links to Microsoft's documentation.
const HARMLESS_PARAMETERS: [&str; 4] = ["api-version", "linkid", "view", "tabs"];
/// These are authorization schemes, so the word after one of them may be a token.
const SCHEMES: [&str; 3] = ["bearer", "basic", "sharedkey"];

pub fn without_secrets(text: &str) -> String {
    // Most text has no sign of a secret, and scanning 10,000 long messages word by word takes seconds.
    let lower = text.to_ascii_lowercase();
    let mut signs = ["@", "?", "=", "eyj"].into_iter().chain(SCHEMES);
    if signs.any(|sign| lower.contains(sign)) { hide_named_values(&hide_words(text)) } else { hide_named_values(text) }
}

/// Whether a key, or any key of a path, has a name that suggests a secret, such as `apiKeys` or `keys[0].value`.
pub fn names_a_secret(path: &str) -> bool {
    const MORE_NAMES: [&str; 8] =
        ["connectionstring", "passphrase", "passwd", "authorization", "kubeconfig", "sasurl", "sasuri", "pfx"];
    let is_secret = |key: &str| {
        let key: String = key.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase();
        let key = ["value", "text"].iter().find_map(|filler| key.strip_suffix(filler)).unwrap_or(&key);
        let singular = key.strip_suffix('s').unwrap_or(key);
        let has_the_name = SECRET_NAMES.iter().chain(&MORE_NAMES).any(|name| singular.ends_with(name));
        key == "sas" || (has_the_name && !singular.ends_with("publickey"))
    };
    path.split(['.', '[', ']']).any(is_secret)
}

/// Whether a query may be shown with a parameter of this name in it.
pub fn is_harmless_parameter(name: &str) -> bool {
    name.is_empty() || HARMLESS_PARAMETERS.iter().any(|harmless| name.eq_ignore_ascii_case(harmless))
}

fn ends_a_word(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '\'' | '`' | '<' | '>')
}

fn hide_words(text: &str) -> String {
    let (mut safe, mut previous) = (String::with_capacity(text.len()), "");
    for piece in text.split_inclusive(ends_a_word) {
        let word = piece.trim_end_matches(ends_a_word);
        let follows_a_scheme = SCHEMES.iter().any(|scheme| previous.eq_ignore_ascii_case(scheme));
        if is_a_key(word) || (follows_a_scheme && looks_random(word)) {
            safe += HIDDEN;
        } else if !word.bytes().any(|byte| matches!(byte, b'@' | b'?' | b'J')) {
            // Most words need no more than this quick test.
            safe += word;
        } else {
            safe += &hide_jwt(&hide_query(&hide_user(word)));
        }
        safe += &piece[word.len()..];
        previous = word;
    }
    safe
}

/// Azure's keys and signatures are 32 or 64 bytes, in base64.
fn is_a_key(word: &str) -> bool {
    let word = word.trim_matches(['.', ',', ';', '(', ')', '\\']);
    matches!(word.len(), 44 | 88)
        && word.ends_with('=')
        && word.trim_end_matches('=').chars().all(|c| c.is_ascii_alphanumeric() || "+/".contains(c))
}

/// Distinguishes a secret from the next word of a sentence, which may be a long property path.
fn looks_random(word: &str) -> bool {
    let is_camel_case =
        word.starts_with(|c: char| c.is_ascii_lowercase()) && word.contains(|c: char| c.is_ascii_uppercase());
    let is_a_path = word.contains('[') || (is_camel_case && word.chars().all(|c| c.is_ascii_alphabetic() || c == '.'));
    !is_a_path && (word.len() >= 20 || (word.len() >= 6 && word.contains(|c: char| c.is_ascii_digit())))
}

/// Hides the credentials in `user:password@host`, with or without a scheme before it.
fn hide_user(word: &str) -> String {
    let start = word.find("://").map_or(0, |at| at + "://".len());
    let Some((user, host)) = word[start..].rsplit_once('@') else {
        return word.to_owned();
    };
    let (name, has_password) = user.split_once(':').map_or((user, false), |(name, _)| (name, true));
    let is_a_user = !name.contains('/') && (has_password || start > 0);
    // `image:tag@sha256:…` has the same shape.
    if !is_a_user || host.starts_with("sha256:") {
        return word.to_owned();
    }
    // The `@` may be inside a query instead. What looks like the host is then the rest of that query, and must be
    // hidden too.
    let host = if user.contains('?') { "" } else { host };
    format!("{}{HIDDEN}@{host}", &word[..start])
}

fn hide_query(word: &str) -> String {
    let is_harmless = |parameter: &str| is_harmless_parameter(parameter.split('=').next().unwrap_or_default());
    match word.split_once('?') {
        // A JSONPath filter has a `?` too, but no slash before it.
        Some((address, query))
            if address.contains('/') && query.contains('=') && !query.split('&').all(is_harmless) =>
        {
            format!("{address}?{HIDDEN}")
        }
        _ => word.to_owned(),
    }
}

/// A JSON Web Token starts with JSON in base64. A name such as `SurveyJobs` contains the same first letters, but is not
/// a token.
fn hide_jwt(word: &str) -> String {
    let starts_a_token = |at: &usize| {
        let json = word.get(*at..*at + 16).and_then(|start| azure_core::base64::decode_url_safe(start).ok());
        json.is_some_and(|json| json.starts_with(b"{\"") && json.iter().all(|byte| (b' '..=b'~').contains(byte)))
    };
    match word.match_indices("eyJ").map(|(at, _)| at).find(starts_a_token) {
        Some(at) => format!("{}{HIDDEN}", &word[..at]),
        None => word.to_owned(),
    }
}

/// Hides the values in `AccountKey=…`, `sig%3D…`, `"password": "…"` and `api-key: …`.
fn hide_named_values(text: &str) -> String {
    let (mut safe, mut copied) = (String::with_capacity(text.len()), 0);
    for (at, _) in text.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'=' | b':' | b'%')) {
        if let Some((start, end)) = (at >= copied).then(|| secret_after(text, at)).flatten() {
            safe += &text[copied..start];
            safe += HIDDEN;
            copied = end;
        }
    }
    safe + &text[copied..]
}

/// Returns where the value starts and ends, if the separator at `at` follows a secret's name.
fn secret_after(text: &str, at: usize) -> Option<(usize, usize)> {
    // JSON that lies inside a JSON string has a backslash before each quote.
    const QUOTES: [char; 3] = ['"', '\'', '\\'];
    let before = text[..at].trim_end_matches(QUOTES).as_bytes();
    let ends_in = |name: &&str| before[before.len().saturating_sub(name.len())..].eq_ignore_ascii_case(name.as_bytes());
    let name = SECRET_NAMES.into_iter().find(ends_in)?;
    let separator = ["=", ":", "%3D", "%3d"].into_iter().find(|separator| text[at..].starts_with(separator))?;
    let after = &text[at + separator.len()..];
    let after = if separator == ":" { after.trim_start_matches(' ') } else { after };
    let rest = after.trim_start_matches(QUOTES);
    let quote = after[..after.len() - rest.len()].chars().find(|quote| *quote != '\\');
    let length = match quote {
        Some(quote) => rest.find(quote).map(|end| rest[..end].trim_end_matches('\\').len()),
        // A password in a connection string may hold spaces.
        None if separator == "=" && name.starts_with('p') => rest.find([';', '"', '\n']),
        None => rest.find(|c| ends_a_word(c) || "&;,".contains(c)),
    };
    let value = &rest[..length.unwrap_or(rest.len())];
    let is_prose = separator == ":" && quote.is_none() && !looks_random(value);
    let is_a_comparison = value.starts_with('=');
    let start = text.len() - rest.len();
    (!value.is_empty() && !is_prose && !is_a_comparison).then_some((start, start + value.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shape_of_secret_is_hidden_and_hiding_twice_changes_nothing() {
        let key = format!("{}==", "Ab1+".repeat(22).split_at(86).0);
        for (text, expected) in [
            ("Cannot get 'https://st.test/a.json?sv=1&sig=abc'.", "Cannot get 'https://st.test/a.json?[hidden]'."),
            ("POST /api/run?code=abc failed", "POST /api/run?[hidden] failed"),
            ("https%3A%2F%2Fst.test%3Fsig%3Dabc", "https%3A%2F%2Fst.test%3Fsig%3D[hidden]"),
            ("AccountName=st;AccountKey=abc==;Suffix=x", "AccountName=st;AccountKey=[hidden];Suffix=x"),
            ("Server=db;Password=two words;Port=1", "Server=db;Password=[hidden];Port=1"),
            (r#"{"adminPassword": "a b", "n": 1}"#, r#"{"adminPassword": "[hidden]", "n": 1}"#),
            (r#"{\"clientSecret\":\"abc\"}"#, r#"{\"clientSecret\":\"[hidden]\"}"#),
            ("x-functions-key: s3cr3t was sent", "x-functions-key: [hidden] was sent"),
            ("Authorization: Bearer s3cr3t", "Authorization: Bearer [hidden]"),
            ("jwt=eyJhbGciOiJSUzI1NiJ9.e30.c2ln is old", "jwt=[hidden] is old"),
            ("postgres://app:p@ss#1@db:5432/shop", "postgres://[hidden]@db:5432/shop"),
            ("app:pass@db:5432", "[hidden]@db:5432"),
            ("https://pat@git.test/repo", "https://[hidden]@git.test/repo"),
            ("https://git.test:1/a?by=me@x&s=abc", "https://[hidden]@"),
            (&format!("The key '{key}' is wrong"), "The key '[hidden]' is wrong"),
        ] {
            assert_eq!(without_secrets(text), expected);
            assert_eq!(without_secrets(expected), expected);
        }
    }

    #[test]
    fn a_secret_is_recognised_by_any_key_on_its_path() {
        for path in ["apiKeys", "keys[0].value", "$['client_secret']", "key1", "secretText", "connectionStrings.db"] {
            assert!(names_a_secret(path), "{path}");
        }
        for path in ["keyVaultUri", "secretName", "tokenType", "sshPublicKey", "value", "encryption.keySource"] {
            assert!(!names_a_secret(path), "{path}");
        }
    }

    #[test]
    fn what_only_resembles_a_secret_stays() {
        for text in [
            "InvalidAuthenticationToken: The access token is invalid.",
            "See https://go.microsoft.com/fwlink/?LinkId=123 or https://example.org/a#part. Is it a/b?",
            "signed in as me@example.org, for /users/me@example.org",
            "cannot pull app:1.0@sha256:0123",
            "$.tags[?@.key=='a'].key == b",
            "/resourceGroups/SurveyJobs/providers/A.B/c/SurveyJobsProcessingQueue2",
            r#"private endpoint "turkey": privateLinkServiceConnectionState.status is Pending"#,
            r#"machine "my-token": statuses[0].code is Failed"#,
            "the Basic tier has no Bearer authentication",
        ] {
            assert_eq!(without_secrets(text), text);
        }
    }
}
