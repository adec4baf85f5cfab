package dev.mailroom.operations.internal;

/** Says why an operation cannot be done as it was asked for, in a line for whoever asked. */
public final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Refusal(String message) {
    super(message);
  }
}
