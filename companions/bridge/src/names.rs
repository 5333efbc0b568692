//! Keeps users' names from changing what a topic means.

use anyhow::{Result, ensure};

const MAX_PREFIX_BYTES: usize = 100;

/// The levels of `--name`, without slashes at its ends. `rule` says in words what `is_level` asks of each.
pub fn prefix<'a>(name: &'a str, is_level: impl Fn(&str) -> bool, rule: &str) -> Result<&'a str> {
    let prefix = name.trim_matches('/');
    ensure!(prefix.len() <= MAX_PREFIX_BYTES, "--name is longer than {MAX_PREFIX_BYTES} bytes");
    let is_good = |level: &str| !level.is_empty() && !level.contains(char::is_control) && is_level(level);
    ensure!(prefix.split('/').all(is_good), "--name {name:?} will not do: each part between slashes needs {rule}");
    Ok(prefix)
}

/// One level of an MQTT or NetworkTables topic. What is special to either is written as in a URL, so no two names meet.
pub fn level(name: &str) -> String {
    let mut level = String::with_capacity(name.len());
    for char in name.chars() {
        // Brokers hang up on Unicode's noncharacters, and dashboards take a leading dot for their own.
        let is_noncharacter = matches!(char, '\u{fdd0}'..='\u{fdef}') || u32::from(char) & 0xfffe == 0xfffe;
        if "/+#%".contains(char) || char.is_control() || is_noncharacter || level.is_empty() && ".$".contains(char) {
            level.extend(char.to_string().bytes().map(|byte| format!("%{byte:02X}")));
        } else {
            level.push(char);
        }
    }
    level
}

/// The nearest name that ROS 2 allows and does not hide. Two names may give the same one.
pub fn ros_token(name: &str) -> String {
    let spelled = name.chars().map(|char| match char.is_ascii() {
        true => char.to_string(),
        false => format!("u{:04x}", u32::from(char)),
    });
    let spelled: String = spelled.collect();
    let mut words: Vec<_> = spelled.split(|char: char| !char.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
    if !words.first().is_some_and(|first| first.starts_with(char::is_alphabetic)) {
        words.insert(0, "body");
    }
    words.join("_")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_stays_one_level_and_unlike_any_other() {
        let names = ["red ball", "a/b", "a%2Fb", "+#", ".type", "$SYS", "v1.2", "größe", "\u{ffff}"];
        let levels = ["red ball", "a%2Fb", "a%252Fb", "%2B%23", "%2Etype", "%24SYS", "v1.2", "größe", "%EF%BF%BF"];
        assert_eq!(names.map(level), levels);
    }

    #[test]
    fn ros_gets_only_names_that_it_allows() {
        let names = ["drone_1", "my drone", "_a__b/", "2nd", "~", "é"];
        assert_eq!(names.map(ros_token), ["drone_1", "my_drone", "a_b", "body_2nd", "body", "u00e9"]);
    }

    #[test]
    fn a_prefix_may_have_levels_but_no_empty_one() {
        assert_eq!(prefix("/robot/front/", |_| true, "").unwrap(), "robot/front");
        for name in ["", "/", "a//b", "a\n", &"a".repeat(101)] {
            assert!(prefix(name, |_| true, "").is_err(), "{name:?}");
        }
    }
}
