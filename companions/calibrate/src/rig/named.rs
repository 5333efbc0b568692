//! Arguments of the form `NAME=VALUE`, where the name is a camera's.

use crate::solve::Model;
use centroidd::config::ConfigError;
use clap::ValueEnum;
use std::path::PathBuf;

const MAX_NAME_CHARS: usize = 64;

#[derive(Clone)]
pub struct Named<T> {
    /// Empty where the value is for every camera.
    pub name: String,
    pub value: T,
}

pub fn path(text: &str) -> Result<Named<PathBuf>, String> {
    let (name, path) = text.split_once('=').ok_or("it must start with the camera's name and =, as in left=PATH")?;
    let name = name.trim();
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        return Err(format!("the camera needs a name of 1 to {MAX_NAME_CHARS} printable characters before the ="));
    }
    if path.is_empty() {
        return Err("it needs a path after the =".to_owned());
    }
    // Some shells leave a tilde alone unless it starts a word.
    let at_home = path.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    Ok(Named { name: name.to_owned(), value: at_home.unwrap_or_else(|| path.into()) })
}

pub fn model(text: &str) -> Result<Named<Model>, String> {
    let (name, model) = text.split_once('=').unwrap_or(("", text));
    let value = Model::from_str(model.trim(), true).map_err(|_| "the model must be pinhole or fisheye")?;
    Ok(Named { name: name.trim().to_owned(), value })
}

pub fn value_for<'a, T>(given: &'a [Named<T>], camera: &str) -> Option<&'a T> {
    [camera, ""].into_iter().find_map(|name| Some(&given.iter().find(|it| it.name == name)?.value))
}

/// Refuses a name that comes twice, or is not among the `cameras`.
pub fn check<T>(what: &str, given: &[Named<T>], cameras: &[Named<PathBuf>]) -> Result<(), ConfigError> {
    for (index, Named { name, .. }) in given.iter().enumerate() {
        if given[..index].iter().any(|earlier| earlier.name == *name) {
            let whom = if name.is_empty() { "every camera".to_owned() } else { format!("camera {name:?}") };
            return Err(ConfigError(format!("{what} is given twice for {whom}")));
        }
        if !name.is_empty() && cameras.iter().all(|camera| camera.name != *name) {
            let names = Vec::from_iter(cameras.iter().map(|camera| format!("{:?}", camera.name))).join(", ");
            return Err(ConfigError(format!("{what} is given for {name:?}, but the cameras are {names}")));
        }
    }
    Ok(())
}
