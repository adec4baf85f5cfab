package dev.mailroom.console.internal.pages;

/** When a page updates itself. */
public enum Liveness {
  NEVER,
  WHILE_VISIBLE,
  /** Also in a tab that is in the background. */
  ALWAYS
}
