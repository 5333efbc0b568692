//! The daemons that the page can switch among, and what was last heard of each.

use super::response::Rejection;
use crate::neighbours::{self, Answer, PATIENCE, Silence};
use centroidd_client::{Client, Status};
use oxhttp::model::StatusCode;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

pub struct Cameras {
    /// That of a page whose address names none.
    first: PathBuf,
    /// `None` if the first is the only one. Otherwise, whether even a folder that all programs use is searched.
    insists: Option<bool>,
    /// Every socket that has been found. One that goes is kept, so that its page can wait for it.
    known: Arc<Mutex<BTreeMap<PathBuf, Heard>>>,
}

#[derive(Default)]
struct Heard {
    answer: Option<Answer<Status>>,
    /// When the question that is still open was put.
    asked: Option<Instant>,
}

impl Cameras {
    pub fn only(socket: &Path) -> Self {
        Self { first: socket.to_owned(), insists: None, known: Arc::default() }
    }

    /// With those [`neighbours::beside`] it.
    pub fn around(socket: &Path, insists: bool) -> Self {
        Self { insists: Some(insists), ..Self::only(socket) }
    }

    /// A page can only choose among the sockets that were found. It cannot name a path.
    pub(super) fn chosen_by(&self, query: Option<&str>) -> Result<PathBuf, Rejection> {
        let Some(wanted) = query.and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix("daemon=")))
        else {
            return Ok(self.first.clone());
        };
        let find = |known: &BTreeMap<PathBuf, _>| known.keys().find(|socket| id(socket) == wanted).cloned();
        let earlier = find(&lock(&self.known));
        let found = earlier.or_else(|| find(&self.search()));
        found.ok_or_else(|| Rejection::new(StatusCode::BAD_GATEWAY, "no such daemon has a socket here"))
    }

    /// Answers at once with what is known, and asks each daemon again for the next time.
    pub(super) fn list(&self, shown: &Path) -> Value {
        let mut known = self.search();
        if known.len() < 2 {
            return json!([]);
        }
        for (socket, heard) in known.iter_mut().filter(|(_, heard)| heard.asked.is_none()) {
            let (socket, known) = (socket.clone(), Arc::clone(&self.known));
            let asking = std::thread::Builder::new().spawn(move || {
                let answer = Some(neighbours::ask(&socket, Client::status));
                lock(&known).insert(socket, Heard { answer, asked: None });
            });
            heard.asked = asking.ok().map(|_| Instant::now());
        }
        known.iter().filter_map(|(socket, heard)| entry(socket, heard, socket == shown)).collect()
    }

    fn search(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Heard>> {
        let others = self.insists.map_or(Vec::new(), |insists| neighbours::beside(&self.first, insists));
        let mut known = lock(&self.known);
        others.into_iter().chain([self.first.clone()]).for_each(|socket| _ = known.entry(socket).or_default());
        known
    }
}

fn entry(socket: &Path, Heard { answer, asked }: &Heard, is_shown: bool) -> Option<Value> {
    let is_overdue = asked.is_some_and(|asked| asked.elapsed() > PATIENCE);
    let (state, detail) = match answer.as_ref().map(|it| if is_overdue { &Err(Silence::Stuck) } else { it }) {
        Some(Err(Silence::Stranger)) => return None,
        // It was stopped on purpose, as it took its socket with it.
        Some(Err(Silence::Dead)) if !is_shown && !socket.exists() => return None,
        Some(Err(silence)) => (silence.state().to_owned(), silence.to_string()),
        Some(Ok(Status { source, .. })) => {
            (source.state.to_string(), source.reason.as_ref().unwrap_or(&source.name).clone())
        }
        None => ("connecting".to_owned(), String::new()),
    };
    let status = answer.as_ref().and_then(|answer| answer.as_ref().ok());
    Some(json!({
        "id": id(socket), "name": neighbours::name(socket, status), "isShown": is_shown, "state": state,
        "fps": status.map(|status| status.fps), "detail": format!("{}: {detail}", socket.display()),
    }))
}

/// The socket's file name, in letters that an address leaves as they are.
fn id(socket: &Path) -> String {
    let letter = |&byte: &u8| match byte {
        b'.' | b'-' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("_{byte:02x}"),
    };
    socket.file_name().unwrap_or_default().as_bytes().iter().map(letter).collect()
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
