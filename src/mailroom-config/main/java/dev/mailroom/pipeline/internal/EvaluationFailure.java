package dev.mailroom.pipeline.internal;

import org.bson.BsonValue;

/** An error that MongoDB also raises for this document. Its text names types, never values. */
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

  /** Prefixes the message with the operator's name, unless an inner operator has done so. */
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
