package dev.mailroom.pipeline;

import org.bson.BsonValue;

/** An error that MongoDB raises too for this document. It names types, never values. */
final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;

  private boolean named;
  private String text;

  Failure(String cause) {
    super(null, null, false, false);
    this.text = cause;
  }

  static Failure needs(String wanted, BsonValue got) {
    return new Failure("needs " + wanted + ", and got " + Types.name(got));
  }

  /** Puts the innermost operator in front. */
  Failure in(String operator) {
    if (!named) {
      named = true;
      text = operator + " " + text;
    }
    return this;
  }

  @Override
  public String getMessage() {
    return text;
  }
}
