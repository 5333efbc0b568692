//! What another user may do.

use crate::support::*;
use rustix::process::{getegid, geteuid};
use serde_json::json;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

const OTHER: u32 = 54_321;

/// Root becomes another user for the commands. Anyone else stays, and has the daemon take itself for another.
#[test]
fn another_user_reads_centroids_but_needs_the_group_for_more() {
    let (folder, is_root) = (Folder::new(), geteuid().is_root());
    let group = if is_root { OTHER } else { getegid().as_raw() };
    folder.write("other.c", format!("unsigned geteuid(void) {{ return {}; }}\n", OTHER + 1));
    stdout(
        &Command::new("cc")
            .args(["-shared", "-fPIC", "other.c", "-o", "other.so"])
            .current_dir(folder.path(""))
            .output()
            .unwrap(),
    );
    let start = |words: &str| folder.start(&mut folder.command_after("export LD_PRELOAD=$PWD/other.so", words));
    // `cp` makes the copy, so that no process forked by another test holds it open for writing.
    assert!(Command::new("cp").arg(BINARY).arg(folder.path("centroidd")).status().unwrap().success());
    let as_stranger = |words: &str| {
        for name in ["", "d.sock"] {
            fs::set_permissions(folder.path(name), Permissions::from_mode(0o777)).unwrap();
        }
        let mut command = Command::new(folder.path("centroidd"));
        command.args(words.split(' ')).args(["--socket", "d.sock"]).current_dir(folder.path(""));
        if is_root { command.uid(OTHER).gid(OTHER) } else { &mut command }.output().unwrap()
    };
    let guarded = ["set class.a.min=1", "snapshot s.png", "record r.mcap --frames 1"];

    let daemon = start(&format!("run {LOOPED_CLIP} socket.control_group={}", group + 1));
    stdout(&as_stranger("watch --count 1"));
    guarded.iter().for_each(|words| assert_refused(&as_stranger(words), 1, "may change settings or see pixels"));
    assert!(!folder.path("r.mcap").exists() && !folder.path("s.png").exists());
    assert_eq!(daemon.client().get().unwrap().config["class"], json!({}));
    drop(daemon);

    let _daemon = start(&format!("run {LOOPED_CLIP} socket.control_group={group}"));
    guarded.iter().for_each(|words| drop(stdout(&as_stranger(words))));
}
