//! Several daemons on one machine.

use crate::support::*;
use centroidd_client::{Encoding, Subscription};
use serde_json::{Value, json};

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
