//! Whether running daemons want the same camera, or go by the same name.

use super::daemon::Running;
use super::finding::Finding;
use crate::neighbours;
use crate::source::{self, v4l2};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

type Daemon<'a> = (&'a Path, &'a Running);

/// A shared camera is a problem if one of its daemons' sockets `matters`.
pub fn examine(daemons: &[Daemon], matters: &dyn Fn(&[&Path]) -> bool, report: &mut dyn FnMut(Finding)) {
    let listed = |sockets: &[&Path]| Vec::from_iter(sockets.iter().map(|it| it.display().to_string())).join(" and ");
    for (camera, sockets) in repeated(daemons, |(_, daemon)| camera(daemon)) {
        let detail = format!("the daemons on {} want the same camera: {}", listed(&sockets), camera.display());
        let remedy = "only one can have it; give each its own source.input from `centroidd cameras`, or stop one";
        report(Finding::problem("sharing", detail, remedy).serious_if(matters(&sockets)));
    }
    for (name, sockets) in repeated(daemons, |(socket, daemon)| Some(neighbours::name(socket, Some(&daemon.status)))) {
        let detail = format!("the daemons on {} call their cameras {name:?}", listed(&sockets));
        report(Finding::warning("sharing", detail, "give each its own output.camera, or leave that unset"));
    }
}

fn repeated<'a, K: Ord>(daemons: &[Daemon<'a>], key: impl Fn(&Daemon) -> Option<K>) -> BTreeMap<K, Vec<&'a Path>> {
    let mut sockets = BTreeMap::<K, Vec<_>>::new();
    for (key, socket) in daemons.iter().filter_map(|daemon| Some((key(daemon)?, daemon.0))) {
        sockets.entry(key).or_default().push(socket);
    }
    sockets.retain(|_, sockets| sockets.len() > 1);
    sockets
}

/// The node that it has or wants, whichever of its paths the settings give. Files can be shared.
fn camera(Running { status, input, .. }: &Running) -> Option<PathBuf> {
    if input.as_ref().is_some_and(|input| !source::is_camera(input)) {
        return None;
    }
    // A camera that has been opened is described as "its name (its path)", and may have changed its number since.
    let opened =
        status.source.name.strip_suffix(')').and_then(|it| it.rsplit_once(" (/")).map(|it| format!("/{}", it.1));
    let first = || v4l2::cameras().into_iter().min_by_key(|camera| camera.error.is_some()).map(|camera| camera.path);
    let path = opened.map(PathBuf::from).or_else(|| input.clone()).or_else(first);
    let resolved = |path: PathBuf| path.canonicalize().or_else(|_| path.read_link()).unwrap_or(path);
    Some(path.map_or("the first that is connected".into(), resolved))
}
