package dev.mailroom.cli;

/** Ends a command with this one line and exit status 1. */
final class CommandFailed extends RuntimeException {
  private static final long serialVersionUID = 1;

  CommandFailed(String message) {
    super(message);
  }
}
