//! Who may change settings and see pixels.

use crate::publish::{Because, Peer};
use centroidd_client::{ErrorCode, Failure};
use uzers::os::unix::GroupExt;

/// Admits root, the daemon's own user, and the members of `group`, which is a name or a number.
pub fn check(peer: Peer, group: Option<&str>) -> Result<(), Failure> {
    if peer.uid == 0 || peer.uid == uzers::get_effective_uid() || group.is_some_and(|group| is_member(peer, group)) {
        return Ok(());
    }
    let others = group.map_or("a group named by socket.control_group".to_owned(), |name| format!("the group {name}"));
    Err(ErrorCode::Denied
        .because(format!("only root, the daemon's user and {others} may change settings or see pixels")))
}

/// Kernels before 4.13 do not tell a peer's supplementary groups, so the group's own list decides.
fn is_member(peer: Peer, name: &str) -> bool {
    let number = name.parse().ok();
    let group = uzers::get_group_by_name(name).or_else(|| uzers::get_group_by_gid(number?));
    let Some(group) = group else { return number == Some(peer.gid) };
    let is_listed = |user: uzers::User| group.members().iter().any(|member| member == user.name());
    group.gid() == peer.gid || uzers::get_user_by_uid(peer.uid).is_some_and(is_listed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stranger_needs_the_group() {
        let stranger = |gid| Peer { uid: uzers::get_effective_uid() + 54_321, gid };
        for group in [None, Some("root"), Some("0"), Some("no-such-group")] {
            assert_eq!(check(stranger(54_321), group).unwrap_err().code, ErrorCode::Denied);
        }
        assert!(check(stranger(0), None).is_err());
        assert!(check(stranger(0), Some("root")).is_ok() && check(stranger(54_321), Some("54321")).is_ok());
    }
}
