//! Messages name options as flags. A module and the Terraform provider have other names for them.

/// A word of these after a flag is its value, as in `--depth shallow`.
const VALUES: [&str; 10] =
    ["accept", "shallow", "normal", "deep", "json", "cli", "managed-identity", "oidc", "POST", "0"];

/// A flag in a message.
pub struct Flag<'a> {
    /// Without its dashes, such as `on-stopped`.
    pub name: &'a str,
    pub value: Option<&'a str>,
}

impl Flag<'_> {
    /// As a spec spells it, such as `onStopped`.
    pub fn key(&self) -> String {
        if self.name == "header" { "headers".to_owned() } else { camel_case(self.name) }
    }
}

pub fn camel_case(name: &str) -> String {
    let mut words = name.split(['-', '_']);
    let mut key = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        key.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        key.extend(letters);
    }
    key
}

/// Puts what `name` gives in place of each flag. A command, such as one of az, and quoted text stay as they are.
pub fn rename_flags(text: &str, name: impl Fn(&Flag<'_>) -> String) -> String {
    let mut renamed = Vec::new();
    let (mut is_in_quotes, mut is_in_a_command) = (false, false);
    let mut words = text.split(' ').peekable();
    while let Some(word) = words.next() {
        let (bare, mut punctuation) = without_punctuation(word);
        match bare.strip_prefix("--").filter(|flag| !flag.is_empty() && !is_in_quotes && !is_in_a_command) {
            Some(flag) => {
                let next =
                    words.next_if(|next| punctuation.is_empty() && VALUES.contains(&without_punctuation(next).0));
                let value = next.map(without_punctuation);
                punctuation = value.map_or(punctuation, |(_, after)| after);
                renamed.push(name(&Flag { name: flag, value: value.map(|(value, _)| value) }) + punctuation);
            }
            None => renamed.push(word.to_owned()),
        }
        is_in_quotes ^= word.matches(['`', '"']).count() % 2 == 1;
        is_in_a_command = (is_in_a_command || word == "az") && !punctuation.contains(';');
    }
    renamed.join(" ")
}

fn without_punctuation(word: &str) -> (&str, &str) {
    word.split_at(word.trim_end_matches([',', ';', ':', '.', ')']).len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_flags_are_renamed() {
        let rename = |text| rename_flags(text, |flag| format!("<{}={}>", flag.key(), flag.value.unwrap_or_default()));
        assert_eq!(
            rename("add --on-stopped accept; or --keep-going, deep"),
            "add <onStopped=accept>; or <keepGoing=>, deep"
        );
        assert_eq!(rename("run `az group show --name a`, or --header"), "run `az group show --name a`, or <headers=>");
        assert_eq!(rename("run az login --scope a; or --auth cli"), "run az login --scope a; or <auth=cli>");
        assert_eq!(rename(r#"it is "a --b" -- so"#), r#"it is "a --b" -- so"#);
    }
}
