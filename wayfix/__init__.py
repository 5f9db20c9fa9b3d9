"""The wayfix command: embedded server, set-up, report and simulator."""
