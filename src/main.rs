//! The `portolan` command.

fn main() -> std::process::ExitCode {
    portolan::run_command_line()
}
