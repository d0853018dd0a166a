//! Tests of the real binary, with a real browser, real git worktrees and a real MCP client. A module a topic.

mod actions;
mod affected;
mod screens;
mod script_frameworks;
mod search;
mod support;

mod cli;
mod clients;
mod guards;
mod handoff;
mod host;
mod index;
mod install;
mod logins;
mod map;
mod mcp;
mod playwright;
mod network;
mod reading;
mod screenshots;
mod server_frameworks;
mod sessions;
mod spine;
mod tidy;
mod watch;
