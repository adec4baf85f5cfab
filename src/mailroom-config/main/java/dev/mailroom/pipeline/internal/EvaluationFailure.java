package dev.mailroom.pipeline.internal;

import org.bson.BsonValue;

/** An error that MongoDB raises too for this document. It names types, never values. */
public final class EvaluationFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  private boolean named;
  private String text;

  public EvaluationFailure(String cause) {
    super(null, null, false, false);
    this.text = cause;
  }

  public static EvaluationFailure needs(String wanted, BsonValue got) {
    return new EvaluationFailure("needs " + wanted + ", and got " + Types.name(got));
  }

  /** Puts the innermost operator in front. */
  public EvaluationFailure in(String operator) {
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
