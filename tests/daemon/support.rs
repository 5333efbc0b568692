//! A folder with test footage, a daemon in it, and a client that speaks raw lines.

use centroidd_client::{Client, Error, ErrorCode, Frame, Mode, Subscription};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_centroidd");
/// Only a hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const CLIP_FRAMES: u64 = 20;
/// A pause of the machine does not count as a stall.
pub const LOOPED_CLIP: &str = "source.input=clip.y4m source.loop=true source.fps=200 source.stall_ms=60000";
/// Each frame's line is several times what a socket's buffer holds.
pub const LOOPED_CROWD: &str =
    "source.input=crowd.y4m source.loop=true source.fps=100 source.stall_ms=60000 detect.max_objects=4096";

pub fn y4m_header(width: usize, height: usize) -> Vec<u8> {
    format!("YUV4MPEG2 W{width} H{height} F200:1 Cmono\n").into_bytes()
}

fn y4m_frame(width: usize, height: usize, value: impl Fn(usize, usize) -> u8) -> Vec<u8> {
    b"FRAME\n".iter().copied().chain((0..width * height).map(|at| value(at % width, at / width))).collect()
}

/// 64x32: a 3x3 square of 250 centred on (2 + 3 `index`, 5), and a 2x2 square of 100 that stays put.
pub fn clip_frame(index: u64) -> Vec<u8> {
    y4m_frame(64, 32, |x, y| match (x, y) {
        (_, 4..=6) if x.abs_diff(2 + 3 * index as usize) <= 1 => 250,
        (10..=11, 20..=21) => 100,
        _ => 0,
    })
}

pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(outcome) = attempt() {
            return outcome;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn frames(client: &mut Client, count: usize) -> Vec<Frame> {
    (0..count).map(|_| client.receive_frame().unwrap()).collect()
}

pub fn assert_accounted(frames: &[Frame]) {
    for pair in frames.windows(2) {
        assert_eq!(pair[1].seq - pair[0].seq, 1 + pair[1].dropped + pair[1].skipped, "at {}", pair[1].seq);
    }
}

pub fn stdout(output: &Output) -> String {
    assert!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout.clone()).unwrap()
}

pub fn assert_refused(output: &Output, status: i32, cause: &str) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(status) && said.contains(cause), "{}: {said}", output.status);
}

pub fn refusal(client: &mut Client, values: Value, save: bool) -> (ErrorCode, String) {
    match client.set(values.as_object().unwrap().clone(), save) {
        Err(Error::Refused(failure)) => (failure.code, failure.message),
        other => panic!("{values} gave {other:?}"),
    }
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("clip.y4m", [y4m_header(64, 32), (0..CLIP_FRAMES).flat_map(clip_frame).collect()].concat());
        let dots = y4m_frame(128, 96, |x, y| if x % 2 + y % 2 == 0 { 255 } else { 0 });
        folder.write("crowd.y4m", [y4m_header(128, 96), dots].concat());
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn make_pipe(&self, name: &str) {
        assert!(Command::new("mkfifo").arg(self.path(name)).status().unwrap().success());
    }

    /// Makes a named pipe, and opens both of its ends so as not to wait for a reader.
    pub fn open_pipe(&self, name: &str) -> File {
        self.make_pipe(name);
        File::options().read(true).write(true).open(self.path(name)).unwrap()
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `centroidd` with the `words`, of which each `KEY=VALUE` becomes a `--set`.
    pub fn command(&self, words: &str) -> Command {
        self.command_after("", words)
    }

    /// The same, in a shell that first runs `prelude`.
    pub fn command_after(&self, prelude: &str, words: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("{prelude}\nexec \"$0\" \"$@\""), BINARY]).current_dir(self.0.path());
        command.env_remove("NOTIFY_SOCKET").env_remove("STATE_DIRECTORY").stdin(Stdio::null());
        let mut words = words.split_whitespace();
        let name = words.next().unwrap();
        command.args([name, "--socket", "d.sock"]);
        if !matches!(name, "watch" | "events" | "status" | "set" | "snapshot" | "background" | "record") {
            command.args(["--set", "compute.backend=cpu"]);
        }
        for word in words {
            command.args((word.contains('=') && name != "set").then_some("--set")).arg(word);
        }
        command
    }

    pub fn output(&self, words: &str) -> Output {
        self.command(words).output().unwrap()
    }

    pub fn daemon(&self, words: &str) -> Daemon {
        self.start(&mut self.command(&format!("run {words}")))
    }

    pub fn start(&self, command: &mut Command) -> Daemon {
        let log = File::options().create(true).append(true).open(self.path("log")).unwrap();
        let mut daemon = Daemon { process: Process(command.stderr(log).spawn().unwrap()), socket: self.path("d.sock") };
        eventually("the socket", || {
            assert!(daemon.process.0.try_wait().unwrap().is_none(), "the daemon ended: {}", self.read("log"));
            Client::connect(&daemon.socket).ok()
        });
        daemon
    }
}

/// Killed when dropped.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.0), signal).unwrap();
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        eventually("the exit", || self.0.try_wait().unwrap()).code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Daemon {
    pub process: Process,
    pub socket: PathBuf,
}

impl Daemon {
    pub fn client(&self) -> Client {
        Client::connect(&self.socket).unwrap()
    }

    /// A client, once a frame has come.
    pub fn warm_client(&self) -> Client {
        let mut client = self.client();
        client.next_frame(PATIENCE).unwrap();
        client
    }

    pub fn subscriber(&self, mode: Mode) -> Client {
        let mut client = self.client();
        client.subscribe(Subscription::default().with_mode(mode)).unwrap();
        client
    }

    /// Connected, with the first line unread.
    pub fn connect(&self) -> Raw {
        let stream = UnixStream::connect(&self.socket).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        // Reading a byte at a time leaves in the socket all that the test has not asked for.
        Raw(BufReader::with_capacity(1, stream))
    }

    pub fn raw(&self) -> Raw {
        let mut raw = self.connect();
        assert_eq!(raw.read().unwrap()["type"], "hello");
        raw
    }

    pub fn wait_for_frames(&self, count: u64) {
        let mut client = self.client();
        let goal = client.status().unwrap().processed + count;
        eventually("frames", || (client.status().unwrap().processed >= goal).then_some(()));
    }
}

pub struct Raw(BufReader<UnixStream>);

impl Raw {
    pub fn stream(&self) -> &UnixStream {
        self.0.get_ref()
    }

    pub fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    /// `None` once the daemon has closed the connection.
    pub fn read(&mut self) -> Option<Value> {
        let mut line = String::new();
        match self.0.read_line(&mut line) {
            Err(error) if error.kind() == std::io::ErrorKind::ConnectionReset => None,
            read => (read.unwrap() > 0).then(|| serde_json::from_str(&line).unwrap()),
        }
    }

    pub fn read_next(&mut self, kind: &str) -> Value {
        std::iter::from_fn(|| self.read()).find(|message| message["type"] == kind).unwrap()
    }

    pub fn ask(&mut self, request: Value) -> Value {
        self.send(format!("{request}\n"));
        self.read_next("reply")
    }
}
