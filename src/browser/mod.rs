//! Drives pages. Never reads source.
