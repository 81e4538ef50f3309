//! What files say. It turns bytes into text, and text into blocks, data and one small language of
//! code.
//!
//! Nothing here knows what a command does, or touches the disk, the network or a process.

pub mod agents;
pub mod archives;
pub mod byte_set;
pub mod classify;
pub mod containers;
pub mod data;
pub mod decode;
pub mod imports;
pub mod ir;
pub mod lang;
pub mod markdown;
pub mod room;
pub mod text;
