//! The files that commands write: none is lost, spoilt, or put in the place of an input.

use crate::support::*;
use rustix::process::Signal;
use std::fs;
use std::process::Stdio;

const FULL_DISK: &str = "trap '' XFSZ; ulimit -f 0";

fn names(folder: &Folder) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder.path("")).unwrap().map(|it| it.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

#[test]
fn a_full_disk_fails_each_command_and_spares_the_earlier_file() {
    let folder = Folder::new();
    let _daemon = folder.daemon(LOOPED_CLIP);
    for (name, words) in [("old.png", "snapshot"), ("old.mcap", "record"), ("old.png", "analyze clip.y4m --overlay")] {
        folder.write(name, "earlier");
        let before = names(&folder);
        assert_refused(
            &folder.command_after(FULL_DISK, &format!("{words} {name}")).output().unwrap(),
            1,
            &format!("cannot write {name}"),
        );
        assert_eq!((folder.read(name), names(&folder)), ("earlier".to_owned(), before));
    }
}

#[test]
fn nothing_that_is_being_read_is_overwritten_whatever_its_name_and_wherever_the_command_runs() {
    let folder = Folder::new();
    let white = [&b"P5 64 32 255\n"[..], &[255; 64 * 32]].concat();
    ["shots", "elsewhere"].iter().for_each(|name| fs::create_dir(folder.path(name)).unwrap());
    ["shots/1.dib", "linked.pgm", "mask.png", "empty.pgm"].iter().for_each(|name| folder.write(name, &white));
    folder.write("c.toml", "detect.mask = 'mask.png'\nclass.a = { kind = 'background', reference = 'empty.pgm' }\n");
    std::os::unix::fs::symlink("c.toml", folder.path("link.png")).unwrap();
    std::os::unix::fs::symlink("../d.sock", folder.path("elsewhere/d.sock")).unwrap();
    std::os::unix::fs::symlink("../linked.pgm", folder.path("shots/2.pgm")).unwrap();
    let _daemon = folder.daemon("--config c.toml source.input=shots source.loop=true");
    for name in ["c.toml", "link.png", "shots/1.dib", "linked.pgm", "mask.png", "empty.pgm"] {
        let before = fs::read(folder.path(name)).unwrap();
        for words in ["snapshot", "record --frames 1"] {
            let output = folder.command_after("cd elsewhere", &format!("{words} ../{name}")).output().unwrap();
            assert_refused(&output, 2, "would overwrite an input");
        }
        assert_eq!(fs::read(folder.path(name)).unwrap(), before);
    }
    assert_refused(
        &folder.output("analyze clip.y4m --config c.toml --overlay mask.png"),
        2,
        "would overwrite an input",
    );
    assert_refused(
        &folder.command_after("exec <clip.y4m", "analyze - --overlay clip.y4m").output().unwrap(),
        2,
        "an input",
    );
    assert_refused(&folder.output("record crowd.y4m --config crowd.y4m"), 2, "would overwrite an input");
    stdout(&folder.output("snapshot shots/new.png"));
}

#[test]
fn a_snapshot_has_the_format_that_its_name_says() {
    let folder = Folder::new();
    folder.write("deep.pgm", b"P5 1 1 65535\n\x80\x80");
    let _daemon = folder.daemon("source.input=deep.pgm source.loop=true");
    let starts: [(_, &[u8], _); _] = [
        ("s.JPG", b"\xff\xd8", 128),
        ("s.tif", b"II*", 0x8080),
        ("s.bmp", b"BM", 128),
        ("s.pgm", b"P5", 0x8080),
        ("s.ppm", b"P6", 128),
        ("s.png", b"\x89PNG", 0x8080),
        ("plain", b"\x89PNG", 0x8080),
    ];
    for (name, start, value) in starts {
        stdout(&folder.output(&format!("snapshot {name}")));
        assert!(fs::read(folder.path(name)).unwrap().starts_with(start), "{name}");
        let measured = stdout(&folder.output(&format!("analyze {name} class.a.min=1 class.a.weighting=intensity")));
        assert!(measured.contains(&format!("\"m00\":{value},")), "{name}: {measured}");
    }
    assert_refused(&folder.output("snapshot s.gif"), 2, "must end in png, jpg");
}

#[test]
fn a_second_recorder_of_one_name_is_refused_and_the_first_unharmed() {
    let folder = Folder::new();
    let _daemon = folder.daemon(LOOPED_CLIP);
    let mut first = Process(folder.command("record r.mcap").stderr(Stdio::null()).spawn().unwrap());
    eventually("the recording", || folder.path("r.mcap").exists().then_some(()));
    assert_refused(&folder.output("record ./r.mcap --frames 1"), 1, "another program is writing it");
    first.signal(Signal::INT);
    assert_eq!(first.exit_code(), Some(0));
    assert!(!stdout(&folder.output("analyze r.mcap")).is_empty());
}
