//! Several daemons on one machine.

use crate::support::*;
use centroidd_client::{Client, Encoding, Subscription};
use rustix::process::Signal;
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;
use std::process::{Command, Output};

#[test]
fn a_camera_has_its_sockets_name_until_it_is_given_one() {
    let folder = Folder::new();
    let daemon = folder.daemon(LOOPED_CLIP);
    for (setting, name) in [(Value::Null, "d"), (json!("a \"left\" é"), "a \"left\" é"), (Value::Null, "d")] {
        let mut changer = daemon.warm_client();
        changer.set([("output.camera", setting)], false).unwrap();
        changer.next_frame(PATIENCE).unwrap();
        for encoding in [Encoding::Json, Encoding::Packed] {
            let mut client = daemon.client();
            client.subscribe(Subscription::default().with_encoding(encoding)).unwrap();
            let (frame, status) = (client.receive_frame().unwrap(), client.status().unwrap());
            assert_eq!([&frame.camera, &status.camera, &client.hello().camera].map(Option::as_deref), [Some(name); 3]);
        }
    }
    assert!(
        refusal(&mut daemon.client(), json!({"output.camera": " "}), false).1.contains("output.camera needs a name")
    );
}

#[test]
fn analyze_names_the_camera_only_if_told_to() {
    let folder = Folder::new();
    let [plain, named] = ["", "output.camera=7"].map(|key| stdout(&folder.output(&format!("analyze clip.y4m {key}"))));
    assert_eq!(named.matches(r#","camera":"7""#).count() as u64, CLIP_FRAMES);
    assert_eq!(named.replace(r#","camera":"7""#, ""), plain);
}

/// `centroidd` with just these `words`, in the folder.
fn command(folder: &Folder, words: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.args(words.split_whitespace()).current_dir(folder.path("")).env_remove("NOTIFY_SOCKET");
    command
}

/// A daemon on `NAME.sock`.
fn neighbour(folder: &Folder, name: &str, settings: &str) -> Daemon {
    let settings = String::from_iter(settings.split_whitespace().map(|setting| format!(" --set {setting}")));
    let mut run = command(folder, &format!("run --socket {name}.sock --set compute.backend=cpu {settings}"));
    let (process, socket) = (run.stderr(std::process::Stdio::null()).spawn(), folder.path(&format!("{name}.sock")));
    let daemon = Daemon { process: Process(process.unwrap()), socket };
    eventually("the socket", || Client::connect(&daemon.socket).ok());
    daemon
}

fn json_lines(output: &Output) -> Vec<Value> {
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

#[test]
fn status_shows_every_daemon_and_judges_the_others_only_if_asked_to() {
    let folder = Folder::new();
    assert_refused(&folder.output("status --all"), 1, "no daemon has a socket in .");
    let (own, other) =
        (folder.daemon(LOOPED_CLIP), neighbour(&folder, "x", &format!("{LOOPED_CLIP} output.camera=top")));
    drop((own.warm_client(), other.warm_client()));
    symlink("x.sock", folder.path("y.sock")).unwrap();
    assert_eq!(stdout(&folder.output("status --all")).matches(" streaming ").count(), 2);
    let metrics = stdout(&folder.output("status --all --prometheus"));
    let objects = "gauge\ncentroidd_objects{camera=\"d\",socket=\"d.sock\"} 1\ncentroidd_objects{camera=\"top\",socket=\"x.sock\"} 1\n";
    assert!(metrics.contains(objects) && metrics.matches("# TYPE centroidd_objects ").count() == 1, "{metrics}");

    let [frozen, killed] = ["frozen", "killed"].map(|name| neighbour(&folder, name, LOOPED_CLIP));
    frozen.process.signal(Signal::STOP);
    drop(killed);
    let [plain, one, all, metrics] = std::thread::scope(|scope| {
        let calls = ["status", "status --json", "status --all --json", "status --all --prometheus"];
        calls.map(|call| scope.spawn(|| folder.output(call))).map(|thread| thread.join().unwrap())
    });
    let table = String::from_utf8_lossy(&plain.stderr);
    let rows = Vec::from_iter(table.lines().skip(3).map(|line| Vec::from_iter(line.split_whitespace().take(2))));
    assert_eq!(rows, [["frozen", "stuck"], ["killed", "dead"], ["top", "streaming"]]);
    assert!(stdout(&plain).starts_with("state       streaming\n") && !stdout(&plain).contains("top"));
    assert!(one.status.success() && one.stderr.is_empty() && json_lines(&one).len() == 1);

    assert_refused(&all, 1, "no frames are flowing from frozen, killed");
    let states =
        json_lines(&all).into_iter().map(|it| json!([it["camera"], it["source"]["state"], it["error"]["code"]]));
    let expected = json!([
        ["d", "streaming", null],
        ["frozen", null, "stuck"],
        ["killed", null, "dead"],
        ["top", "streaming", null]
    ]);
    assert_eq!(Value::from_iter(states), expected);
    assert!(
        String::from_utf8_lossy(&metrics.stdout).contains("centroidd_up{camera=\"killed\",socket=\"killed.sock\"} 0\n")
    );
}

#[test]
fn another_programs_socket_is_sent_nothing_and_in_a_shared_folder_not_even_opened() {
    let folder = Folder::new();
    let daemon = folder.daemon(LOOPED_CLIP);
    drop(daemon.warm_client());
    let stranger = UnixListener::bind(folder.path("stranger.sock")).unwrap();
    std::fs::set_permissions(folder.path(""), PermissionsExt::from_mode(0o1700)).unwrap();
    stranger.set_nonblocking(true).unwrap();
    assert!(folder.output("status").stderr.is_empty() && stranger.accept().is_err());

    let status = folder.command("status --all --json").stdout(std::process::Stdio::piped()).spawn().unwrap();
    let (mut connection, _) = eventually("the connection", || stranger.accept().ok());
    connection.write_all(b"220 ready\r\n").unwrap();
    assert_eq!(connection.read(&mut [0]).unwrap(), 0);
    assert_eq!(stdout(&status.wait_with_output().unwrap()).lines().count(), 1);
}

#[test]
fn doctor_goes_by_the_running_daemons_and_notices_two_for_one_camera() {
    let folder = Folder::new();
    let findings = |words: &str| {
        let output = folder.output(&format!("doctor --json {words}"));
        let is_of_daemons =
            |it: &Value| ["input", "daemon", "neighbour", "sharing"].iter().any(|check| it["check"] == *check);
        let found = json_lines(&output).into_iter().filter(is_of_daemons);
        found
            .map(|it| format!("{} {} {}\n", it["verdict"], it["check"], it["detail"]).replace('"', ""))
            .collect::<String>()
    };
    let own = folder.daemon(LOOPED_CLIP);
    drop(own.warm_client());
    let alone = findings("");
    assert!(
        alone.lines().all(|line| line.starts_with("ok ")) && alone.contains("clip.y4m, which the daemon is reading"),
        "{alone}"
    );
    assert!(findings("source.input=absent.y4m").starts_with("problem input absent.y4m"));

    // Two paths of one camera that is not plugged in.
    let camera = "/dev/v4l/by-id/centroidd-test-absent";
    symlink(camera, folder.path("link")).unwrap();
    let _twins =
        [("a", camera), ("b", "link")].map(|(name, input)| neighbour(&folder, name, &format!("source.input={input}")));
    let _namesake = neighbour(&folder, "c", &format!("{LOOPED_CLIP} output.camera=d"));
    for (option, verdict) in [("", "warning"), ("--all", "problem")] {
        let said = findings(option);
        assert!(said.contains(&format!("{verdict} neighbour a (a.sock): its source is waiting")), "{said}");
        assert!(
            said.contains(&format!("{verdict} sharing the daemons on a.sock and b.sock want the same camera")),
            "{said}"
        );
        assert!(said.contains("warning sharing the daemons on d.sock and c.sock call their cameras"), "{said}");
        assert_eq!(said.matches(" sharing ").count(), 2, "{said}");
    }
}
