package dev.mailroom.console.internal.pages;

/** What an action answers with: a page, or the address of one. */
public sealed interface Reply permits View, Reply.Redirect {
  /** Sends the browser to a path within the console. */
  record Redirect(String path) implements Reply {}
}
