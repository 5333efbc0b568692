//! The daemon's side of systemd's protocols, with the test in systemd's place.

use crate::support::*;
use rustix::process::Signal;
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::process::Stdio;

struct Manager(UnixDatagram);

impl Manager {
    fn new(folder: &Folder) -> Self {
        let socket = UnixDatagram::bind(folder.path("notify")).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(socket)
    }

    /// Everything that the daemon says up to the message that starts with `wanted`.
    fn until(&self, wanted: &str) -> Vec<String> {
        let (mut heard, mut buffer) = (Vec::<String>::new(), [0; 1024]);
        while !heard.last().is_some_and(|last| last.starts_with(wanted)) {
            let length = self.0.recv(&mut buffer).unwrap();
            heard.push(String::from_utf8_lossy(&buffer[..length]).into_owned());
            assert!(heard.len() < 2000, "no {wanted} among {heard:?}");
        }
        heard
    }
}

#[test]
fn it_reports_readiness_status_reloads_and_stopping() {
    let folder = Folder::new();
    let manager = Manager::new(&folder);
    let daemon =
        folder.start(folder.command(&format!("run {LOOPED_CLIP}")).env("NOTIFY_SOCKET", folder.path("notify")));
    assert_eq!(manager.until("READY=1").len(), 1);
    manager.until("STATUS=streaming 64x32 8-bit grey at ");
    daemon.process.signal(Signal::HUP);
    manager.until("RELOADING=1");
    manager.until("READY=1");
    daemon.process.signal(Signal::TERM);
    manager.until("STOPPING=1");
}

#[test]
fn the_watchdog_is_fed_while_waiting_and_not_once_the_input_has_ended() {
    let folder = Folder::new();
    let manager = Manager::new(&folder);
    let mut command = folder.command_after("export WATCHDOG_PID=$$ WATCHDOG_USEC=400000", "run source.input=-");
    // Not through `start`: the daemon greets nobody once its unread notifications have filled the queue.
    let mut daemon =
        Process(command.env("NOTIFY_SOCKET", folder.path("notify")).stdin(Stdio::piped()).spawn().unwrap());
    for _ in 0..3 {
        manager.until("WATCHDOG=1");
    }
    let clip = [y4m_header(64, 32), clip_frame(0)].concat();
    std::io::Write::write_all(&mut daemon.0.stdin.take().unwrap(), &clip).unwrap();
    manager.until("STATUS=ended");
    for _ in 0..6 {
        assert_eq!(manager.until("STATUS=ended").len(), 1);
    }
}

#[test]
fn a_passed_socket_is_used_and_left_in_place() {
    let folder = Folder::new();
    let listener = OwnedFd::from(UnixListener::bind(folder.path("d.sock")).unwrap());
    let prelude = "exec 3<&0 </dev/null; export LISTEN_PID=$$ LISTEN_FDS=1";
    let mut daemon = folder.start(folder.command_after(prelude, &format!("run {LOOPED_CLIP}")).stdin(listener));
    daemon.warm_client();
    daemon.process.signal(Signal::TERM);
    assert_eq!((daemon.process.exit_code(), daemon.socket.exists()), (Some(0), true));
}

#[test]
fn lines_have_priorities_only_in_the_journal() {
    let folder = Folder::new();
    let said = |stream: &str| {
        let mut command = folder.command_after(&format!("exec 2>log; export JOURNAL_STREAM={stream}"), "run bad=1");
        command.status().unwrap();
        folder.read("log")
    };
    assert!(said("$(stat -c %d:%i log)").starts_with("<3>--set: bad is not a setting"));
    assert!(!said("1:1").starts_with('<'));
}
