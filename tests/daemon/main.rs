//! The real daemon, driven through its socket, its signals and its commands.

mod clients;
mod commands;
mod detection;
mod events;
mod lifecycle;
mod live;
mod outputs;
mod permissions;
mod pipes;
mod protocol;
mod recording;
mod several;
mod support;
mod systemd;
