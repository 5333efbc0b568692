//! What the companions share for reaching other machines. It logs under the target `centroidd_network`.

pub mod clock;
pub mod mqtt;
pub mod retry;
pub mod typed;
