fn main() -> std::process::ExitCode {
    centroidd::cli::main()
}
