//! Whether the caller and the packaged service may open device nodes.

use super::finding::Finding;
use rustix::fs::{Access, Mode};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// The account that the package makes.
const SERVICE_USER: &str = "centroidd";

/// A finding for the caller and, because `sudo` hides its troubles, one for the service. Absent nodes are left out.
pub fn examine<'a>(what: &str, nodes: impl IntoIterator<Item = &'a Path>) -> Vec<Finding> {
    let nodes: Vec<_> = nodes.into_iter().filter_map(|path| Some((path, path.metadata().ok()?))).collect();
    if nodes.is_empty() {
        return Vec::new();
    }
    let uid = uzers::get_current_uid();
    let caller = uzers::get_user_by_uid(uid).map_or(uid.to_string(), |user| user.name().display().to_string());
    let may_open = |path| rustix::fs::access(path, Access::READ_OK | Access::WRITE_OK).is_ok();
    let mut findings = vec![judge(&caller, what, nodes.iter().find(|&&(path, _)| !may_open(path)))];

    if let Some(service) = uzers::get_user_by_name(SERVICE_USER).filter(|service| service.uid() != uid) {
        let groups: Vec<_> = service.groups().iter().flatten().map(uzers::Group::gid).collect();
        let closed = nodes.iter().find(|(_, node)| !admits(node, service.uid(), &groups));
        findings.push(judge(SERVICE_USER, what, closed));
    }
    findings
}

fn admits(node: &Metadata, uid: u32, groups: &[u32]) -> bool {
    let needed = match (node.uid() == uid, groups.contains(&node.gid())) {
        (true, _) => Mode::RUSR | Mode::WUSR,
        (false, true) => Mode::RGRP | Mode::WGRP,
        (false, false) => Mode::ROTH | Mode::WOTH,
    };
    Mode::from_raw_mode(node.mode()).contains(needed)
}

fn judge(user: &str, what: &str, closed: Option<&(&Path, Metadata)>) -> Finding {
    let Some((path, node)) = closed else {
        return Finding::ok("permissions", format!("the user {user} may open {what}"));
    };
    let is_open_to_group = node.gid() != 0 && Mode::from_raw_mode(node.mode()).contains(Mode::RGRP | Mode::WGRP);
    let remedy = match uzers::get_group_by_gid(node.gid()).filter(|_| is_open_to_group) {
        Some(group) => {
            let then = if user == SERVICE_USER { "restart the service" } else { "log in again" };
            format!("run `sudo usermod -aG {} {user}`, then {then}", group.name().display())
        }
        None => "add a udev rule that gives it GROUP=\"video\", MODE=\"0660\"".to_owned(),
    };
    Finding::problem("permissions", format!("the user {user} may not open {}", path.display()), remedy)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn only_the_first_class_that_fits_a_user_counts() {
        let file = tempfile::tempfile().unwrap();
        for (mode, expected) in
            [(0o660, [true, true, false]), (0o640, [true, false, false]), (0o406, [false, false, true])]
        {
            file.set_permissions(PermissionsExt::from_mode(mode)).unwrap();
            let node = file.metadata().unwrap();
            let (uid, gid) = (node.uid(), node.gid());
            let users = [(uid, gid), (uid + 1, gid), (uid + 1, gid + 1)];
            assert_eq!(users.map(|(uid, gid)| admits(&node, uid, &[gid])), expected, "{mode:o}");
        }
    }
}
