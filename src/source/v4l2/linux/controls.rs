//! The ioctls for controls.
#![allow(unsafe_code)]

use super::ioctl::{G_EXT_CTRLS, QUERY_EXT_CTRL, QUERYMENU, Request, S_EXT_CTRLS, text};
use crate::source::v4l2::device::{Control, ControlKind, identifier};
use rustix::io::Errno;
use std::fs::File;
use std::io;
use v4l::v4l_sys::*;

const MOST_MENU_ENTRIES: usize = 1024;

/// The controls that hold one number.
pub fn list(file: &File) -> Vec<Control> {
    let after = |id: u32| {
        let next = QUERY_EXT_CTRL.call(file, |query| query.id = id | V4L2_CTRL_FLAG_NEXT_CTRL).ok();
        next.filter(|next| next.id > id)
    };
    std::iter::successors(after(0), |query| after(query.id)).filter_map(|query| describe(file, &query)).collect()
}

#[allow(non_upper_case_globals)]
fn describe(file: &File, query: &v4l2_query_ext_ctrl) -> Option<Control> {
    let has = |flags| query.flags & flags != 0;
    let kind = match query.type_ {
        _ if has(V4L2_CTRL_FLAG_DISABLED | V4L2_CTRL_FLAG_HAS_PAYLOAD) => return None,
        v4l2_ctrl_type_V4L2_CTRL_TYPE_INTEGER => ControlKind::Int,
        v4l2_ctrl_type_V4L2_CTRL_TYPE_INTEGER64 => ControlKind::Int64,
        v4l2_ctrl_type_V4L2_CTRL_TYPE_BOOLEAN => ControlKind::Bool,
        v4l2_ctrl_type_V4L2_CTRL_TYPE_MENU | v4l2_ctrl_type_V4L2_CTRL_TYPE_INTEGER_MENU => ControlKind::Menu,
        v4l2_ctrl_type_V4L2_CTRL_TYPE_BITMASK => ControlKind::Bitmask,
        v4l2_ctrl_type_V4L2_CTRL_TYPE_BUTTON => ControlKind::Button,
        _ => return None,
    };
    let values = (query.minimum..=query.maximum).take(if kind == ControlKind::Menu { MOST_MENU_ENTRIES } else { 0 });
    Some(Control {
        id: query.id,
        name: identifier(&text(bytemuck::cast_slice(&query.name))),
        kind,
        min: query.minimum,
        max: query.maximum,
        step: query.step,
        default: query.default_value,
        menu: values.filter_map(|value| Some((value, menu_entry(file, query, value)?))).collect(),
        read_only: has(V4L2_CTRL_FLAG_READ_ONLY),
        inactive: has(V4L2_CTRL_FLAG_INACTIVE),
    })
}

fn menu_entry(file: &File, query: &v4l2_query_ext_ctrl, value: i64) -> Option<String> {
    let entry = QUERYMENU.call(file, |entry| (entry.id, entry.index) = (query.id, value as u32)).ok()?.__bindgen_anon_1;
    // SAFETY: both members are plain bytes, and the whole union was zeroed.
    let (name, number) = unsafe { (entry.name, entry.value) };
    Some(if query.type_ == v4l2_ctrl_type_V4L2_CTRL_TYPE_MENU { text(&name) } else { number.to_string() })
}

pub fn read(file: &File, control: &Control) -> io::Result<i64> {
    exchange(file, &G_EXT_CTRLS, control, 0)
}

pub fn write(file: &File, control: &Control, value: i64) -> io::Result<()> {
    exchange(file, &S_EXT_CTRLS, control, value).map(drop)
}

pub fn read_table(file: &File, id: u32) -> io::Result<Vec<Vec<u32>>> {
    let query = QUERY_EXT_CTRL.call(file, |query| query.id = id)?;
    if query.type_ != v4l2_ctrl_type_V4L2_CTRL_TYPE_U32 || query.nr_of_dims != 2 || query.dims[1] == 0 {
        return Err(Errno::INVAL.into());
    }
    let mut cells = vec![0u32; query.elems as usize];
    // SAFETY: the structure is integers and raw pointers. The kernel writes at most `size` bytes through this one.
    let mut entry: v4l2_ext_control = unsafe { std::mem::zeroed() };
    (entry.id, entry.size, entry.__bindgen_anon_1.p_u32) = (id, size_of_val(&*cells) as u32, cells.as_mut_ptr());
    G_EXT_CTRLS.call(file, |list| (list.count, list.controls) = (1, &raw mut entry))?;
    Ok(cells.chunks_exact(query.dims[1] as usize).map(<[u32]>::to_vec).collect())
}

/// One control to a call: a camera may refuse a manual value that comes together with its mode.
fn exchange(file: &File, request: &Request<v4l2_ext_controls>, control: &Control, value: i64) -> io::Result<i64> {
    // SAFETY: the structure is integers and raw pointers. With a `size` of 0 the kernel follows none.
    let mut entry: v4l2_ext_control = unsafe { std::mem::zeroed() };
    entry.id = control.id;
    match control.kind {
        ControlKind::Int64 => entry.__bindgen_anon_1.value64 = value,
        _ => entry.__bindgen_anon_1.value = value as i32,
    }
    request.call(file, |list| (list.count, list.controls) = (1, &raw mut entry))?;
    // SAFETY: both members are plain integers, and the whole union was zeroed.
    let (narrow, wide) = unsafe { (entry.__bindgen_anon_1.value, entry.__bindgen_anon_1.value64) };
    Ok(match control.kind {
        ControlKind::Int64 => wide,
        ControlKind::Bitmask => narrow.cast_unsigned().into(),
        _ => narrow.into(),
    })
}
