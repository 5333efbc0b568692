//! The threads that keep frames flowing from a source to socket clients.
